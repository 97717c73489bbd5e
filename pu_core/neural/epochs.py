"""Taking the steps of an epoch: for one trainer, or for several seeds' trainers as one batched model."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Generator, Tensor

from pu_core.neural.batching import BatchedStep, Tape
from pu_core.neural.capture import Computation, NotCaptured, capture, checked, rewinding
from pu_core.notices import Notice, not_batched, not_captured


@dataclass(eq=False)
class TrainingStep:
    """A trainer's step for some updates. It reads whichever batch was loaded last."""

    take: Computation  # it gives the values that it logs
    state: list[Tensor]
    generator: Generator
    working: Callable[[], AbstractContextManager[None]]
    captures: bool
    notices: list[Notice]
    names: list[str]  # of those values, once it has been taken

    @cached_property
    def alone(self) -> Computation:
        return _captured(self.take, [self])

    @cached_property
    def tape(self) -> Tape:
        with rewinding(self.state, [self.generator]):
            return Tape.of(self.take)


@dataclass(frozen=True, eq=False)
class Epoch:
    step: TrainingStep
    n_batches: int
    load: Callable[[int], None]  # puts that batch where the step reads it

    def alone(self) -> Tensor:
        """The sums of what its steps log."""
        return _sums([self], lambda: self.step.alone())


def together(epochs: list[Epoch], kept: dict[Any, Computation]) -> list[Tensor]:
    """What `alone` would give for each. `kept` holds the batched steps from one call to the next."""
    groups: dict[object, list[Epoch]] = {}
    for epoch in epochs:
        with epoch.step.working():
            epoch.load(0)
            groups.setdefault((epoch.n_batches, epoch.step.tape.signature), []).append(epoch)
    earlier = dict(kept)
    sums: dict[Epoch, Tensor] = {}
    kept.clear()  # batching moves tensors, so a step that sat out a round no longer finds its own
    for group in groups.values():
        group.sort(key=lambda epoch: id(epoch.step))  # runs come in any order
        steps = tuple(epoch.step for epoch in group)
        with steps[0].working():
            kept[steps] = earlier.get(steps) or _batched(list(steps))
        sums |= dict(zip(group, _sums(group, kept[steps]), strict=True))
    return [sums[epoch] for epoch in epochs]


def _sums(epochs: list[Epoch], take: Computation) -> Tensor:
    total: Any = 0
    with epochs[0].step.working():
        for number in range(epochs[0].n_batches):
            for epoch in epochs:
                epoch.load(number)
            total = total + take()
    return total


def _batched(steps: list[TrainingStep]) -> Computation:
    def in_turn() -> Tensor:
        return torch.stack([step.take() for step in steps])

    take: Computation = in_turn
    if len(steps) > 1:
        try:
            take = checked(in_turn, lambda: BatchedStep([step.tape for step in steps]), *_changed_by(steps))
        except NotCaptured as reason:
            _notify(steps, not_batched(reason))
    return _captured(take, steps)


def _captured(take: Computation, steps: list[TrainingStep]) -> Computation:
    if steps[0].captures:
        try:
            return capture(take, *_changed_by(steps))
        except NotCaptured as reason:
            _notify(steps, not_captured(reason))
    return take


def _changed_by(steps: list[TrainingStep]) -> tuple[list[Tensor], list[Generator]]:
    return [tensor for step in steps for tensor in step.state], [step.generator for step in steps]


def _notify(steps: list[TrainingStep], notice: Notice) -> None:
    for step in steps:
        step.notices.append(notice)
