"""What every estimator finds: the share of positives among the unlabeled rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from pu_core.data.labels import Labels
from pu_core.data.sampling import PriorEstimate

_RESAMPLES = 40


@dataclass(frozen=True)
class MixtureProportion:
    value: float
    low: float
    high: float

    @classmethod
    def without_range(cls, value: float) -> Self:
        return cls(value, value, value)

    def as_prior(self, labels: Labels) -> PriorEstimate:
        known = labels.lowest_prior
        shares = np.clip([self.value, min(self.low, self.value), max(self.high, self.value)], 1e-4, 0.99)
        return PriorEstimate(*(known + (1 - known) * shares).tolist())


def from_label_frequency(frequency: float, labeled: np.ndarray) -> float:
    """The share of positives among the unlabeled rows, if positives are labeled with this frequency."""
    return float(labeled.sum() / (~labeled).sum() * (1 - frequency) / frequency)


def bootstrapped(
    estimate: Callable[[np.ndarray, np.ndarray], float], logits: np.ndarray, labeled: np.ndarray
) -> MixtureProportion:
    """An estimate from the scores of the two sets, and its range when both are resampled."""
    rng = np.random.default_rng(0)
    sets = (logits[labeled], logits[~labeled])
    again = [estimate(*(rng.choice(scores, len(scores)) for scores in sets)) for _ in range(_RESAMPLES)]
    return MixtureProportion(estimate(*sets), *np.quantile(again, [0.025, 0.975]).tolist())
