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
    POLICY,
    POSITIVE,
    SCORES,
    TRUTH,
    Chart,
    new_figure,
)
from pu_core.runs.events import Event, Started, Stepped, start_of, training_steps


@dataclass(frozen=True)
class Line:
    key: str
    label: str
    colour: str
    dash: str = "solid"


@dataclass(frozen=True)
class _Chart:
    """Drawn for any run that logs one of its lines."""

    title: str
    reading: str
    lines: tuple[Line, ...]
    is_share: bool = False
    marks_prior: bool = False
    least_span: float = 0.0  # of the axis, so that noise does not look like a trend


CHARTS = (
    _Chart(
        "The three risks",
        "The loss on each kind of person, on training rows. Below zero, the model is memorising.",
        (
            Line("target_risk", "Targets", POSITIVE),
            Line("loyal_risk", "Loyal", LOYAL_COLOUR),
            Line("uninterested_risk", "Uninterested", NEGATIVE),
        ),
    ),
    _Chart(
        "Coverage and potential",
        "The share of nodes that particles own, and how firmly. The competition ends when they level off.",
        (Line("coverage", "Coverage", POLICY), Line("potential", "Potential", NEUTRAL, "dash")),
        is_share=True,
    ),
    _Chart(
        "Ranking quality (AUC)",
        "Higher is better; 0.5 is luck. {rows}; the estimate rests on the prior.",
        (Line("auc", "Estimated", ESTIMATE), Line("true_auc", "True", TRUTH, "dot")),
        least_span=0.05,
    ),
    _Chart(
        "Accuracy",
        "The share of right answers. {rows}; the estimate rests on the prior.",
        (Line("accuracy", "Estimated", ESTIMATE), Line("true_accuracy", "True", TRUTH, "dot")),
        least_span=0.05,
        is_share=True,
    ),
    _Chart(
        "Loss",
        "What training minimises, on training rows or on folds of them. It shows progress, not quality.",
        (
            Line("loss", "Classifier", NEUTRAL),
            Line("out_of_fold_loss", "Out of fold", ESTIMATE, "dash"),
            Line("policy_loss", "Policy", POLICY),
            Line("positive_risk", "On positives", POSITIVE, "dash"),
            Line("negative_risk", "On negatives", NEGATIVE, "dash"),
        ),
    ),
    _Chart(
        "Contrastive loss",
        "It falls as the network learns to tell which views belong together. On training rows.",
        (Line("contrastive_loss", "Loss", NEUTRAL),),
    ),
    _Chart(
        "Hidden share",
        "The method's own estimate of the share of positives among unlabeled rows, beside the prior's.",
        (Line("hidden_share", "Set aside", POLICY),),
        is_share=True,
        marks_prior=True,
    ),
    _Chart(
        "Pseudo-label rate",
        "Unlabeled validation rows on the positive side of the embedding, beside what the prior implies.",
        (Line("pseudo_label_rate", "Called positive", POLICY),),
        is_share=True,
        marks_prior=True,
    ),
    _Chart(
        "Assignment rate",
        "Unlabeled validation rows that the policy calls positive, beside what the prior implies.",
        (
            Line("assignment_rate", "Assigned", POLICY),
            Line("correct_assignment_rate", "Correctly assigned", TRUTH, "dot"),
        ),
        is_share=True,
        marks_prior=True,
    ),
    _Chart(
        "Reward and threshold",
        "Scores above the threshold earn the reward as positives. “On positives” is the policy's mean "
        "weight for known positives.",
        (
            Line("reward", "Reward", POLICY),
            Line("threshold", "Threshold", NEUTRAL, "dash"),
            Line("policy_on_positives", "On positives", POSITIVE),
        ),
    ),
)


CURVES, ASSIGNMENTS = "curves", "assignments"
_OF_POLICY = ("Assignment rate", "Pseudo-label rate", "Hidden share", "Policy weights")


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


def run_charts(events: list[Event]) -> list[Chart]:
    """Those for which there is something to draw."""
    start, steps = start_of(events), training_steps(events)
    if not (start and steps):
        return []
    latest = steps[-1]
    logged = {key for step in steps for key in step.values}
    rows = "On all rows, out of fold" if start.out_of_fold else "On validation rows"
    charts = [
        Chart(c.title, _curves(c, steps, start), c.reading.format(rows=rows))
        for c in CHARTS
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


def _snapshot(x: np.ndarray, y: np.ndarray, scores: np.ndarray, labeled: np.ndarray) -> go.Figure:
    figure, known = new_figure(""), labeled == 1
    for name, rows, marker in (
        (
            "Unlabeled",
            ~known,
            {"color": scores[~known], "colorscale": SCORES, "cmin": 0, "cmax": 1, "size": 5},
        ),
        ("Known positive", known, {"color": POSITIVE, "symbol": "diamond", "size": 7, "line": {"width": 1}}),
    ):
        figure.add_scatter(x=x[rows], y=y[rows], name=name, mode="markers", marker=marker, hoverinfo="skip")
    return figure.update_xaxes(visible=False).update_yaxes(visible=False)


def _curves(chart: _Chart, steps: list[Stepped], start: Started) -> go.Figure:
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
        top = min(
            1.0, max(np.nanmax(np.array(trace.y, float)) for trace in figure.data) + chart.least_span / 2
        )
        figure.layout.yaxis.autorangeoptions.include = [top - chart.least_span, top]

    full_height = {"yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    best = steps[-1].best
    mark = {"type": "line", "x0": best, "x1": best, "line": {"color": NEUTRAL, "width": 1}, **full_height}
    shapes = [] if start.keeps_last else [mark]
    if warm := [step.step for step in steps if step.warming_up]:
        shade = {"fillcolor": NEUTRAL, "opacity": 0.15, "line": {"width": 0}}
        shapes.append({"type": "rect", "x0": 0, "x1": warm[-1], **shade, **full_height})
    hover = ".1%" if chart.is_share else ".3f"
    figure.update_layout(
        shapes=shapes,
        hovermode="x unified",
        legend={"itemsizing": "trace"},
        xaxis={"dtick": 1 if steps[-1].step < 8 else None},  # or Plotly marks half steps
        yaxis={"tickformat": ".2~%" if chart.is_share else "", "hoverformat": hover},
    )
    return figure


def _histogram(counts: list[int]) -> go.Figure:
    centres = (np.arange(len(counts)) + 0.5) / len(counts)
    figure = new_figure("Weight: 0 is negative, 1 is positive", "Rows")
    marker = {"color": centres, "colorscale": SCORES, "cmin": 0, "cmax": 1}
    figure.add_bar(x=centres, y=counts, marker=marker, hovertemplate="%{y} rows<extra></extra>")
    figure.update_layout(showlegend=False, bargap=0.08)
    return figure
