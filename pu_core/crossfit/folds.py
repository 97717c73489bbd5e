"""What a cross-fitted learner is given, and what it gives back."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from pu_core.devices import threads
from pu_core.scorers import Scorer

T = TypeVar("T")


@dataclass(frozen=True)
class Folds:
    """Rows with their targets, and the fold in which each is held out."""

    prepared: np.ndarray
    targets: np.ndarray  # from 0 to 1
    numbers: np.ndarray  # each row's fold
    seed: int
    weights: np.ndarray | None = None  # a row without weight is only scored

    @property
    def count(self) -> int:
        return int(self.numbers.max()) + 1

    @property
    def n_learned_from(self) -> int:
        return len(self.targets) if self.weights is None else int(np.count_nonzero(self.weights))

    def each(self, work: Callable[[int], T], at_once: int | None = None) -> list[T]:
        """Do the folds side by side, by default one for each core.

        Each uses one thread, so results do not depend on the core count.
        """
        with ThreadPoolExecutor(at_once or threads()) as pool:
            return list(pool.map(work, range(self.count)))

    def training(self, fold: int) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """The rows, their targets and their weights."""
        if self.weights is None:
            return self.prepared[self.numbers != fold], self.targets[self.numbers != fold], None
        rows = (self.numbers != fold) & (self.weights > 0)
        return self.prepared[rows], self.targets[rows], self.weights[rows]

    def held(self, fold: int) -> np.ndarray:
        return self.prepared[self.numbers == fold]

    def gather(self, by_fold: list[np.ndarray]) -> np.ndarray:
        """Put the held rows' values back in the table's order."""
        values = np.empty(len(self.numbers))
        values[np.argsort(self.numbers, kind="stable")] = np.concatenate(by_fold)
        return values

    def loss(self, logits: np.ndarray) -> float:
        return float(np.average(np.logaddexp(0, logits) - self.targets * logits, weights=self.weights))


@dataclass(frozen=True)
class CrossFit:
    """One learner, fitted once for each fold."""

    logits: np.ndarray  # out of fold
    scorer: Scorer  # the mean over the folds' models, for new rows
    choice: str  # what the out-of-fold loss settled on, in words
