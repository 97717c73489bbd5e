"""Where to cut: the score from which a model flags a row, and what a list of each length would cost."""

import itertools

import numpy as np
import pandas as pd
from pydantic import Field

from pu_core.data.sampling import SINGLE_SAMPLE
from pu_core.errors import InputError
from pu_core.evaluation.metrics import EvaluationSet
from pu_core.records import Record
from pu_core.review.verdicts import Verdicts
from pu_core.runs.folder import RunFolder
from pu_core.runs.forecast import gain_curve
from pu_core.runs.ranking import Ranking
from pu_core.runs.results import Results
from pu_core.scorers.model import THRESHOLD

_FILE = "cut-off.json"
_SIZES = 200


class CutOff(Record):
    """cut-off.json, in a run's folder."""

    threshold: float | None = Field(ge=0, le=1)


def saved_cut_off(run: RunFolder) -> float:
    """The score from which the model flags a row. The user may change it at any time."""
    path = run.folder / _FILE
    with run.reading(_FILE):
        threshold = CutOff.read(path.read_bytes()).threshold if path.exists() else None
    return THRESHOLD if threshold is None else threshold


def save_cut_off(run: RunFolder, threshold: float) -> None:
    run.check_present()
    if not 0 <= threshold <= 1:
        raise InputError(f"A cut-off of {threshold:g} is no score. Give one from 0 to 1.")
    CutOff(threshold=threshold).save(run.folder / _FILE)


def for_count(ranked: Ranking, count: int) -> float:
    """The cut-off at which the model flags this many rows of the ranking, or more if their scores tie."""
    return _below(ranked.scores["score"][ranked.ranking.index].to_numpy(), count)


def for_costs(ranked: Ranking, missed: float, wasted: float) -> float:
    """The cut-off with the lowest estimated cost of missed positives plus wasted contacts."""
    depth = cost_curve(ranked.results, missed, wasted).idxmin()
    return for_count(ranked, int(np.searchsorted(ranked.depths, depth)))


def flagged_at(ranked: Ranking, threshold: float) -> tuple[int, int]:
    """How many rows of the ranking the model would flag, and how many known positives."""
    flags = ranked.scores["score"].to_numpy() >= threshold
    return int(flags[ranked.ranking.index].sum()), int(flags[ranked.results.labels.labeled].sum())


def _below(scores: np.ndarray, count: int) -> float:
    """Halfway to the next lower score, so that rounding in another runtime flags the same rows."""
    count = min(count, len(scores))
    lowest = np.partition(scores, -count)[-count] if count else 1.0
    return float((lowest + scores[scores < lowest].max(initial=0.0)) / 2)


def list_gain_curve(results: Results) -> tuple[np.ndarray, np.ndarray]:
    """A run's own, by the audit if there is one."""
    return _hidden_and_gains(results, None)[1]


def _hidden_and_gains(
    results: Results, evaluation_set: EvaluationSet | None
) -> tuple[float, tuple[np.ndarray, np.ndarray]]:
    if evaluation_set is None and (audited := Verdicts.now(results).audited):
        unlabeled = audited.labels.unlabeled
        chances = audited.chances[unlabeled]
        gains = np.append(0, chances[np.argsort(-results.ranking_scores[unlabeled])].cumsum())
        return chances.sum(), (np.linspace(0, 1, len(gains)), gains / gains[-1])
    evaluation_set = evaluation_set or results.evaluation_set()
    hidden = evaluation_set.hidden_share * results.labels.n_unlabeled
    return hidden, gain_curve(results.test_scores, evaluation_set)


def cost_curve(
    results: Results, missed: float, wasted: float, evaluation_set: EvaluationSet | None = None
) -> pd.Series:
    """The estimated cost of missed positives and wasted contacts, by the length of the list.

    It is by any audit, unless `evaluation_set` supposes other priors.
    """
    n_rows = results.labels.n_unlabeled
    hidden, gains = _hidden_and_gains(results, evaluation_set)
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
    labels, costs = results.labels, usual_costs(results)
    lowest_loyal = labels.loyal.mean() if labels.sampling == SINGLE_SAMPLE else 0.0
    for prior, loyal in itertools.product(
        outcome.prior * np.linspace(0.7, 1.3, 5), (outcome.loyal_prior or 0) * np.linspace(0.5, 1.5, 5)
    ):
        row = {"prior": prior, "loyal_prior": loyal, "size": np.nan, "auc": np.nan, "precision": np.nan}
        if labels.lowest_prior <= prior < 1 and 0.999 * lowest_loyal <= loyal < prior:
            evaluation_set = results.evaluation_set(results.task.supposing(prior, 1 - loyal / prior))
            row |= evaluation_set.observe(scores, THRESHOLD).metrics(evaluation_set.sought)
            row["size"] = cost_curve(results, *costs, evaluation_set).idxmin()
        rows.append(row)
    return pd.DataFrame(rows, dtype=float)
