"""A comparison in words, tables and JSON."""

import numpy as np
import pandas as pd

from pu_core.comparison.groups import ComparisonGroup
from pu_core.comparison.leaderboard import BEST, TIED, WORSE, LeaderboardRow
from pu_core.errors import counted
from pu_core.methods.registry import DEFAULT_METHOD
from pu_core.records import Json


def advice(board: list[LeaderboardRow]) -> str:
    """Which configuration to take, in words."""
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


def as_json(ranked: LeaderboardRow) -> Json:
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
