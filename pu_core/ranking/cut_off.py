"""Choosing the score from which a model flags a row."""

import numpy as np

from pu_core.ranking.forecast import cost_curve
from pu_core.workspace.results import Results


def for_count(results: Results, count: int) -> float:
    """The cut-off at which the model flags this many unlabeled rows, or more if their scores tie."""
    return _below(results.rows["score"].to_numpy()[results.labels.unlabeled], count)


def for_costs(results: Results, missed: float, wasted: float) -> float:
    """The cut-off with the lowest estimated cost of missed positives plus wasted contacts."""
    return for_count(results, int(cost_curve(results, missed, wasted).idxmin()))


def flagged_at(results: Results, threshold: float) -> tuple[int, int]:
    """How many unlabeled rows the model would flag, and how many known positives."""
    flags = results.rows["score"].to_numpy() >= threshold
    return int(flags[results.labels.unlabeled].sum()), int(flags[results.labels.labeled].sum())


def _below(scores: np.ndarray, count: int) -> float:
    """Halfway to the next lower score, so that rounding in another runtime flags the same rows."""
    count = min(count, len(scores))
    lowest = np.partition(scores, -count)[-count] if count else 1.0
    return float((lowest + scores[scores < lowest].max(initial=0.0)) / 2)
