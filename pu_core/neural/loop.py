"""The one training loop. A method supplies only its update for a batch."""

import copy
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from pu_core.errors import InputError
from pu_core.neural.networks import dense_layers, mlp

MIN_OF_EACH_IN_BATCH = 16
_REFERENCE_ROWS = 2048


@dataclass(frozen=True)
class Batch:
    """Known positives first, then unlabeled rows; every batch has the same number of each."""

    rows: Tensor  # places in the training data
    plain: Tensor
    augmented: Tensor
    n_labeled: int
    labeled: Tensor  # 1.0 or 0.0
    weights: Tensor  # they sum to 1, and give known positives their share of the whole table

    def mean(self, values: Tensor) -> Tensor:
        return (self.weights * values).sum()

    def cross_entropy(self, logits: Tensor, targets: Tensor) -> Tensor:
        """Each row's loss."""
        return nn.functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")


class Learner:
    """A network with its Adam state, and a running average of its weights."""

    def __init__(self, network: nn.Sequential, learning_rate: float, weight_decay: float) -> None:
        self.network = network
        self.average = copy.deepcopy(network)
        self._learning_rate, self._weight_decay = learning_rate, weight_decay
        self._weights: list[Tensor] = list(network.parameters())
        self._averaged: list[Tensor] = list(self.average.parameters())
        self._means = [torch.zeros_like(weight) for weight in self._weights]
        self._squares = [torch.zeros_like(weight) for weight in self._weights]
        self._counts = [torch.zeros((), device=weight.device) for weight in self._weights]

    def __call__(self, inputs: Tensor) -> Tensor:
        return self.network(inputs)

    def descend(self, loss: Tensor) -> None:
        gradients = list(torch.autograd.grad(loss, self._weights))
        with torch.no_grad():
            # The function, because the optimiser classes spend seconds importing the compiler.
            adam(
                self._weights,
                gradients,
                self._means,
                self._squares,
                [],
                self._counts,
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.999,
                lr=self._learning_rate,
                weight_decay=self._weight_decay,
                eps=1e-8,
                maximize=False,
            )

    @torch.no_grad()
    def update_average(self, memory: float) -> None:
        for averaged, weight in zip(self._averaged, self._weights, strict=True):
            averaged.lerp_(weight, 1 - memory)


class Trainer:
    """Holds the rows on the device, deals stratified batches, and runs epochs.

    `sources` gives each prepared column's input column, so that corruption swaps whole cells.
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
    ) -> None:
        self.device = torch.device(device)
        self.inputs = self.tensor(prepared)
        self._sources = self.tensor(sources)
        self._n_columns = int(sources.max()) + 1
        self._corruption = corruption
        self._rng = np.random.default_rng(seed)
        self._generator = torch.Generator(self.device).manual_seed(seed)
        self._reference = self.inputs[self.tensor(self._rng.permutation(len(labeled))[:_REFERENCE_ROWS])]

        share = float(labeled.mean())
        batch_size = min(batch_size, len(labeled))
        fewest = min(MIN_OF_EACH_IN_BATCH, batch_size // 2)
        n_labeled = int(np.clip(round(share * batch_size), fewest, batch_size - fewest))
        counts = [n_labeled, batch_size - n_labeled]
        self._n_labeled = n_labeled
        self._n_batches = batches_per_epoch or math.ceil(len(labeled) / batch_size)
        self._decks = [
            self._deal(np.flatnonzero(rows), count)
            for rows, count in zip((labeled, ~labeled), counts, strict=True)
        ]
        self._labeled = self.tensor(np.repeat([1.0, 0.0], counts))
        self._weights = self.tensor(np.repeat([share / counts[0], (1 - share) / counts[1]], counts))

    def tensor(self, array: np.ndarray) -> Tensor:
        dtype = torch.int64 if array.dtype.kind == "i" else torch.float32
        return torch.as_tensor(array, dtype=dtype, device=self.device)

    def learner(self, widths: tuple[int, ...], learning_rate: float, weight_decay: float) -> Learner:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(int(self._rng.integers(2**31)))
            network = mlp(self.inputs.shape[1], widths)
        return Learner(network.to(self.device), learning_rate, weight_decay)

    def epoch(self, update: Callable[[Batch], dict[str, Tensor]]) -> dict[str, float]:
        """Apply `update` to each batch, and return the means of what it logs."""
        rows = np.stack(
            [np.concatenate([next(deck) for deck in self._decks]) for _ in range(self._n_batches)]
        )
        with _one_thread():
            logs = [update(self._batch(batch_rows)) for batch_rows in self.tensor(rows)]
        with torch.no_grad():
            means = {name: torch.stack([log[name] for log in logs]).mean().item() for name in logs[0]}
        if not all(map(math.isfinite, means.values())):
            raise InputError("Training diverged: the loss is no longer a number. Lower the learning rate.")
        return means

    def export(self, network: nn.Sequential) -> list[tuple[np.ndarray, np.ndarray]]:
        with _one_thread():
            return dense_layers(network, self._reference)

    def _deal(self, rows: np.ndarray, count: int) -> Iterator[np.ndarray]:
        """Hands of `count` rows without end; no row comes again before all the others have."""
        deck = rows[:0]
        while True:
            while len(deck) < count:
                deck = np.concatenate([deck, self._rng.permutation(rows)])
            yield deck[:count]
            deck = deck[count:]

    def _batch(self, rows: Tensor) -> Batch:
        plain = augmented = self.inputs[rows]
        if self._corruption:
            shape = (len(rows), self._n_columns)
            swapped = torch.rand(shape, generator=self._generator, device=self.device) < self._corruption
            donors = torch.randint(len(self.inputs), shape, generator=self._generator, device=self.device)
            augmented = self.inputs.gather(0, torch.where(swapped, donors, rows[:, None])[:, self._sources])
        return Batch(rows, plain, augmented, self._n_labeled, self._labeled, self._weights)


@contextmanager
def _one_thread() -> Iterator[None]:
    """Small dense layers gain nothing from more, and sums then have one order whatever the core count."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
