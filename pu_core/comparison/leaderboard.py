"""Ranking a contest's entries on shared held-out rows, by one prior, with intervals and ties."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from pu_core.comparison.groups import ComparisonGroup, Configuration
from pu_core.errors import counted
from pu_core.evaluation.catalogue import ALL_METRICS, metrics_for
from pu_core.evaluation.curves import Ranking, sweep_metrics
from pu_core.evaluation.metrics import EvaluationSet, true_metrics
from pu_core.methods.base import THRESHOLD
from pu_core.methods.registry import DEFAULT_METHOD
from pu_core.workspace.results import Results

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


def ranking_of(results: Results, evaluation_set: EvaluationSet) -> Ranking:
    return Ranking(results.test_scores, evaluation_set, THRESHOLD)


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


def _measure(
    results: Results, evaluation_set: EvaluationSet
) -> tuple[np.ndarray, np.ndarray, dict[str, Any]]:
    """Shown and unclipped figures of shape (1 + resamples, figures), and the true ones."""
    rows = results.test_rows
    ranking, places = ranking_of(results, evaluation_set), rows["row"].to_numpy()
    pairs = [
        sweep_metrics(ranking.sweep(each), evaluation_set.sought)
        for each in chain([np.ones(len(places))], _resamples(places))
    ]
    shown, unclipped = (np.array([[pair[side][key] for key in _KEYS] for pair in pairs]) for side in (0, 1))
    true: dict[str, Any] = {}
    if "truth" in rows:
        rows = rows[evaluation_set.population]
        true = true_metrics(rows["test_score"].to_numpy(), rows["truth"].to_numpy(), THRESHOLD)
    return shown, unclipped, true


def leaderboard(group: ComparisonGroup, prior: float, by: str = "auc") -> list[LeaderboardRow]:
    """Best first. An entry is tied if the 95% interval of its gap to the best, on the same rows, holds 0."""
    rows = []
    for configuration in group.ranked:
        runs = [configuration.finished[seed] for seed in group.seeds]
        shown, unclipped, true = zip(
            *(_measure(results, group.evaluation_set(results, prior)) for results in runs), strict=True
        )
        samples = pd.DataFrame(np.mean(shown, axis=0), columns=_KEYS)
        metrics = samples.iloc[0].to_dict() | pd.DataFrame(true, dtype=float).mean().to_dict()
        ends = samples.iloc[1:].quantile([0.025, 0.975])
        constant = all(results.rows["test_score"].nunique() == 1 for results in runs)
        verdict = CEILING if configuration.is_ceiling else CONSTANT if constant else ""
        seconds = float(np.mean([results.outcome["seconds"] for results in runs]))
        merits = np.mean(unclipped, axis=0)[:, _KEYS.index(by)]
        intervals = {key: tuple(ends[key]) for key in _KEYS}
        rows.append((merits, LeaderboardRow(configuration, verdict, metrics, intervals, seconds)))
    rows.sort(key=lambda row: (["", CONSTANT, CEILING].index(row[1].verdict), -row[0][0]))

    def verdict_of(place: int) -> str:
        gaps = rows[0][0][1:] - rows[place][0][1:]
        return BEST if place == 0 else TIED if np.quantile(gaps, 0.025) <= 1e-9 else WORSE

    return [replace(each, verdict=each.verdict or verdict_of(place)) for place, (_, each) in enumerate(rows)]


def advice(board: list[LeaderboardRow]) -> str:
    """Which entry to take, in words."""
    leaders = [ranked.configuration for ranked in board if ranked.verdict in (BEST, TIED)]
    if not leaders:
        return "No method can be ranked yet."
    if len(leaders) == 1:
        rivals = sum(ranked.verdict == WORSE for ranked in board)
        return f"{leaders[0].name} is clearly ahead." if rivals else f"Only {leaders[0].name} can be ranked."
    usual = next(
        (configuration for configuration in leaders if configuration.spec.method == DEFAULT_METHOD), None
    )
    choice = "so choose among them by other figures"
    if usual and usual is not leaders[0]:
        choice = f"so {usual.name} is as good a choice as any"
    tied = counted(len(leaders) - 1, "other")
    return f"{leaders[0].name} leads, but these rows cannot tell it from {tied}, {choice}."


def as_table(board: list[LeaderboardRow], intervals: bool = True) -> pd.DataFrame:
    """The leaderboard as text to read. A star marks a figure that rests on the prior."""
    rows = []
    for ranked in board:
        row = {"Method": ranked.configuration.name, "Verdict": ranked.verdict}
        for metric in metrics_for(ALL_METRICS, bool(ranked.configuration.spec.data.loyal)):
            low, high = map(metric.show, ranked.intervals[metric.key])
            value = metric.show(ranked.metrics[metric.key])
            row[metric.label + " *" * metric.needs_prior] = (
                f"{value} ({low} to {high})" if intervals and value != "n/a" else value
            )
            if metric.true_key in ranked.metrics:
                row[f"True {metric.label}"] = metric.show(ranked.metrics[metric.true_key])
        rows.append(row | {"Seconds": f"{ranked.seconds:.0f}"})
    return pd.DataFrame(rows)


def as_json(ranked: LeaderboardRow) -> dict[str, Any]:
    def plain(value: float) -> float | None:
        return None if np.isnan(value) else float(value)

    configuration = ranked.configuration
    return {
        "name": configuration.name,
        "method": configuration.spec.method,
        "settings": configuration.spec.settings,
        "prior": configuration.spec.prior,
        "verdict": ranked.verdict,
        "metrics": {key: plain(value) for key, value in ranked.metrics.items()},
        "intervals": {key: list(map(plain, ends)) for key, ends in ranked.intervals.items()},
        "seconds": ranked.seconds,
        "run_ids": [results.run.id for results in configuration.finished.values()],
    }


def grid_table(comparison_groups: list[ComparisonGroup]) -> pd.DataFrame:
    """True accuracy for each entry and each drawn problem, as the policyPU paper lays it out."""
    columns = {}
    for group in comparison_groups:
        assert group.data.hiding is not None
        cells = {}
        for configuration in group.configurations:
            values = [
                results.outcome["metrics"]["true_accuracy"] for results in configuration.finished.values()
            ]
            spread = f" ± {np.std(values, ddof=1):.3f}" if len(values) > 1 else ""
            cells[configuration.name] = f"{np.mean(values):.3f}{spread}" if values else ""
        columns[f"n {group.data.hiding.n_labeled:,}, share {group.data.hiding.unlabeled_prior:g}"] = cells
    return pd.DataFrame(columns)
