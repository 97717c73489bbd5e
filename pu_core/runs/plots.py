"""A run's curves, from its events."""

import math
from dataclasses import dataclass

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from pu_core.charts import (
    ESTIMATE,
    LOYAL_COLOUR,
    NEGATIVE,
    NEUTRAL,
    ON_SCORES,
    POLICY,
    POSITIVE,
    TRUTH,
    Chart,
    figure_without_axes,
    new_figure,
)
from pu_core.runs.events import Event, Started, Stepped, start_of, training_steps

CURVES, ASSIGNMENTS = "curves", "assignments"
_OF_POLICY = ("Assignment rate", "Pseudo-label rate", "Hidden share", "Policy weights")


@dataclass(frozen=True)
class _Line:
    key: str
    label: str
    colour: str
    dash: str = "solid"


@dataclass(frozen=True)
class _Curves:
    """Drawn for any run that logs one of its lines."""

    title: str
    reading: str
    lines: tuple[_Line, ...]
    is_share: bool = False
    marks_prior: bool = False
    least_span: float = 0.0  # of the axis, so that noise does not look like a trend


_CHARTS = (
    _Curves(
        "The three risks",
        "The loss on each kind of person, on training rows. Below zero, the model is memorising.",
        (
            _Line("target_risk", "Targets", POSITIVE),
            _Line("loyal_risk", "Loyal", LOYAL_COLOUR),
            _Line("uninterested_risk", "Uninterested", NEGATIVE),
        ),
    ),
    _Curves(
        "Coverage and potential",
        "The share of nodes that particles own, and how firmly. The competition ends when they level off.",
        (_Line("coverage", "Coverage", POLICY), _Line("potential", "Potential", NEUTRAL, "dash")),
        is_share=True,
    ),
    _Curves(
        "Ranking quality (AUC)",
        "Higher is better; 0.5 is luck. {rows}; the estimate rests on the prior.",
        (_Line("auc", "Estimated", ESTIMATE), _Line("true_auc", "True", TRUTH, "dot")),
        least_span=0.05,
    ),
    _Curves(
        "Accuracy",
        "The share of right answers. {rows}; the estimate rests on the prior.",
        (_Line("accuracy", "Estimated", ESTIMATE), _Line("true_accuracy", "True", TRUTH, "dot")),
        least_span=0.05,
        is_share=True,
    ),
    _Curves(
        "Loss",
        "What training minimises, on training rows or on folds of them. It shows progress, not quality.",
        (
            _Line("loss", "Classifier", NEUTRAL),
            _Line("out_of_fold_loss", "Out of fold", ESTIMATE, "dash"),
            _Line("policy_loss", "Policy", POLICY),
            _Line("positive_risk", "On positives", POSITIVE, "dash"),
            _Line("negative_risk", "On negatives", NEGATIVE, "dash"),
        ),
    ),
    _Curves(
        "Contrastive loss",
        "It falls as the network learns to tell which views belong together. On training rows.",
        (_Line("contrastive_loss", "Loss", NEUTRAL),),
    ),
    _Curves(
        "Hidden share",
        "The method's own estimate of the share of positives among unlabeled rows, beside the prior's.",
        (_Line("hidden_share", "Set aside", POLICY),),
        is_share=True,
        marks_prior=True,
    ),
    _Curves(
        "Pseudo-label rate",
        "Unlabeled validation rows on the positive side of the embedding, beside what the prior implies.",
        (_Line("pseudo_label_rate", "Called positive", POLICY),),
        is_share=True,
        marks_prior=True,
    ),
    _Curves(
        "Assignment rate",
        "Unlabeled validation rows that the policy calls positive, beside what the prior implies.",
        (
            _Line("assignment_rate", "Assigned", POLICY),
            _Line("correct_assignment_rate", "Correctly assigned", TRUTH, "dot"),
        ),
        is_share=True,
        marks_prior=True,
    ),
    _Curves(
        "Reward and threshold",
        "Scores above the threshold earn the reward as positives. “On positives” is the policy's mean "
        "weight for known positives.",
        (
            _Line("reward", "Reward", POLICY),
            _Line("threshold", "Threshold", NEUTRAL, "dash"),
            _Line("policy_on_positives", "On positives", POSITIVE),
        ),
    ),
)


def run_charts(events: list[Event]) -> list[Chart]:
    """Those for which there is something to draw."""
    start, steps = start_of(events), training_steps(events)
    if not (start and steps):
        return []
    latest = steps[-1]
    logged = {key for step in steps for key in step.values}
    rows = "On all rows, out of fold" if start.out_of_fold else "On validation rows"
    charts = [
        Chart(c.title, _curves_figure(c, steps, start), c.reading.format(rows=rows))
        for c in _CHARTS
        if logged & {line.key for line in c.lines}
    ]
    if latest.weights:
        reading = (
            "How positive the policy now finds each unlabeled validation row; two humps mean that it is "
            f"sure. {latest.values['assignments_changed']:.1%} changed side at its last update."
        )
        charts.append(Chart("Policy weights", _histogram(latest.weights), reading))
    if latest.embedding:
        reading = "Validation rows as the network now sees them, by PCA. Two groups should draw apart."
        charts.append(Chart("Embedding", _snapshot(*np.array(latest.embedding)), reading))
    return charts


