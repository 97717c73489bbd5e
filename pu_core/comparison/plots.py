"""A comparison's charts. Here a colour means a configuration, and nothing else."""

from collections.abc import Callable

import numpy as np
import plotly.graph_objects as go

from pu_core.charts import (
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
from pu_core.evaluation.catalogue import Metric
from pu_core.evaluation.curves import Sweep
from pu_core.runs.events import training_steps

# Paul Tol's muted scheme, lightened where it would vanish on a dark page.
_COLOURS = ["#7766DD", "#CC6677", "#44AA99", "#C9A227", "#55AADD", "#AA4499", "#339955", "#999933"]
_DASHES = ["solid", "dash", "dot"]
_POINTS = np.linspace(0, 1, 201)
_HEIGHT = 380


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


def learning_charts(group: ComparisonGroup) -> list[Chart]:
    reading = "On rows that did not train the model; bands span the seeds."
    estimated = f"{reading} It rests on each run's own prior."
    return [
        Chart("Ranking quality", _learning_figure(group, "auc", "Estimated AUC"), estimated),
        Chart("Accuracy", _learning_figure(group, "accuracy", "Estimated accuracy"), estimated),
        Chart(
            "Assignment rate",
            _learning_figure(group, "assignment_rate", "Share assigned"),
            f"Unlabeled rows that the policy calls positive. {reading}",
        ),
    ]


def _learning_figure(group: ComparisonGroup, key: str, title: str) -> go.Figure | None:
    """A logged value over training: the mean of the seeds, in a band from the lowest to the highest."""
    chart = new_figure("Share of its training", title, _HEIGHT)
    for configuration in group.ranked:
        curves = []
        for seed in group.seeds:
            steps = training_steps(configuration.finished[seed].run.events())
            points = [(step.step / steps[-1].step, step.values.get(key)) for step in steps]
            if known := [point for point in points if point[1] is not None]:
                shares, values = np.array(known).T
                curves.append(np.interp(_POINTS, shares, values, left=np.nan))
        if curves:
            line, name = _line(group, configuration), literal(configuration.name)
            drawn = ~np.isnan(curves).any(axis=0)
            x, y = _POINTS[drawn], np.array(curves)[:, drawn]
            band = {
                "fill": "toself",
                "fillcolor": line["color"],
                "opacity": 0.15,
                "line_width": 0,
                "hoverinfo": "skip",
            }
            outline = {"x": np.append(x, x[::-1]), "y": np.append(y.min(axis=0), y.max(axis=0)[::-1])}
            chart.add_scatter(**outline, **band, mode="lines", legendgroup=name, showlegend=False)
            chart.add_scatter(x=x, y=y.mean(axis=0), name=name, mode="lines", line=line, legendgroup=name)
    return chart.update_xaxes(tickformat=".0%") if chart.data else None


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
