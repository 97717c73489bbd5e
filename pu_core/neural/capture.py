"""A training step as one CUDA graph. Small networks spend most of their time launching kernels."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Generator, Tensor

Computation = Callable[[], Tensor]

_REHEARSALS = 3


class NotCaptured(Exception):
    """The message says why."""


def record(step: Computation, generators: list[Generator]) -> Computation:
    if generators[0].device.type != "cuda":
        raise NotCaptured("that needs an NVIDIA GPU")
    gc.collect()  # an earlier run's graph must not be freed in the middle of this capture
    # Libraries allocate and tune on their first calls, which must not be recorded.
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(_REHEARSALS):
            step()
    torch.cuda.current_stream().wait_stream(stream)
    graph = torch.cuda.CUDAGraph()
    for generator in generators:
        graph.register_generator_state(generator)
    # If capture fails at its end, torch stays in the capture's stream. The outer context leaves it.
    with torch.cuda.stream(torch.cuda.current_stream()), torch.cuda.graph(graph):
        output = step()

    def replay() -> Tensor:
        graph.replay()
        return output

    return replay


@contextmanager
def _rewinding(state: list[Tensor], generators: list[Generator]) -> Iterator[Callable[[], None]]:
    """Put these back as they are now: at the end, and whenever the function that it gives is called."""
    saved = [tensor.detach().clone() for tensor in state]
    seeds = [each.get_state() for each in generators]

    @torch.no_grad()
    def rewind() -> None:
        for tensor, value in zip(state, saved, strict=True):
            tensor.copy_(value)
        for generator, seed in zip(generators, seeds, strict=True):
            generator.set_state(seed)

    try:
        yield rewind
    finally:
        rewind()


def capture(step: Computation, state: list[Tensor], generators: list[Generator]) -> Computation:
    """A replay of `step` that was seen to do what it does. `state` and `generators` are left as found."""

    def values() -> Tensor:
        return torch.cat([tensor.detach().flatten() for tensor in state if tensor.ndim])

    with _rewinding(state, generators) as rewind:
        start = values()

        def effects(function: Computation) -> tuple[Tensor, Tensor]:
            rewind()
            # Twice, so that a replay which forgets its own updates or random draws shows.
            return torch.cat([function().clone() for _ in range(2)]), values() - start

        try:
            replay = record(step, generators)
            (logs, moves), (replayed_logs, replayed_moves) = effects(step), effects(replay)
        except RuntimeError as error:
            raise NotCaptured(str(error).partition("\n")[0]) from error
    # GPU sums have no fixed order, and bfloat16 magnifies that.
    same_logs = torch.allclose(replayed_logs, logs, rtol=0.03, atol=3e-3)
    if not (same_logs and (replayed_moves - moves).norm() <= 0.2 * moves.norm()):
        raise NotCaptured("the captured step did not match the ordinary one")
    return replay
