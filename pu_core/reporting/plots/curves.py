"""A run's curves, from its events."""

from dataclasses import dataclass

import numpy as np
import plotly.graph_objects as go

from pu_core.reporting.plots.style import (
    ESTIMATE,
    LOYAL_COLOUR,
    NEGATIVE,
    NEUTRAL,
    POLICY,
    POSITIVE,
    SCORES,
    TRUTH,
    new_figure,
)
from pu_core.workspace.events import Event, Started, Stepped, start_of, training_steps


@dataclass(frozen=True)
class Line:
    key: str
    label: str
    colour: str
    dash: str = "solid"


@dataclass(frozen=True)
class Chart:
    """Drawn for any run that logs one of its lines."""

    title: str
    reading: str
    lines: tuple[Line, ...]
    is_share: bool = False
    marks_prior: bool = False
    least_span: float = 0.0  # of the axis, so that noise does not look like a trend


CHARTS = (
    Chart(
        "The three risks",
        "The loss on each kind of person, on training rows. Below zero, the model is memorising.",
        (
            Line("target_risk", "Targets", POSITIVE),
            Line("loyal_risk", "Loyal", LOYAL_COLOUR),
            Line("uninterested_risk", "Uninterested", NEGATIVE),
        ),
    ),
    Chart(
        "Coverage and potential",
        "The share of nodes that particles own, and how firmly. The competition ends when they level off.",
        (Line("coverage", "Coverage", POLICY), Line("potential", "Potential", NEUTRAL, "dash")),
        is_share=True,
    ),
    Chart(
        "Ranking quality (AUC)",
        "Higher is better; 0.5 is luck. {rows}; the estimate rests on the prior.",
        (Line("auc", "Estimated", ESTIMATE), Line("true_auc", "True", TRUTH, "dot")),
        least_span=0.05,
    ),
    Chart(
        "Accuracy",
        "The share of right answers. {rows}; the estimate rests on the prior.",
        (Line("accuracy", "Estimated", ESTIMATE), Line("true_accuracy", "True", TRUTH, "dot")),
        least_span=0.05,
        is_share=True,
    ),
    Chart(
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
    Chart(
        "Contrastive loss",
        "It falls as the network learns to tell which views belong together. On training rows.",
        (Line("contrastive_loss", "Loss", NEUTRAL),),
    ),
    Chart(
        "Hidden share",
        "The method's own estimate of the share of positives among unlabeled rows, beside the prior's.",
        (Line("hidden_share", "Set aside", POLICY),),
        is_share=True,
        marks_prior=True,
    ),
    Chart(
        "Pseudo-label rate",
        "Unlabeled validation rows on the positive side of the embedding, beside what the prior implies.",
        (Line("pseudo_label_rate", "Called positive", POLICY),),
        is_share=True,
        marks_prior=True,
    ),
    Chart(
        "Assignment rate",
        "Unlabeled validation rows that the policy calls positive, beside what the prior implies.",
        (
            Line("assignment_rate", "Assigned", POLICY),
            Line("correct_assignment_rate", "Correctly assigned", TRUTH, "dot"),
        ),
        is_share=True,
        marks_prior=True,
    ),
    Chart(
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


def run_charts(events: list[Event]) -> list[tuple[str, str, go.Figure]]:
    """The title, reading and figure of each chart for which there is something to draw."""
    start, steps = start_of(events), training_steps(events)
    if not (start and steps):
        return []
    latest = steps[-1]
    logged = {key for step in steps for key in step.values}
    rows = "On all rows, out of fold" if start.out_of_fold else "On validation rows"
    charts = [
        (c.title, c.reading.format(rows=rows), _curves(c, steps, start))
        for c in CHARTS
        if logged & {line.key for line in c.lines}
    ]
    if latest.weights:
        reading = (
            "How positive the policy now finds each unlabeled validation row; two humps mean that it is "
            f"sure. {latest.values['assignments_changed']:.1%} changed side at its last update."
        )
        charts.append(("Policy weights", reading, _histogram(latest.weights)))
    if latest.embedding:
        reading = "Validation rows as the network now sees them, by PCA. Two groups should draw apart."
        charts.append(("Embedding", reading, _snapshot(*np.array(latest.embedding))))
    return charts


def waiting_figure() -> go.Figure:
    figure = new_figure("").update_xaxes(visible=False).update_yaxes(visible=False)
    return figure.add_annotation(text="The curves will appear here", showarrow=False, font_color=NEUTRAL)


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


def _curves(chart: Chart, steps: list[Stepped], start: Started) -> go.Figure:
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
