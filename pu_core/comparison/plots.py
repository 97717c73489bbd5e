"""A comparison's charts. Here a colour means a configuration, and nothing else."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from pu_core.charts import (
    ESTIMATE,
    NEUTRAL,
    POSITIVE,
    UNLABELED,
    Chart,
    interval_figure,
    literal,
    new_figure,
    with_chance,
)
from pu_core.comparison.groups import ComparisonGroup, Configuration
from pu_core.comparison.leaderboard import LeaderboardRow, sorted_scores
from pu_core.data.subsample import at_most
from pu_core.evaluation.catalogue import Metric
from pu_core.evaluation.curves import Sweep
from pu_core.runs.events import training_steps
from pu_core.runs.results import Results

# Paul Tol's muted scheme, lightened where it would vanish on a dark page.
_COLOURS = ["#7766DD", "#CC6677", "#44AA99", "#C9A227", "#55AADD", "#AA4499", "#339955", "#999933"]
_DASHES = ["solid", "dash", "dot"]
_POINTS = np.linspace(0, 1, 201)
_HEIGHT = 380
_MOST_DOTS = 1500


def _line(group: ComparisonGroup, configuration: Configuration) -> dict[str, str]:
    names = [each.name for each in group.configurations]
    turn, place = divmod(names.index(configuration.name), len(_COLOURS))
    return {"color": _COLOURS[place], "dash": _DASHES[turn % len(_DASHES)]}


def curve_charts(group: ComparisonGroup, prior: float) -> list[Chart]:
    gain = _sweep_figure(
        group,
        group.usual_prior,
        ("Share of all rows taken", "Positives found"),
        lambda s, _: (s.flagged, s.recall),
    )
    roc = _sweep_figure(
        group,
        prior,
        ("False positive rate", "Recall"),
        lambda s, sought: (s.false_positive_rate(sought), s.recall),
    )
    return [
        Chart(
            "Gain",
            with_chance(gain),
            "How many positives the top of the list holds. Seen on known positives.",
        ),
        Chart("ROC", roc, "Closer to the top left is better. It rests on the prior."),
        Chart(
            "Precision and recall",
            precision_figure(group, prior),
            "Higher is better. It rests on the prior, and its left end on few rows.",
        ),
    ]


def precision_figure(group: ComparisonGroup, prior: float) -> go.Figure:
    def curve(sweep: Sweep, sought: float) -> tuple[np.ndarray, np.ndarray]:
        rises = np.append(False, np.diff(np.maximum.accumulate(sweep.recall)) > 0)
        return sweep.recall[rises], sweep.precision(sought)[rises]

    return _sweep_figure(group, prior, ("Recall", "Precision"), curve)


def _sweep_figure(
    group: ComparisonGroup,
    prior: float,
    titles: tuple[str, str],
    curve: Callable[[Sweep, float], tuple[np.ndarray, np.ndarray]],
) -> go.Figure:
    chart = new_figure(*titles, _HEIGHT)
    for configuration in group.ranked:
        curves = []
        for results in (configuration.finished[seed] for seed in group.seeds):
            evaluation_set = group.evaluation_set(results, prior)
            sweep = sorted_scores(results, evaluation_set).sweep()
            curves.append(np.interp(_POINTS, *curve(sweep, evaluation_set.sought.prior)))
        line, name = _line(group, configuration), literal(configuration.name)
        chart.add_scatter(x=_POINTS, y=np.mean(curves, axis=0), name=name, line=line)
    return chart.update_xaxes(tickformat=".0%").update_yaxes(tickformat=".0%", range=[0, 1.02])


def learning_charts(group: ComparisonGroup, rows: list[LeaderboardRow]) -> list[Chart]:
    reading = (
        "A line for each seed. ◆ is the step that was kept, at the leaderboard's figure. The rise and fall "
        "around it are measured on the rows that chose that step."
    )
    return [
        Chart("Ranking quality", _learning_figure(group, rows, "auc", "AUC"), reading),
        Chart("Accuracy", _learning_figure(group, rows, "accuracy", "Accuracy"), reading),
        Chart(
            "Assignment rate",
            _learning_figure(group, rows, "assignment_rate", "Share assigned"),
            "Unlabeled rows that the policy calls positive, among those that it did not train on.",
        ),
    ]


def _learning_figure(
    group: ComparisonGroup, rows: list[LeaderboardRow], key: str, title: str
) -> go.Figure | None:
    chart = new_figure("Share of its training", title, _HEIGHT)
    for row in rows:
        line, name = _line(group, row.configuration), literal(row.configuration.name)
        for seed in group.seeds:
            if curve := _curve(row.configuration.finished[seed], key, row.metrics.get(key)):
                x, y, kept = curve
                chart.add_scatter(
                    x=x,
                    y=y,
                    name=name,
                    mode="lines+markers",
                    line=line | {"width": 1.5},
                    marker={"symbol": "diamond", "size": 11 * (np.arange(len(x)) == kept), "opacity": 1},
                    legendgroup=name,
                    showlegend=seed == group.seeds[0],
                )
    chart.update_yaxes(autorangeoptions={"clipmin": 0, "clipmax": 1.01})
    return chart.update_xaxes(tickformat=".0%") if chart.data else None


def _curve(results: Results, key: str, at_kept: float | None) -> tuple[np.ndarray, np.ndarray, int] | None:
    """A logged value over training, and the place of the kept step.

    Its level rests on the run's own prior and on few rows, so it is moved to pass through `at_kept`.
    """
    steps = training_steps(results.run.events())
    if not (known := [(each.step, each.values[key]) for each in steps if each.values.get(key) is not None]):
        return None
    numbers, values = np.array(known).T
    kept = int(np.abs(numbers - results.outcome.best_step).argmin())
    shift = 0 if at_kept is None else at_kept - values[kept]
    return numbers / steps[-1].step, np.clip(values + shift, 0, 1), kept


def overlap_figure(shares: pd.DataFrame) -> go.Figure:
    names = list(map(literal, shares))
    chart = new_figure("", height=_HEIGHT).add_heatmap(
        x=names,
        y=names,
        z=shares.to_numpy(),
        zmin=0,
        zmax=1,
        colorscale=["#F4F2FD", "#B3A9F2"],
        textfont={"color": "#1B1B24"},
        showscale=False,
        texttemplate="%{z:.0%}",
        hoverinfo="skip",
    )
    return chart.update_xaxes(type="category").update_yaxes(type="category", autorange="reversed")


def ranks_figure(ranks: pd.DataFrame, size: int) -> go.Figure:
    """Logarithmic, since the top of a list matters most."""
    first, second = ranks
    chart = new_figure(f"Rank by {first}", f"Rank by {second}", _HEIGHT)
    n_listing = (ranks <= size).sum(axis=1)
    for count, name, colour in ((0, "Neither", UNLABELED), (2, "Both", ESTIMATE), (1, "Only one", POSITIVE)):
        part = ranks[n_listing == count].to_numpy()
        x, y = part[at_most(_MOST_DOTS, len(part), 0)].T
        chart.add_scatter(x=x, y=y, name=name, mode="markers", marker={"color": colour, "size": 4})
    edge = {"color": NEUTRAL, "dash": "dot", "width": 1}
    chart.add_vline(size + 0.5, line=edge).add_hline(size + 0.5, line=edge)
    return chart.update_xaxes(type="log", dtick=1).update_yaxes(type="log", dtick=1)


def intervals_figure(group: ComparisonGroup, rows: list[LeaderboardRow], metric: Metric) -> go.Figure:
    lines = []
    for row in rows:
        colour = _line(group, row.configuration)["color"]
        lines.append((row.configuration.name, colour, row.metrics[metric.key], row.intervals[metric.key]))
    return interval_figure(f"{metric.label} ({metric.basis.words})", lines)


def time_figure(group: ComparisonGroup, rows: list[LeaderboardRow], metric: Metric) -> go.Figure:
    chart = new_figure("Seconds a run", f"{metric.label} ({metric.basis.words})", _HEIGHT)
    for row in rows:
        marker = {"color": _line(group, row.configuration)["color"], "size": 13}
        name = literal(row.configuration.name)
        chart.add_scatter(
            x=[row.seconds], y=[row.metrics[metric.key]], name=name, mode="markers", marker=marker
        )
    return chart.update_xaxes(rangemode="tozero")


def scores_figure(group: ComparisonGroup, configuration: Configuration) -> go.Figure:
    rows, edges = configuration.finished[group.seeds[0]].test_rows, np.linspace(0, 1, 21)
    chart = new_figure("Score", height=220)
    for name, colour, kind in (("Unlabeled", UNLABELED, False), ("Known positive", POSITIVE, True)):
        counts = np.histogram(rows["test_score"][rows["labeled"] == kind], edges)[0]
        chart.add_bar(
            x=edges[1:] - 0.025, y=counts / counts.sum(), name=name, marker_color=colour, opacity=0.7
        )
    return chart.update_layout(barmode="overlay", bargap=0.05, yaxis_tickformat=".0%")
