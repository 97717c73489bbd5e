"""Ranking a group's configurations on shared held-out rows, by one prior, with intervals and ties."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain

import numpy as np
import pandas as pd

from pu_core.comparison.groups import ComparisonGroup, Configuration
from pu_core.data.sampling import PriorEstimate
from pu_core.errors import counted
from pu_core.evaluation.bias import widened_ranges
from pu_core.evaluation.catalogue import ALL_METRICS
from pu_core.evaluation.curves import SortedScores, sweep_metrics
from pu_core.evaluation.metrics import EvaluationSet, true_metrics
from pu_core.files import Json
from pu_core.methods.registry import DEFAULT_METHOD
from pu_core.runs.results import Results
from pu_core.scorers.model import THRESHOLD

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

    def as_record(self) -> Json:
        record: Json = {"name": self.configuration.name, "method": self.configuration.spec.method}
        record["verdict"] = self.verdict
        for key in sorted(self.metrics, key=lambda key: key != "auc"):
            record[key] = self.metrics[key]
            if key in self.intervals:
                record[f"{key}_low"], record[f"{key}_high"] = self.intervals[key]
        return record | {"seconds": self.seconds}


def leaderboard(group: ComparisonGroup, prior: float, by: str = "auc") -> list[LeaderboardRow]:
    """Best first. One is tied if the 95% interval of its gap to the best, on the same rows, holds 0."""
    measured = [_over_seeds(group, configuration, prior, by) for configuration in group.ranked]
    measured.sort(key=lambda each: (["", CONSTANT, CEILING].index(each.row.verdict), -each.value))
    return [replace(each.row, verdict=_verdict(each, measured[0])) for each in measured]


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
    intervals = {key: tuple(ends[key]) for key in _KEYS}
    if runs[0].may_be_biased and not group.audited:  # the ties rest on gaps, which bias leaves as they are
        own = runs[0].task
        supposed = PriorEstimate(prior, prior, max(prior, own.prior.high)) if own.prior.ends else own.prior
        intervals = widened_ranges(intervals, supposed, own.sought_prior / own.prior.value)
    verdict = ""
    if configuration.is_ceiling:
        verdict = CEILING
    elif all(results.rows["test_score"].nunique() == 1 for results in runs):
        verdict = CONSTANT
    row = LeaderboardRow(
        configuration,
        verdict,
        metrics=samples.iloc[0].to_dict() | true.mean().to_dict(),
        intervals=intervals,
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


def _measure(group: ComparisonGroup, results: Results, prior: float) -> tuple[np.ndarray, np.ndarray]:
    """Shown and unclipped metrics, each of shape (1 + resamples, metrics)."""
    if audited := group.audits.get(results.run.id):
        measured = audited.metrics(THRESHOLD, group.is_out_of_fold)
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


def sorted_scores(results: Results, evaluation_set: EvaluationSet) -> SortedScores:
    return SortedScores(results.test_scores, evaluation_set, THRESHOLD)


def _resamples(rows: np.ndarray) -> Iterator[np.ndarray]:
    """Bootstrap weights. A row has one weight in whichever run it is held out, since seeds overlap."""
    draws, starts = _poisson()
    # The floor keeps a resample from losing every known positive.
    return (draws[(rows + start) % _DRAWS] + 1e-6 for start in starts)


@cache
def _poisson() -> tuple[np.ndarray, np.ndarray]:
    """Poisson draws, and for each resample the place at which the table's first row starts among them."""
    rng = np.random.default_rng(0)
    return rng.poisson(1, _DRAWS).astype(np.int8), rng.integers(_DRAWS, size=_RESAMPLES)


def advice(board: list[LeaderboardRow]) -> str:
    """Which configuration to take, in words."""
    leaders = [ranked.configuration for ranked in board if ranked.verdict in (BEST, TIED)]
    if not leaders:
        return "No method can be ranked yet."
    if len(leaders) == 1:
        rivals = sum(ranked.verdict == WORSE for ranked in board)
        return f"{leaders[0].name} is clearly ahead." if rivals else f"Only {leaders[0].name} can be ranked."
    usual = next((each for each in leaders if each.spec.method == DEFAULT_METHOD), None)
    choice = "so choose among them by other figures"
    if usual and usual is not leaders[0]:
        choice = f"so {usual.name} is as good a choice as any"
    tied = counted(len(leaders) - 1, "other")
    return f"{leaders[0].name} leads, but these rows cannot tell it from {tied}, {choice}."


def basis_of(group: ComparisonGroup) -> str:
    """What the leaderboard's figures rest on."""
    seeds = counted(len(group.seeds), "seed")
    if group.audited is None:
        return (
            f"Means of {seeds} on held-out rows. They are seen on known positives, and so true of the hidden "
            f"ones only if they are alike; * rests on the prior as well.{_head_start(group)}"
        )
    rows = "All of them judge each method."
    if not group.is_out_of_fold:
        rows = "These runs came before it, so only their held-out rows judge them; compare again to use all."
    return f"Means of {seeds}, measured by an audit of {counted(group.audited.size, 'random row')}. {rows}"


def _head_start(group: ComparisonGroup) -> str:
    kinds = {results.outcome.out_of_fold for each in group.ranked for results in each.finished.values()}
    if len(kinds) < 2:
        return ""
    return " Single runs of Auto and Bagging saw a quarter more rows; a new comparison is even."


def as_table(group: ComparisonGroup, board: list[LeaderboardRow], intervals: bool = True) -> pd.DataFrame:
    """The leaderboard as text to read. A star marks a metric that rests on the prior."""
    rows = []
    for ranked in board:
        row = {"Method": ranked.configuration.name, "Verdict": ranked.verdict}
        for metric in group.metrics:
            low, high = map(metric.show, ranked.intervals[metric.key])
            value = metric.show(ranked.metrics[metric.key])
            row[metric.label + " *" * metric.needs_prior] = (
                f"{value} ({low} to {high})" if intervals and value != "n/a" else value
            )
            if metric.true_key in ranked.metrics:
                row[f"True {metric.label}"] = metric.show(ranked.metrics[metric.true_key])
        rows.append(row | {"Seconds": f"{ranked.seconds:.0f}"})
    return pd.DataFrame(rows)


def grid_table(comparison_groups: list[ComparisonGroup]) -> pd.DataFrame:
    """True accuracy for each configuration and each drawn problem, as the policyPU paper lays it out."""
    columns = {}
    for group in comparison_groups:
        assert group.data.hiding is not None
        cells = {}
        for configuration in group.configurations:
            values = [
                results.outcome.metrics["true_accuracy"] or 0.0 for results in configuration.finished.values()
            ]
            spread = f" ± {np.std(values, ddof=1):.3f}" if len(values) > 1 else ""
            cells[configuration.name] = f"{np.mean(values):.3f}{spread}" if values else ""
        columns[f"n {group.data.hiding.n_labeled:,}, share {group.data.hiding.unlabeled_prior:g}"] = cells
    return pd.DataFrame(columns)
