"""Held-out scores swept from the highest down: curves and metrics, for the rows as they are or resampled."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression

from pu_core.data.sampling import ClassPriors
from pu_core.evaluation.metrics import EvaluationSet, Observed


@dataclass(frozen=True)
class Sweep:
    """The share of each kind of row that scores at least each distinct score, starting from none."""

    recall: np.ndarray  # of known positives
    flagged: np.ndarray  # of the population
    unlabeled: np.ndarray
    at_threshold: int

    @property
    def observed(self) -> Observed:
        place = self.at_threshold
        proxy_auc = float(np.trapezoid(self.recall, self.unlabeled))
        return Observed(float(self.recall[place]), float(self.flagged[place]), proxy_auc)

    def precision(self, prior: float) -> np.ndarray:
        return np.minimum(1, prior * self.recall / np.maximum(self.flagged, 1e-12))

    def false_positive_rate(self, prior: float) -> np.ndarray:
        """Chance makes the raw rate fall in places. The nearest rising one keeps the area under the curve."""
        raw = (self.flagged - prior * self.recall) / (1 - prior)
        rising = isotonic_regression(raw, weights=np.gradient(self.recall).clip(1e-9)).x
        return np.clip(rising, 0, 1)

    def average_precision(self, prior: float) -> float:
        return float(np.diff(self.recall) @ self.precision(prior)[1:])


class SortedScores:
    """Rows sorted once, so that each resample costs one pass."""

    def __init__(
        self,
        scores: np.ndarray,
        evaluation_set: EvaluationSet,
        threshold: float,
        others: np.ndarray | None = None,
    ) -> None:
        negated, self._places = np.unique(-scores, return_inverse=True)
        self._at_threshold = int((-negated >= threshold).sum())
        self._kinds = (
            evaluation_set.weights,
            evaluation_set.labels.population,
            evaluation_set.contrast_rows if others is None else others,
        )

    def sweep(self, weights: np.ndarray | float = 1.0) -> Sweep:
        totals = [np.append(0, np.bincount(self._places, kind * weights).cumsum()) for kind in self._kinds]
        recall, flagged, unlabeled = (total / max(total[-1], 1e-12) for total in totals)
        return Sweep(recall.clip(0, 1), flagged, unlabeled, self._at_threshold)


def sweep_metrics(sweep: Sweep, priors: ClassPriors) -> tuple[dict[str, float], dict[str, float]]:
    """Metrics to show (NaN if undefined), and the unclipped ones by which models are ordered."""
    observed = sweep.observed
    shown = {name: np.nan if value is None else value for name, value in observed.metrics(priors).items()}
    shown["pr_auc"] = sweep.average_precision(priors.prior)
    lift = observed.recall / observed.flagged if observed.flagged else 0.0
    unclipped = {
        "auc": observed.unclipped_auc(priors),
        "accuracy": observed.unclipped_accuracy(priors),
        "f1": 2 * priors.prior * observed.recall / (priors.prior + observed.flagged),
        "lift": lift,
        "precision": priors.prior * lift,
    }
    return shown, shown | unclipped
