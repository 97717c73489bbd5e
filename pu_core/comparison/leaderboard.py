"""Ranking a group's configurations on shared held-out rows, by one prior, with intervals and ties."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain

import numpy as np
import pandas as pd

from pu_core.comparison.groups import ComparisonGroup, Configuration, comparison_groups, comparisons
from pu_core.errors import InputError
from pu_core.evaluation.catalogue import ALL_METRICS
from pu_core.evaluation.curves import SortedScores, sweep_metrics
from pu_core.evaluation.metrics import EvaluationSet, true_metrics
from pu_core.scorers.model import THRESHOLD
from pu_core.workspace.results import Results
from pu_core.workspace.run import Run
from pu_core.workspace.store import Workspace

BEST, TIED, WORSE, CEILING, CONSTANT = "best", "tied with the best", "worse", "ceiling", "learned nothing"
_RESAMPLES = 200
_DRAWS = 1_000_003
_KEYS = [metric.key for metric in ALL_METRICS]


@dataclass(frozen=True)
class LeaderboardRow:
    configuration: Configuration
    verdict: str
    metrics: dict[str, float]  # means over the seeds; NaN if undefined
    intervals: dict[str, tuple[float, float]]
    seconds: float


def sorted_scores(results: Results, evaluation_set: EvaluationSet) -> SortedScores:
    return SortedScores(results.test_scores, evaluation_set, THRESHOLD)


@cache
def _poisson() -> tuple[np.ndarray, np.ndarray]:
    """Poisson draws, and for each resample the place at which the table's first row starts among them."""
    rng = np.random.default_rng(0)
    return rng.poisson(1, _DRAWS).astype(np.int8), rng.integers(_DRAWS, size=_RESAMPLES)


def _resamples(rows: np.ndarray) -> Iterator[np.ndarray]:
    """Bootstrap weights. A row has one weight in whichever run it is held out, since seeds overlap."""
    draws, starts = _poisson()
    # The floor keeps a resample from losing every known positive.
    return (draws[(rows + start) % _DRAWS] + 1e-6 for start in starts)


def _measure(group: ComparisonGroup, results: Results, prior: float) -> tuple[np.ndarray, np.ndarray]:
    """Shown and unclipped metrics, each of shape (1 + resamples, metrics)."""
    if audited := group.audits.get(results.run.id):
        measured = audited.metrics_on(group.is_out_of_fold)
        shown = np.vstack([[measured.values[key] for key in _KEYS], measured.draws[_KEYS]])
        return shown, np.nan_to_num(shown)
    evaluation_set = group.evaluation_set(results, prior)
    ranking = sorted_scores(results, evaluation_set)
    places = results.test_rows["row"].to_numpy()
    pairs = [
        sweep_metrics(ranking.sweep(each), evaluation_set.sought)
        for each in chain([np.ones(len(places))], _resamples(places))
    ]
    shown, unclipped = (np.array([[pair[side][key] for key in _KEYS] for pair in pairs]) for side in (0, 1))
    return shown, unclipped


def _true_metrics(results: Results) -> dict[str, float | None]:
    if "truth" not in results.rows:
        return {}
    rows = results.test_rows[results.evaluation_set().labels.population]
    return true_metrics(rows["test_score"].to_numpy(), rows["truth"].to_numpy(), THRESHOLD)


@dataclass(frozen=True)
class _Measured:
    """A row before it is ranked, with the unclipped metric that ranks it."""

    row: LeaderboardRow  # its verdict is empty if it competes
    value: float
    resampled: np.ndarray


def _over_seeds(group: ComparisonGroup, configuration: Configuration, prior: float, by: str) -> _Measured:
    runs = [configuration.finished[seed] for seed in group.seeds]
    shown, unclipped = zip(*(_measure(group, results, prior) for results in runs), strict=True)
    samples = pd.DataFrame(np.mean(shown, axis=0), columns=_KEYS)
    true = pd.DataFrame([_true_metrics(results) for results in runs], dtype=float)
    ends = samples.iloc[1:].quantile([0.025, 0.975])
    verdict = ""
    if configuration.is_ceiling:
        verdict = CEILING
    elif all(results.rows["test_score"].nunique() == 1 for results in runs):
        verdict = CONSTANT
    row = LeaderboardRow(
        configuration,
        verdict,
        metrics=samples.iloc[0].to_dict() | true.mean().to_dict(),
        intervals={key: tuple(ends[key]) for key in _KEYS},
        seconds=float(np.mean([results.outcome.seconds for results in runs])),
    )
    values = np.mean(unclipped, axis=0)[:, _KEYS.index(by)]
    return _Measured(row, value=values[0], resampled=values[1:])


def _verdict(measured: _Measured, best: _Measured) -> str:
    if measured.row.verdict:
        return measured.row.verdict
    if measured is best:
        return BEST
    return TIED if np.quantile(best.resampled - measured.resampled, 0.025) <= 1e-9 else WORSE


def leaderboard(group: ComparisonGroup, prior: float, by: str = "auc") -> list[LeaderboardRow]:
    """Best first. One is tied if the 95% interval of its gap to the best, on the same rows, holds 0."""
    measured = [_over_seeds(group, configuration, prior, by) for configuration in group.ranked]
    measured.sort(key=lambda each: (["", CONSTANT, CEILING].index(each.row.verdict), -each.value))
    return [replace(each.row, verdict=_verdict(each, measured[0])) for each in measured]


def run_to_show(workspace: Workspace, runs: list[Run]) -> Run:
    """Of finished runs, newest first: the newest or, if that was part of a comparison, the winner of it."""
    compared = next((members for members in comparisons(runs).values() if runs[0] in members), [])
    with suppress(InputError):
        for group in comparison_groups(workspace, compared):
            for winner in leaderboard(group, group.usual_prior)[:1] if group.ranked else ():
                return winner.configuration.finished[group.seeds[0]].run
    return runs[0]
