"""What a run's held-out rows say that the top of its ranking holds."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from pu_core.data.tasks import Task
from pu_core.evaluation.bias import lowest_list_recall
from pu_core.evaluation.curves import SortedScores
from pu_core.evaluation.metrics import EvaluationSet, wilson
from pu_core.runs.results import Results
from pu_core.scorers.model import THRESHOLD

_BANDS = 20
FEW = 10  # held-out positives above the cut; below this, chance alone can halve the count


@dataclass(frozen=True)
class Forecast:
    size: int
    share: float  # of the unlabeled rows
    recall: float
    recall_range: tuple[float, float]
    held_out: int  # known positives
    finds: tuple[float, float, float]  # expected, lowest, highest
    task: Task
    hidden: tuple[float, float]  # the range of the unlabeled rows' share of positives
    audit_size: int = 0  # of the audit that measured it, if one did
    checked: int = 0  # the rows of that audit that lie as high as the list
    may_be_biased: bool = False
    least_if_typical: float = 0.0  # the low end of the recall
    sampled: int = 0  # the random rows of the list itself that measured its finds

    @classmethod
    def of(cls, results: Results, depths: np.ndarray) -> Self:
        """Of the rows at these places among the run's unlabeled ones."""
        task, evaluation_set = results.task, results.evaluation_set()
        size, n_rows = len(depths), results.labels.n_unlabeled
        share = size / n_rows
        recall, low, high = recall_of(depths, n_rows, results.test_scores, evaluation_set)
        least, most = (
            evaluation_set.supposing(prior).hidden_share for prior in (task.prior.low, results.prior.high)
        )

        def finds(hidden: float, recall: float) -> float:
            return size * min(1.0, hidden * recall / share)

        lowest = lowest_list_recall(low, share) if results.may_be_biased else low
        is_estimated = results.prior != task.prior  # only then do more positives make up for a lower recall
        return cls(
            size=size,
            share=share,
            recall=recall,
            recall_range=(lowest, high),
            held_out=evaluation_set.labels.n_labeled,
            finds=(
                finds(evaluation_set.hidden_share, recall),
                finds(least, low if is_estimated else lowest),
                finds(most, high),
            ),
            task=task,
            hidden=(least, most),
            may_be_biased=results.may_be_biased,
            least_if_typical=low,
        )

    @property
    def lift(self) -> float:
        return self.recall / self.share

    @property
    def lift_range(self) -> tuple[float, float]:
        return self.recall_range[0] / self.share, self.recall_range[1] / self.share

    @property
    def is_rough(self) -> bool:
        if self.audit_size:
            return self.checked < FEW and self.finds[1] < self.finds[2]
        return self.recall * self.held_out < FEW


def gain_curve(scores: np.ndarray, evaluation_set: EvaluationSet) -> tuple[np.ndarray, np.ndarray]:
    """Shares of the unlabeled rows, from the top, and the recall at each."""
    sweep = SortedScores(scores, evaluation_set, THRESHOLD, evaluation_set.labels.unlabeled).sweep()
    return sweep.unlabeled, sweep.recall


def recall_of(
    depths: np.ndarray, n_rows: int, scores: np.ndarray, evaluation_set: EvaluationSet
) -> tuple[float, float, float]:
    """The recall of the rows at these places in a ranking of `n_rows`, and the ends of its 95% interval.

    Where rows between them are left out, each band of the ranking gives its share of that band's positives.
    Both the positives and the unlabeled rows that place the two cuts are samples, so their errors add.
    """
    edges = np.unique(np.linspace(depths[0], depths[-1] + 1, _BANDS + 1).round())
    listed = np.histogram(depths, edges)[0] / np.diff(edges)
    curve = gain_curve(scores, evaluation_set)
    # From the very top, positives above every held-out unlabeled row count too.
    gains = np.where(edges > 0, np.interp(edges / n_rows, *curve), 0.0)
    recall = float(listed @ np.diff(gains))

    def reach(end: int) -> np.ndarray:
        """How much less, and how much more, the ranking may hold down to one of the cuts."""
        shares = wilson(edges[end] / n_rows, evaluation_set.labels.n_unlabeled)
        return (edges[end] > 0) * listed[end] * np.abs(np.interp(shares, *curve) - gains[end])

    low, high = evaluation_set.recall_interval(recall)
    (top_less, top_more), (bottom_less, bottom_more) = reach(0), reach(-1)
    below, above = (
        math.hypot(recall - low, bottom_less, top_more),
        math.hypot(high - recall, bottom_more, top_less),
    )
    return recall, max(recall - below, 0.0), min(recall + above, 1.0)
