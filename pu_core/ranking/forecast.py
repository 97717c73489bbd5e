"""What the held-out rows say a list will find, and cost."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pu_core.data.sampling import SINGLE_SAMPLE
from pu_core.data.tasks import Task
from pu_core.evaluation.curves import SortedScores
from pu_core.evaluation.metrics import EvaluationSet, wilson
from pu_core.scorers.model import THRESHOLD
from pu_core.workspace.audited import Audited
from pu_core.workspace.results import Results

_SIZES = 200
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


def list_gain_curve(results: Results) -> tuple[np.ndarray, np.ndarray]:
    """A run's own, by the audit if there is one."""
    if not (audited := Audited.of(results)):
        return gain_curve(results.test_scores, results.evaluation_set())
    unlabeled = audited.labels.unlabeled
    gains = np.append(0, audited.chances[unlabeled][np.argsort(-results.ranking_scores[unlabeled])].cumsum())
    return np.linspace(0, 1, len(gains)), gains / gains[-1]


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


def cost_curve(
    results: Results, missed: float, wasted: float, evaluation_set: EvaluationSet | None = None
) -> pd.Series:
    """The estimated cost of missed positives and wasted contacts, by the length of the list.

    It is by any audit, unless `evaluation_set` supposes other priors.
    """
    n_rows = results.labels.n_unlabeled
    if evaluation_set is None and (audited := Audited.of(results)):
        hidden, gains = audited.chances[audited.labels.unlabeled].sum(), list_gain_curve(results)
    else:
        evaluation_set = evaluation_set or results.evaluation_set()
        hidden, gains = evaluation_set.hidden_share * n_rows, gain_curve(results.test_scores, evaluation_set)
    sizes = np.unique(np.round(n_rows * np.linspace(0, 1, _SIZES) ** 2).astype(int))
    found = np.minimum(hidden * np.interp(sizes / n_rows, *gains), sizes)
    return pd.Series(missed * (hidden - found) + wasted * (sizes - found), sizes)


def usual_costs(results: Results) -> tuple[float, float]:
    classifier = results.spec.classifier()
    return float(getattr(classifier, "missed_cost", 1)), float(getattr(classifier, "wasted_cost", 1))


def across_priors(results: Results) -> pd.DataFrame:
    """Double PU: for other values of both priors, the cheapest list and the estimated figures."""
    outcome, scores = results.outcome, results.test_scores
    rows = []
    single = results.spec.data.sampling == SINGLE_SAMPLE
    lowest, lowest_loyal = (single * results.rows[name].mean() for name in ("labeled", "loyal"))
    for prior, loyal in itertools.product(
        outcome.prior * np.linspace(0.7, 1.3, 5), (outcome.loyal_prior or 0) * np.linspace(0.5, 1.5, 5)
    ):
        row = {"prior": prior, "loyal_prior": loyal, "size": np.nan, "auc": np.nan, "precision": np.nan}
        if lowest <= prior < 1 and 0.999 * lowest_loyal <= loyal < prior:
            evaluation_set = results.evaluation_set(results.task.supposing(prior, 1 - loyal / prior))
            row |= evaluation_set.observe(scores, THRESHOLD).metrics(evaluation_set.sought)
            row["size"] = cost_curve(results, *usual_costs(results), evaluation_set).idxmin()
        rows.append(row)
    return pd.DataFrame(rows, dtype=float)