def run_figure(events: list[Event], kind: str) -> go.Figure | None:
    """A run's charts as one figure: all its curves, or those that show how it assigns unlabeled rows."""
    charts = [each for each in run_charts(events) if kind == CURVES or each.title in _OF_POLICY]
    if not charts:
        return None
    across = min(len(charts), 3)
    down = math.ceil(len(charts) / across)
    whole = make_subplots(
        down, across, subplot_titles=[each.title for each in charts], vertical_spacing=0.3 / down
    )
    named: set[str] = set()
    for place, (_, figure, _) in enumerate(charts):
        assert figure is not None
        cell = {"row": place // across + 1, "col": place % across + 1}
        for trace in figure.data:
            whole.add_trace(
                trace.update(legendgroup=trace.name, showlegend=trace.name not in {None, *named}), **cell
            )
            named.add(trace.name)
        for shape in figure.layout.shapes:
            whole.add_shape(shape.update(yref="y domain"), **cell)
        whole.update_xaxes(figure.layout.xaxis, **cell).update_yaxes(figure.layout.yaxis, **cell)
    return whole.update_layout(height=60 + 290 * down, margin={"l": 8, "r": 8, "t": 40, "b": 8})


def _curves_figure(chart: _Curves, steps: list[Stepped], start: Started) -> go.Figure:
    figure = new_figure(start.step_name.capitalize())
    mode = "lines+markers" if len(steps) < 12 else "lines"
    for line in chart.lines:
        if points := [(step.step, step.values[line.key]) for step in steps if line.key in step.values]:
            x, y = zip(*points, strict=True)
            style = {"color": line.colour, "dash": line.dash, "width": 2}
            figure.add_scatter(x=x, y=y, name=line.label, mode=mode if len(x) > 1 else "markers", line=style)
    if chart.marks_prior:
        style = {"color": ESTIMATE, "dash": "dash", "width": 2}
        x = (steps[0].step, steps[-1].step)
        figure.add_scatter(x=x, y=[start.unlabeled_prior] * 2, name="Prior", mode="lines", line=style)
        figure.layout.yaxis.rangemode = "tozero"
    if chart.least_span and figure.data:
        values = np.concatenate([np.array(trace.y, float) for trace in figure.data])
        if np.nanmax(values) - np.nanmin(values) < chart.least_span:
            top = min(1.005, np.nanmax(values) + chart.least_span / 2)
            figure.layout.yaxis.range = [top - 1.6 * chart.least_span, top]

    full_height = {"yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    best = steps[-1].best
    mark = {"type": "line", "x0": best, "x1": best, "line": {"color": NEUTRAL, "width": 1}, **full_height}
    shapes = [] if start.keeps_last else [mark]
    if warm := [step.step for step in steps if step.warming_up]:
        shade = {"fillcolor": NEUTRAL, "opacity": 0.15, "line": {"width": 0}}
        shapes.append({"type": "rect", "x0": 0, "x1": warm[-1], **shade, **full_height})
    hover = ".1%" if chart.is_share else ".3f"
    return figure.update_layout(
        shapes=shapes,
        hovermode="x unified",
        legend={"itemsizing": "trace"},
        xaxis={"dtick": 1 if steps[-1].step < 8 else None},  # or Plotly marks half steps
        yaxis={"tickformat": ".2~%" if chart.is_share else "", "hoverformat": hover},
    )


def _histogram(counts: list[int]) -> go.Figure:
    centres = (np.arange(len(counts)) + 0.5) / len(counts)
    figure = new_figure("Weight: 0 is negative, 1 is positive", "Rows")
    marker = {"color": centres, **ON_SCORES}
    figure.add_bar(x=centres, y=counts, marker=marker, hovertemplate="%{y} rows<extra></extra>")
    return figure.update_layout(showlegend=False, bargap=0.08)


def _snapshot(x: np.ndarray, y: np.ndarray, scores: np.ndarray, labeled: np.ndarray) -> go.Figure:
    figure, known = figure_without_axes(), labeled == 1
    for name, rows, marker in (
        ("Unlabeled", ~known, {"color": scores[~known], **ON_SCORES, "size": 5}),
        ("Known positive", known, {"color": POSITIVE, "symbol": "diamond", "size": 7, "line": {"width": 1}}),
    ):
        figure.add_scatter(x=x[rows], y=y[rows], name=name, mode="markers", marker=marker, hoverinfo="skip")
    return figure
