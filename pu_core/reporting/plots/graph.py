"""A graph on a plane, and the territories that grew on it."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.colors import qualitative

from pu_core.records import Json
from pu_core.reporting.plots.maps import replay_controls
from pu_core.reporting.plots.style import NEGATIVE, POSITIVE, SCORES, new_figure

_FAINT = "rgba(139, 147, 161, 0.3)"
# Colours here only tell territories apart, so they avoid orange and blue.
_TERRITORIES = [
    colour for place, colour in enumerate(qualitative.Dark24) if place not in (0, 5, 8, 10, 12, 19)
]


def _with_edges(coordinates: np.ndarray, edges: np.ndarray, height: int) -> go.Figure:
    figure = new_figure("", height=height).update_xaxes(visible=False).update_yaxes(visible=False)
    x, y = (
        np.column_stack([*axis[edges], np.full(edges.shape[1], np.nan)]).ravel() for axis in coordinates.T
    )
    line = {"color": _FAINT, "width": 0.6}
    return figure.add_scatter(x=x, y=y, mode="lines", line=line, hoverinfo="skip", showlegend=False)


def _add_nodes(figure: go.Figure, points: np.ndarray, name: str, **marker: Any) -> None:
    figure.add_scatter(
        x=points[:, 0], y=points[:, 1], name=name, mode="markers", marker=marker, hoverinfo="skip"
    )


def territories_figure(coordinates: np.ndarray, drawing: dict[str, np.ndarray]) -> go.Figure:
    def marker(owners: np.ndarray) -> Json:
        colours = np.where(owners < 0, _FAINT, np.array(_TERRITORIES)[owners % len(_TERRITORIES)])
        return {"color": colours.tolist(), "size": np.where(owners < 0, 4, 8).tolist()}

    figure, names = _with_edges(coordinates, drawing["edges"], 560), list(map(str, drawing["rounds"]))
    _add_nodes(figure, coordinates, "", line_width=0, **marker(drawing["owners"][-1]))
    figure.frames = [
        go.Frame(name=name, data=[go.Scatter(marker=marker(owners))], traces=[1])
        for name, owners in zip(names, drawing["owners"], strict=True)
    ]
    return figure.update_layout(replay_controls(names, "round"), showlegend=False)


def selection_figure(
    coordinates: np.ndarray, drawing: dict[str, np.ndarray], nodes: pd.DataFrame
) -> go.Figure:
    """Known positives, with any positive territories and reliable negatives, or else the scores."""
    figure = _with_edges(coordinates, drawing["edges"], 560)
    if "negative" in nodes:
        _add_nodes(figure, coordinates, "Other nodes", color=_FAINT, size=5)
        if "positive" in drawing:
            _add_nodes(
                figure,
                coordinates[drawing["positive"]],
                "Positive territory",
                color=POSITIVE,
                size=8,
                opacity=0.4,
            )
        _add_nodes(figure, coordinates[nodes["negative"]], "Reliable negative", color=NEGATIVE, size=8)
    else:
        _add_nodes(
            figure,
            coordinates,
            "Score: blue is low",
            color=nodes["score"],
            colorscale=SCORES,
            cmin=0,
            cmax=1,
            size=7,
        )
    _add_nodes(
        figure,
        coordinates[nodes["labeled"]],
        "Known positive",
        color=POSITIVE,
        symbol="diamond",
        size=9,
        line_width=1,
    )
    return figure
