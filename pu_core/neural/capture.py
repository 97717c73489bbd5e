"""A training step as one CUDA graph. Small networks spend most of their time launching kernels."""

from collections.abc import Callable

import torch
from torch import Generator, Tensor

Computation = Callable[[], Tensor]

_REHEARSALS = 3


class NotCaptured(Exception):
    """The message says why."""


def record(step: Computation, generator: Generator) -> Computation:
    if generator.device.type != "cuda":
        raise NotCaptured("that needs an NVIDIA GPU")
    # Libraries allocate and tune on their first calls, which must not be recorded.
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(_REHEARSALS):
            step()
    torch.cuda.current_stream().wait_stream(stream)
    graph = torch.cuda.CUDAGraph()
    graph.register_generator_state(generator)
    # If capture fails at its end, torch stays in the capture's stream. The outer context leaves it.
    with torch.cuda.stream(torch.cuda.current_stream()), torch.cuda.graph(graph):
        output = step()

    def replay() -> Tensor:
        graph.replay()
        return output

    return replay


def capture(step: Computation, state: list[Tensor], generator: Generator) -> Computation:
    """A replay of `step` that was seen to do what it does. `state` and `generator` are left as found."""
    saved, seed = [tensor.detach().clone() for tensor in state], generator.get_state()

    @torch.no_grad()
    def rewind() -> None:
        for tensor, value in zip(state, saved, strict=True):
            tensor.copy_(value)
        generator.set_state(seed)

    def effects(function: Computation) -> tuple[Tensor, Tensor]:
        rewind()
        # Twice, so that a replay which forgets its own updates or random draws shows.
        logs = torch.cat([function().clone() for _ in range(2)])
        with torch.no_grad():
            moves = [
                (tensor - value).flatten() for tensor, value in zip(state, saved, strict=True) if value.ndim
            ]
        return logs, torch.cat(moves)

    try:
        replay = record(step, generator)
        (logs, moves), (replayed_logs, replayed_moves) = effects(step), effects(replay)
    except RuntimeError as error:
        raise NotCaptured(str(error).partition("\n")[0]) from error
    finally:
        rewind()
    # GPU sums have no fixed order, and bfloat16 magnifies that.
    same_logs = torch.allclose(replayed_logs, logs, rtol=0.03, atol=3e-3)
    if not (same_logs and (replayed_moves - moves).norm() <= 0.2 * moves.norm()):
        raise NotCaptured("the captured step did not match the ordinary one")
    return replay
