"""The one training loop, for every device. A method supplies only its networks and their objectives."""

import json
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.special import betaincinv
from torch import Tensor, nn

from pu_core.devices import memory_errors
from pu_core.errors import Diverged
from pu_core.neural.augment import Warp, corrupt
from pu_core.neural.capture import Computation, NotCaptured, capture
from pu_core.neural.checkpoints import Checkpoints
from pu_core.neural.networks import fold
from pu_core.neural.objective import Batch, Update
from pu_core.neural.trainable import TrainableNetwork
from pu_core.notices import RESUMED_ELSEWHERE, Notice, not_captured
from pu_core.scorers.layered import Layer

MIN_OF_EACH_IN_BATCH = 16

_REFERENCE_ROWS = 2048
_REFERENCE_IMAGES = 256


class StratifiedSampler:
    """Batches of known positives followed by unlabeled rows, with the same number of each every time.

    If some known positives are `marked`, every batch has some of those and some of the others.
    """

    def __init__(
        self, labeled: np.ndarray, marked: np.ndarray | None, batch_size: int, rng: np.random.Generator
    ) -> None:
        size = min(batch_size, len(labeled))
        fewest = min(MIN_OF_EACH_IN_BATCH, size // 2)
        n_labeled = int(np.clip(round(float(labeled.mean()) * size), fewest, size - fewest))
        if marked is not None and 0 < marked.sum() < labeled.sum():
            in_proportion = n_labeled * marked[labeled].mean()
            n_marked = int(np.clip(in_proportion, max(1, n_labeled // 4), 3 * n_labeled // 4))
            strata = [marked, labeled & ~marked, ~labeled]
            counts = [n_marked, n_labeled - n_marked, size - n_labeled]
        else:
            strata = [labeled, ~labeled]
            counts = [n_labeled, size - n_labeled]

        self.batch_size = size
        self.n_labeled = n_labeled
        # For each place in a batch. They sum to 1, and give each stratum its share of the whole table.
        self.weights = np.repeat(np.mean(strata, axis=1) / counts, counts)
        self._draws = [
            _endless_draws(np.flatnonzero(rows), count, rng)
            for rows, count in zip(strata, counts, strict=True)
        ]

    def batch(self) -> np.ndarray:
        """The row numbers of the next batch."""
        return np.concatenate([next(draws) for draws in self._draws])


def _endless_draws(rows: np.ndarray, count: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """`count` rows at a time; no row comes again before all the others have."""
    queue = rows[:0]
    while True:
        while len(queue) < count:
            queue = np.concatenate([queue, rng.permutation(rows)])
        yield queue[:count]
        queue = queue[count:]


def fits_on(device: torch.device, n_bytes: int) -> bool:
    """Whether the data leaves the GPU room to train."""
    return device.type != "cuda" or n_bytes < torch.cuda.mem_get_info(device)[0] / 2


class _Replay(NamedTuple):
    take: Computation
    names: list[str]  # of the values that it gives


class Trainer:
    """Holds the rows, draws stratified batches, and runs epochs.

    Images are augmented by `warp`. In other rows a share `corruption` of the cells is swapped, and
    `sources` gives each prepared column's cell. Warnings for the user are appended to `notices`. For
    `marked`, see `StratifiedSampler`.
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
        notices: list[Notice] | None = None,
        marked: np.ndarray | None = None,
        checkpoints: Checkpoints | None = None,
    ) -> None:
        self.device = torch.device(device)
        self.notices = [] if notices is None else notices
        self.generator = torch.Generator(self.device).manual_seed(seed)
        self._rng = np.random.default_rng(seed)
        self._checkpoints = checkpoints
        self._corruption = corruption
        self._warp = warp
        self._captures = cuda_graph
        self._sources = self.tensor(sources)
        self._n_cells = int(sources.max()) + 1
        self._mixed = mixed_precision and device == "cuda" and torch.cuda.is_bf16_supported(False)
        self._state: list[Tensor] = []  # all that a step may change
        self._replays: dict[tuple[Update, ...], _Replay | None] = {}

        self._resident = fits_on(self.device, prepared.nbytes)
        with memory_errors():
            self._inputs = self.tensor(prepared) if self._resident else torch.from_numpy(prepared)
        sample = self._rng.permutation(len(labeled))[: _REFERENCE_IMAGES if warp else _REFERENCE_ROWS]
        self._reference = self.tensor(prepared[sample])

        self._sampler = StratifiedSampler(labeled, marked, batch_size, self._rng)
        self.batch_size = self._sampler.batch_size
        self.n_labeled = self._sampler.n_labeled
        self._n_batches = batches_per_epoch or math.ceil(len(labeled) / self.batch_size)
        self._labeled = self.tensor(np.repeat([1.0, 0.0], [self.n_labeled, self.batch_size - self.n_labeled]))
        self._weights = self.tensor(self._sampler.weights)
        # A captured step always reads the same memory, so each batch is copied here.
        self._rows = self.tensor(np.zeros(self.batch_size, dtype=int))
        self._plain = self.tensor(np.zeros((self.batch_size, prepared.shape[1])))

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
        # Drawn even if the epoch is restored, so that later epochs get the same batches.
        batches = np.stack([self._sampler.batch() for _ in range(self._n_batches)])
        if self._checkpoints and (stored := self._checkpoints.next()) and self._fits(stored):
            return self._restore(stored)
        total: Any = 0
        with self._working():
            for batch_rows, rows in zip(batches, self.tensor(batches), strict=True):
                self._load(batch_rows, rows)
                if replay := self._replay_of(updates):
                    names, values = replay.names, replay.take()
                else:
                    names, values = self._step(updates)
                total = total + values
        # The epoch's one read-back from the device.
        means = dict(zip(names, (total / len(batches)).tolist(), strict=True))
        if not all(map(math.isfinite, means.values())):
            raise Diverged("Training diverged: the loss is no longer a number. Lower the learning rate.")
        if self._checkpoints and self._checkpoints.has_room:
            self._checkpoints.save(self._checkpoint(means))
        return means

    def _checkpoint(self, logs: dict[str, float]) -> dict[str, np.ndarray]:
        stored = {str(place): each.contiguous().numpy(force=True) for place, each in enumerate(self._state)}
        stored["generator"] = self.generator.get_state().numpy()
        stored["logs"] = np.frombuffer(json.dumps(logs).encode(), dtype=np.uint8)
        return stored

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
        elif RESUMED_ELSEWHERE not in self.notices:  # each kind of device has its own kind of generator
            self.notices.append(RESUMED_ELSEWHERE)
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

    def _load(self, batch_rows: np.ndarray, rows: Tensor) -> None:
        self._rows.copy_(rows)
        if self._resident:
            torch.index_select(self._inputs, 0, rows, out=self._plain)
        else:
            batch = self._inputs[torch.from_numpy(batch_rows)]
            self._plain.copy_(batch.pin_memory() if self._plain.is_cuda else batch, non_blocking=True)

    def _step(self, updates: tuple[Update, ...]) -> tuple[list[str], Tensor]:
        """On the batch that was loaded last. Returns the names and the values of what it logs."""
        batch = Batch(
            rows=self._rows,
            plain=self._plain,
            augmented=self.augment(self._plain),
            n_labeled=self.n_labeled,
            labeled=self._labeled,
            weights=self._weights,
        )
        logs: dict[str, Tensor] = {}
        for update in updates:
            loss = update.loss(batch)
            update.network.optimiser_step(loss.minimised)
            logs |= loss.logs
        return list(logs), torch.stack([value.detach() for value in logs.values()])

    def _replay_of(self, updates: tuple[Update, ...]) -> _Replay | None:
        if self._captures and updates not in self._replays:
            names: list[str] = []

            def step() -> Tensor:
                names[:], values = self._step(updates)
                return values

            try:
                self._replays[updates] = _Replay(capture(step, self._state, [self.generator]), names)
            except NotCaptured as reason:
                self._replays[updates] = None
                self.notices.append(not_captured(reason))
        return self._replays.get(updates)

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
