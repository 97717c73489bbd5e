"""Several seeds' training steps as one step of a batched model.

Each seed's step is recorded as a list of tensor operations. Where the lists agree, the seeds' tensors are
stacked, and each operation runs once for all. So no method needs a batched form of its own.
"""

from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Self

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_flatten, tree_leaves, tree_unflatten

from pu_core.neural.capture import Computation

# A stacked tensor may lie otherwise in memory than the recorded one did.
_ANY_LAYOUT = {
    getattr(torch.ops.aten, name).default: torch.ops.aten.reshape.default for name in ("view", "_unsafe_view")
}
# vmap has no rule for these. It would loop over the seeds too, and print a warning each time.
_UNBATCHABLE = {torch.ops.aten.affine_grid_generator.default}


@dataclass(frozen=True)
class Slot:
    """A tensor of a step, by the order in which the step meets it."""

    number: int


@dataclass(frozen=True)
class Operation:
    function: Any
    leaves: list[Any]  # of its arguments, with slots for tensors
    structure: Any
    results: list[Slot]


@dataclass(eq=False)
class Tape:
    """What one step does."""

    operations: list[Operation] = field(default_factory=list)
    given: dict[Slot, Tensor] = field(default_factory=dict)  # weights, data and all else that outlasts a step
    layouts: dict[Slot, tuple[torch.Size, tuple[int, ...]]] = field(default_factory=dict)
    result: Slot = Slot(-1)

    @classmethod
    def of(cls, step: Computation) -> Self:
        """This takes the step."""
        tape = cls()
        met: dict[int, tuple[Slot, Tensor]] = {}  # the tensors are held, so that no ID recurs

        def slot_of(tensor: Tensor, is_given: bool) -> Slot:
            if id(tensor) not in met:
                slot = Slot(len(met))
                met[id(tensor)] = (slot, tensor)
                tape.layouts[slot] = (tensor.shape, tensor.stride())
                if is_given:
                    tape.given[slot] = tensor
            return met[id(tensor)][0]

        class Recorder(TorchDispatchMode):
            def __torch_dispatch__(
                self, function: Any, types: Any, args: Any = (), kwargs: Any = None
            ) -> Any:
                leaves, structure = tree_flatten((args, kwargs or {}))
                leaves = [slot_of(leaf, True) if isinstance(leaf, Tensor) else leaf for leaf in leaves]
                result = function(*args, **kwargs or {})
                results = [slot_of(tensor, False) for tensor in _tensors(result)]
                tape.operations.append(Operation(function, leaves, structure, results))
                return result

        with Recorder():
            result = step()
        tape.result = slot_of(result, False)
        return tape

    @cached_property
    def signature(self) -> int:
        """Equal for steps that can be batched. Their data, and numbers such as the prior, may differ."""
        made = [layout for slot, layout in self.layouts.items() if slot not in self.given]
        wiring = [(each.function, *_slots(each.leaves), *each.results) for each in self.operations]
        return hash((*made, *wiring))


def _tensors(result: Any) -> list[Tensor]:
    return [leaf for leaf in tree_leaves(result) if isinstance(leaf, Tensor)]


def _slots(leaves: list[Any]) -> list[Slot]:
    return [leaf for leaf in leaves if isinstance(leaf, Slot)]


def _call(operation: Operation, tensors: list[Tensor]) -> list[Tensor]:
    remaining = iter(tensors)
    leaves = [next(remaining) if isinstance(leaf, Slot) else leaf for leaf in operation.leaves]
    args, kwargs = tree_unflatten(leaves, operation.structure)
    return _tensors(_ANY_LAYOUT.get(operation.function, operation.function)(*args, **kwargs))


def _laid_out(stacked: Tensor, like: Tensor) -> Tensor:
    """`stacked` with each seed's part in the layout of `like`, which fills its memory."""
    if stacked[0].stride() == like.stride():
        return stacked
    return stacked.new_empty_strided(stacked.shape, (like.numel(), *like.stride())).copy_(stacked)


class BatchedStep:
    """Calling it takes one step for each tape, and gives their results, stacked.

    The seeds' own tensors become parts of the stacked ones, so each seed still sees and changes its own.
    """

    @torch.no_grad()
    def __init__(self, tapes: list[Tape]) -> None:
        self._tapes = tapes
        self._stacked = {}
        for slot, first in tapes[0].given.items():
            parts = [tape.given[slot] for tape in tapes]
            # The seeds' training rows may differ in number.
            if all(part.shape == first.shape for part in parts):
                self._stacked[slot] = _laid_out(torch.stack(parts), first)
                for part, own in zip(parts, self._stacked[slot], strict=True):
                    part.data = own
        self._plan = [
            (versions, self._is_shared(versions))
            for versions in zip(*(tape.operations for tape in tapes), strict=True)
        ]

    def _is_shared(self, versions: tuple[Operation, ...]) -> bool:
        """Whether one call can serve all seeds. Each has its own random numbers, and its count in Adam."""
        first = versions[0]
        slots = _slots(versions[0].leaves)
        return (
            bool(slots and first.results)
            and first.function not in _UNBATCHABLE
            and torch.Tag.nondeterministic_seeded not in first.function.tags
            and all(each.leaves == first.leaves for each in versions)
            and all(slot in self._stacked or slot not in self._tapes[0].given for slot in slots)
        )

    @torch.no_grad()
    def __call__(self) -> Tensor:
        values = dict(self._stacked)
        results: list[Any]
        for versions, is_shared in self._plan:
            first = versions[0]
            slots = _slots(versions[0].leaves)
            if is_shared:
                results = torch.vmap(partial(_call, first))([values[slot] for slot in slots])
            else:
                results = self._for_each_seed(versions, values)
            for slot, result in zip(first.results, results, strict=True):
                if slot not in slots:  # an operation in place gives back what it was given
                    values[slot] = result if is_shared else torch.stack(list(result))
        return values[self._tapes[0].result]

    def _for_each_seed(self, versions: tuple[Operation, ...], values: dict[Slot, Tensor]) -> list[Any]:
        """For each of the operation's results, every seed's."""

        def parts_of(slot: Slot) -> Any:
            if slot not in values:
                return [tape.given[slot] for tape in self._tapes]
            if versions[0].results:
                return values[slot]
            # The fused optimiser, which has no results, pairs values by their place in memory.
            return _laid_out(values[slot], torch.empty_strided(*self._tapes[0].layouts[slot], device="meta"))

        inputs = list(map(parts_of, _slots(versions[0].leaves)))
        results = [_call(version, [parts[seed] for parts in inputs]) for seed, version in enumerate(versions)]
        return list(zip(*results, strict=True))
