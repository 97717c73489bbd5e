"""The AUCs of several models on the same rows, and whether their differences are more than chance."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.stats import t

from pu_core.data.labels import Labels
from pu_core.evaluation.metrics import placements
from pu_core.review.audit_metrics import audit_metrics
from pu_core.scorers.model import THRESHOLD

Interval = tuple[float, float]


@dataclass(frozen=True)
class PairedAucs:
    """Each list has an entry for each model. Intervals are 95%."""

    aucs: list[float]
    intervals: list[Interval]
    gaps: list[Interval]  # how far the leader is ahead of each

    @classmethod
    def on_classes(cls, scores: list[np.ndarray], positive: np.ndarray) -> Self:
        """By DeLong et al. 1988, with Student's t for the sake of few positives."""
        above = np.array([placements(each[positive], each[~positive]) for each in scores])
        below = np.array([1 - placements(each[~positive], each[positive]) for each in scores])
        quantile = t.ppf(0.975, min(above.shape[1], below.shape[1]) - 1)

        def intervals(*kinds: np.ndarray, least: float) -> list[Interval]:
            reach = quantile * np.sqrt(sum(kind.var(axis=1, ddof=1) / kind.shape[1] for kind in kinds))
            centre = kinds[0].mean(axis=1)
            return list(map(tuple, np.column_stack([centre - reach, centre + reach]).clip(least, 1).tolist()))

        aucs = above.mean(axis=1)
        leader = aucs.argmax()
        gaps = intervals(above[leader] - above, below[leader] - below, least=-1)
        return cls(aucs.tolist(), intervals(above, below, least=0), gaps)

    @classmethod
    def on_audit(cls, scores: list[np.ndarray], labels: Labels) -> Self:
        """A score is NaN for a row that may not judge."""
        measured = [audit_metrics(each, labels, THRESHOLD) for each in scores]
        aucs = [each.values["auc"] for each in measured]
        leader = measured[int(np.argmax(aucs))].draws["auc"]
        gaps = [tuple((leader - each.draws["auc"]).quantile([0.025, 0.975])) for each in measured]
        return cls(aucs, [each.intervals["auc"] for each in measured], gaps)

    @property
    def leader(self) -> int:
        return int(np.argmax(self.aucs))

    @property
    def tied(self) -> list[int]:
        """The others that these rows cannot tell from the leader."""
        return [place for place, (low, _) in enumerate(self.gaps) if place != self.leader and not low > 1e-9]

    @property
    def best(self) -> int | None:
        return None if self.tied else self.leader
