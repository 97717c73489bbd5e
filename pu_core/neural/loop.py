"""The one training loop, for every device. A method supplies only its networks and their objectives."""

import json
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from scipy.special import betaincinv
from torch import Tensor, nn

from pu_core import notices
from pu_core.devices import memory_errors
from pu_core.errors import Diverged
from pu_core.neural.augment import Warp, corrupt
from pu_core.neural.checkpoints import Checkpoints
from pu_core.neural.cohort import Cohort
from pu_core.neural.epochs import Epoch, TrainingStep, together
from pu_core.neural.folding import fold
from pu_core.neural.objective import Batch, Update
from pu_core.neural.trainable import TrainableNetwork
from pu_core.notices import Notice
from pu_core.scorers.layered import Layer

MIN_OF_EACH_IN_BATCH = 16
_REFERENCE_ROWS = 2048
_REFERENCE_IMAGES = 256


def fits_on(device: torch.device, n_bytes: int) -> bool:
    """Whether the data leaves the GPU room to train."""
    return device.type != "cuda" or n_bytes < torch.cuda.mem_get_info(device)[0] / 2


class Trainer:
    """Holds the rows, draws stratified batches, and runs epochs.

    Images are augmented by `warp`. In other rows a share `corruption` of the cells is swapped, and
    `sources` gives each prepared column's cell. `told` collects what the user should be told. If some
    known positives are `marked`, every batch has some of those and some of the others.
    """

    def __init__(
        self,
        prepared: np.ndarray,
        sources: np.ndarray,
        labeled: np.ndarray,
        *,
        batch_size: int,
        batches_per_epoch: int,
        corruption: float,
        device: str,
        seed: int,
        warp: Warp | None = None,
        mixed_precision: bool = False,
        cuda_graph: bool = False,
        told: list[Notice] | None = None,
        marked: np.ndarray | None = None,
        checkpoints: Checkpoints | None = None,
    ) -> None:
        self.device = torch.device(device)
        self.told = [] if told is None else told
        self.generator = torch.Generator(self.device).manual_seed(seed)
        self._rng, self._checkpoints = np.random.default_rng(seed), checkpoints
        self._corruption, self._warp, self._captures = corruption, warp, cuda_graph
        self._sources, self._n_cells = self.tensor(sources), int(sources.max()) + 1
        self._mixed = mixed_precision and device == "cuda" and torch.cuda.is_bf16_supported(False)
        self._state: list[Tensor] = []  # all that a step may change
        self._steps: dict[tuple[Update, ...], TrainingStep] = {}

        self._resident = fits_on(self.device, prepared.nbytes)
        with memory_errors():
            self._inputs = self.tensor(prepared) if self._resident else torch.from_numpy(prepared)
        sample = self._rng.permutation(len(labeled))[: _REFERENCE_IMAGES if warp else _REFERENCE_ROWS]
        self._reference = self.tensor(prepared[sample])

        share = float(labeled.mean())
        batch_size = min(batch_size, len(labeled))
        fewest = min(MIN_OF_EACH_IN_BATCH, batch_size // 2)
        n_labeled = int(np.clip(round(share * batch_size), fewest, batch_size - fewest))
        strata, counts = [labeled, ~labeled], [n_labeled, batch_size - n_labeled]
        if marked is not None and 0 < marked.sum() < labeled.sum():
            n_marked = int(
                np.clip(n_labeled * marked[labeled].mean(), n_labeled // 4 or 1, 3 * n_labeled // 4)
            )
            strata[:1], counts[:1] = [marked, labeled & ~marked], [n_marked, n_labeled - n_marked]
        self.n_labeled, self.batch_size = n_labeled, batch_size
        self._n_batches = batches_per_epoch or math.ceil(len(labeled) / batch_size)
        self._samplers = [
            self._sampler(np.flatnonzero(rows), count) for rows, count in zip(strata, counts, strict=True)
        ]
        self._labeled = self.tensor(np.repeat([1.0, 0.0], [n_labeled, batch_size - n_labeled]))
        self._weights = self.tensor(np.repeat(np.mean(strata, axis=1) / counts, counts))
        # A captured step always reads the same memory, so each batch is copied here.
        self._rows = self.tensor(np.zeros(batch_size, dtype=int))
        self._plain = self.tensor(np.zeros((batch_size, prepared.shape[1])))

    def tensor(self, array: np.ndarray) -> Tensor:
        dtype = torch.int64 if array.dtype.kind == "i" else torch.float32
        return torch.as_tensor(array, dtype=dtype, device=self.device)

    def network(
        self, build: Callable[[], nn.Sequential], learning_rate: float, weight_decay: float
    ) -> TrainableNetwork:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(int(self._rng.integers(2**31)))
            network: Any = build()
        with memory_errors():
            # Apple's batch normalisation has failed on channels that lie last.
            layout = torch.contiguous_format if self.device.type == "mps" else torch.channels_last
            network = network.to(self.device, memory_format=layout)
            trainable = TrainableNetwork(network, learning_rate, weight_decay, self._mixed)
        self._state += trainable.state
        return trainable

    def buffer(self, array: np.ndarray) -> Tensor:
        """A tensor that a method changes in place, in a step or between epochs."""
        self._state.append(self.tensor(array).clone())
        return self._state[-1]

    def beta(self, shape: float) -> Callable[[], Tensor]:
        """A way to draw from Beta(shape, shape) on the device, with this trainer's seed."""
        quantiles = self.tensor(betaincinv(shape, shape, (np.arange(1024) + 0.5) / 1024))
        return lambda: quantiles[torch.randint(1024, (1,), generator=self.generator, device=self.device)]

    def epoch(self, *updates: Update) -> dict[str, float]:
        """For each batch, step each update's network in turn. Returns the means of what they log."""
        batches = np.stack(
            [np.concatenate([next(queue) for queue in self._samplers]) for _ in range(self._n_batches)]
        )
        if self._checkpoints and (stored := self._checkpoints.next()) and self._fits(stored):
            return self._restore(stored)
        if updates not in self._steps:
            self._steps[updates] = self._step_for(updates)
        step, on_device = self._steps[updates], self.tensor(batches)
        epoch = Epoch(step, len(batches), lambda number: self._load(batches[number], on_device[number]))
        total = cohort.together(epoch, together) if (cohort := Cohort.current()) else epoch.alone()
        # The epoch's one read-back from the device.
        means = dict(zip(step.names, (total / len(batches)).tolist(), strict=True))
        if not all(map(math.isfinite, means.values())):
            raise Diverged("Training diverged: the loss is no longer a number. Lower the learning rate.")
        if self._checkpoints and self._checkpoints.has_room:
            state = {
                str(place): each.contiguous().numpy(force=True) for place, each in enumerate(self._state)
            }
            logs = np.frombuffer(json.dumps(means).encode(), dtype=np.uint8)
            self._checkpoints.save({**state, "generator": self.generator.get_state().numpy(), "logs": logs})
        return means

    def _fits(self, stored: dict[str, np.ndarray]) -> bool:
        """Whether a checkpoint is of these networks. A close choice among networks may go the other way."""
        sizes = [stored[name].size for name in sorted(filter(str.isdigit, stored), key=int)]
        return sizes == [tensor.numel() for tensor in self._state]

    @torch.no_grad()
    def _restore(self, stored: dict[str, np.ndarray]) -> dict[str, float]:
        for place, tensor in enumerate(self._state):
            tensor.copy_(torch.tensor(stored[str(place)]).view(tensor.shape))
        if len(stored["generator"]) == len(self.generator.get_state()):
            self.generator.set_state(torch.tensor(stored["generator"]))
        elif notices.RESUMED_ELSEWHERE not in self.told:  # each kind of device has its own kind of generator
            self.told.append(notices.RESUMED_ELSEWHERE)
        return json.loads(stored["logs"].tobytes())

    def augment(self, rows: Tensor) -> Tensor:
        if self._warp:
            return self._warp(rows, self.generator) if self._warp.strength or self._warp.flips else rows
        if not self._corruption:
            return rows
        donors = self._inputs if self._resident else self._reference
        return corrupt(rows, donors, self._sources, self._n_cells, self._corruption, self.generator)

    def export(self, network: nn.Sequential) -> list[Layer]:
        with self._working():
            return fold(network, self._reference)[0]

    def _sampler(self, rows: np.ndarray, count: int) -> Iterator[np.ndarray]:
        """Batches of `count` rows without end; no row comes again before all the others have."""
        queue = rows[:0]
        while True:
            while len(queue) < count:
                queue = np.concatenate([queue, self._rng.permutation(rows)])
            yield queue[:count]
            queue = queue[count:]

    def _load(self, batch_rows: np.ndarray, rows: Tensor) -> None:
        self._rows.copy_(rows)
        if self._resident:
            torch.index_select(self._inputs, 0, rows, out=self._plain)
        else:
            batch = self._inputs[torch.from_numpy(batch_rows)]
            self._plain.copy_(batch.pin_memory() if self._plain.is_cuda else batch, non_blocking=True)

    def _step_for(self, updates: tuple[Update, ...]) -> TrainingStep:
        names: list[str] = []

        def step() -> Tensor:
            augmented = self.augment(self._plain)
            batch = Batch(self._rows, self._plain, augmented, self.n_labeled, self._labeled, self._weights)
            logs: dict[str, Tensor] = {}
            for update in updates:
                loss = update.loss(batch)
                update.network.optimiser_step(loss.minimised)
                logs |= loss.logs
            names[:] = logs
            return torch.stack([value.detach() for value in logs.values()])

        return TrainingStep(
            step, self._state, self.generator, self._working, self._captures, self.told, names
        )

    @contextmanager
    def _working(self) -> Iterator[None]:
        # Small dense layers gain nothing from more threads, and with one, sums have a fixed order.
        threads = torch.get_num_threads()
        torch.set_num_threads(threads if self._warp else 1)
        try:
            with memory_errors():
                yield
        finally:
            torch.set_num_threads(threads)
