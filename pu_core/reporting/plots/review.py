"""A review's finds against the rows that it has checked."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from pu_core.data.verdicts import AUDIT
from pu_core.reporting.plots.style import ESTIMATE, NEUTRAL, POSITIVE, new_figure
from pu_core.review.progress import ReviewProgress


def finds_figure(finds: pd.DataFrame, progress: ReviewProgress, noun: str) -> go.Figure:
    """`finds` is as `finds_by_turn` gives it."""
    figure = new_figure(f"{noun.capitalize()}s reviewed", "Positives found", height=280)
    turns, found = np.append(0, finds.index), np.append(0, finds["found"])
    hidden = progress.found + progress.remaining.value
    by_chance = hidden * turns[-1] / max(progress.reviewed + progress.unreviewed, 1)
    figure.add_scatter(x=turns, y=found, name="Queue", mode="lines", line={"color": POSITIVE, "width": 3})
    if (is_audit := np.append(False, finds["picked"] == AUDIT)).any():
        during = np.where(is_audit | np.append(is_audit[1:], False), found, np.nan)
        figure.add_scatter(
            x=turns, y=during, name="Audit", mode="lines", line={"color": ESTIMATE, "width": 3}
        )
    figure.add_scatter(
        x=[0, turns[-1]],
        y=[0, by_chance],
        name="At random",
        mode="lines",
        line={"color": NEUTRAL, "dash": "dot"},
    )
    return figure.update_yaxes(range=[0, 1.15 * max(found[-1], by_chance, 1)])  # room for the legend
