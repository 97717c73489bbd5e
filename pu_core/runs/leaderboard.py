"""Ranking a contest's entries on shared held-out rows, by one prior, with intervals and ties."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from pu_core.errors import counted
from pu_core.evaluation.curves import Ranking, sweep_figures
from pu_core.evaluation.figures import ALL_FIGURES, figures_for
from pu_core.evaluation.metrics import Footing, true_figures
from pu_core.methods.base import THRESHOLD
from pu_core.methods.registry import DEFAULT_METHOD
from pu_core.runs.entries import Contest, Entry
from pu_core.runs.results import Results

BEST, TIED, WORSE, CEILING, CONSTANT = "best", "tied with the best", "worse", "ceiling", "learned nothing"
_RESAMPLES = 200
_DRAWS = 1_000_003
_KEYS = [figure.key for figure in ALL_FIGURES]


@dataclass(frozen=True)
class Standing:
    entry: Entry
    verdict: str
    figures: dict[str, float]  # means over the seeds; NaN if undefined
    intervals: dict[str, tuple[float, float]]
    seconds: float


def ranking_of(results: Results, footing: Footing) -> Ranking:
    return Ranking(results.test_scores, footing, THRESHOLD)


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


def _measure(results: Results, footing: Footing) -> tuple[np.ndarray, np.ndarray, dict[str, Any]]:
    """Shown and unclipped figures of shape (1 + resamples, figures), and the true ones."""
    rows = results.test_rows
    ranking, places = ranking_of(results, footing), rows["row"].to_numpy()
    pairs = [
        sweep_figures(ranking.sweep(each), footing.sought)
        for each in chain([np.ones(len(places))], _resamples(places))
    ]
    shown, unclipped = (np.array([[pair[side][key] for key in _KEYS] for pair in pairs]) for side in (0, 1))
    true: dict[str, Any] = {}
    if "truth" in rows:
        rows = rows[footing.population]
        true = true_figures(rows["test_score"].to_numpy(), rows["truth"].to_numpy(), THRESHOLD)
    return shown, unclipped, true


def leaderboard(contest: Contest, prior: float, by: str = "auc") -> list[Standing]:
    """Best first. An entry is tied if the 95% interval of its gap to the best, on the same rows, holds 0."""
    rows = []
    for entry in contest.ranked:
        runs = [entry.finished[seed] for seed in contest.seeds]
        shown, unclipped, true = zip(
            *(_measure(results, contest.footing(results, prior)) for results in runs), strict=True
        )
        samples = pd.DataFrame(np.mean(shown, axis=0), columns=_KEYS)
        figures = samples.iloc[0].to_dict() | pd.DataFrame(true, dtype=float).mean().to_dict()
        ends = samples.iloc[1:].quantile([0.025, 0.975])
        constant = all(results.rows["test_score"].nunique() == 1 for results in runs)
        verdict = CEILING if entry.is_ceiling else CONSTANT if constant else ""
        seconds = float(np.mean([results.outcome["seconds"] for results in runs]))
        merits = np.mean(unclipped, axis=0)[:, _KEYS.index(by)]
        intervals = {key: tuple(ends[key]) for key in _KEYS}
        rows.append((merits, Standing(entry, verdict, figures, intervals, seconds)))
    rows.sort(key=lambda row: (["", CONSTANT, CEILING].index(row[1].verdict), -row[0][0]))

    def verdict_of(place: int) -> str:
        gaps = rows[0][0][1:] - rows[place][0][1:]
        return BEST if place == 0 else TIED if np.quantile(gaps, 0.025) <= 1e-9 else WORSE

    return [replace(each, verdict=each.verdict or verdict_of(place)) for place, (_, each) in enumerate(rows)]


def advice(standings: list[Standing]) -> str:
    """Which entry to take, in words."""
    leaders = [standing.entry for standing in standings if standing.verdict in (BEST, TIED)]
    if not leaders:
        return "No method can be ranked yet."
    if len(leaders) == 1:
        rivals = sum(standing.verdict == WORSE for standing in standings)
        return f"{leaders[0].name} is clearly ahead." if rivals else f"Only {leaders[0].name} can be ranked."
    usual = next((entry for entry in leaders if entry.spec.method == DEFAULT_METHOD), None)
    choice = "so choose among them by other figures"
    if usual and usual is not leaders[0]:
        choice = f"so {usual.name} is as good a choice as any"
    tied = counted(len(leaders) - 1, "other")
    return f"{leaders[0].name} leads, but these rows cannot tell it from {tied}, {choice}."


def as_table(standings: list[Standing], intervals: bool = True) -> pd.DataFrame:
    """The leaderboard as text to read. A star marks a figure that rests on the prior."""
    rows = []
    for standing in standings:
        row = {"Method": standing.entry.name, "Verdict": standing.verdict}
        for figure in figures_for(ALL_FIGURES, bool(standing.entry.spec.data.loyal)):
            low, high = map(figure.show, standing.intervals[figure.key])
            value = figure.show(standing.figures[figure.key])
            row[figure.label + " *" * figure.needs_prior] = (
                f"{value} ({low} to {high})" if intervals and value != "n/a" else value
            )
            if figure.true_key in standing.figures:
                row[f"True {figure.label}"] = figure.show(standing.figures[figure.true_key])
        rows.append(row | {"Seconds": f"{standing.seconds:.0f}"})
    return pd.DataFrame(rows)


def as_json(standing: Standing) -> dict[str, Any]:
    def plain(value: float) -> float | None:
        return None if np.isnan(value) else float(value)

    entry = standing.entry
    return {
        "name": entry.name,
        "method": entry.spec.method,
        "settings": entry.spec.settings,
        "prior": entry.spec.prior,
        "verdict": standing.verdict,
        "metrics": {key: plain(value) for key, value in standing.figures.items()},
        "intervals": {key: list(map(plain, ends)) for key, ends in standing.intervals.items()},
        "seconds": standing.seconds,
        "run_ids": [results.run.id for results in entry.finished.values()],
    }


def grid_table(contests: list[Contest]) -> pd.DataFrame:
    """True accuracy for each entry and each drawn problem, as the policyPU paper lays it out."""
    columns = {}
    for contest in contests:
        assert contest.data.hiding is not None
        cells = {}
        for entry in contest.entries:
            values = [results.outcome["metrics"]["true_accuracy"] for results in entry.finished.values()]
            spread = f" ± {np.std(values, ddof=1):.3f}" if len(values) > 1 else ""
            cells[entry.name] = f"{np.mean(values):.3f}{spread}" if values else ""
        columns[f"n {contest.data.hiding.n_labeled:,}, share {contest.data.hiding.unlabeled_prior:g}"] = cells
    return pd.DataFrame(columns)
