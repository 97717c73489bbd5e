"""Estimates of the prior, and what depends on it."""

import numpy as np
import plotly.graph_objects as go

from pu_core.data.sampling import PriorEstimate
from pu_core.priors.estimate import ESTIMATORS
from pu_core.reporting.plots.style import ESTIMATE, NEUTRAL, TRUTH, new_figure


def estimators_figure(
    estimates: dict[str, PriorEstimate], chosen: str, true_prior: float | None
) -> go.Figure:
    figure = new_figure("Share of positives in the population", height=80 + 28 * len(estimates))
    for name, estimate in reversed(estimates.items()):
        title, colour = ESTIMATORS[name].title, ESTIMATE if name == chosen else NEUTRAL
        figure.add_scatter(
            x=[estimate.low, estimate.high], y=[title] * 2, mode="lines", line_color=colour, hoverinfo="x"
        )
        figure.add_scatter(x=[estimate.value], y=[title], marker={"color": colour, "size": 11}, hoverinfo="x")
    if true_prior is not None:
        figure.add_vline(
            true_prior,
            line={"color": TRUTH, "dash": "dot"},
            annotation_text="True",
            annotation_position="top",
        )
    highest = np.max([estimate.high for estimate in estimates.values()])
    axis = {
        "tickformat": ".1~%",
        "hoverformat": ".1%",
        "range": [0, min(1, 1.1 * max(highest, true_prior or 0))],
    }
    return figure.update_layout(showlegend=False, xaxis=axis)
