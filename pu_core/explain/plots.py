"""Pictures of what a model learned: maps, boundaries, graphs and the columns that matter."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.colors import qualitative

from pu_core.charts import (
    ESTIMATE,
    LOYAL_COLOUR,
    NEGATIVE,
    NEUTRAL,
    ON_SCORES,
    POSITIVE,
    SCORES,
    TRUTH,
    UNLABELED,
    figure_without_axes,
    literal,
    new_figure,
    with_names,
)
from pu_core.data import verdicts as said
from pu_core.data.subsample import at_most
from pu_core.explain.boundary import Boundary
from pu_core.files import Json

# A column of `Points.coloured` by which they can be coloured, and what users call it.
COLOURINGS = {
    "group": "Likely group",
    "labeled": "Label",
    "negative": "Reliable negatives",
    "score": "Score",
    "verdict": "Verdict",
    "policy": "Policy weight",
    "truth": "True class",
}
CLASSES = {
    "group": (("Uninterested", NEGATIVE), ("Loyal", LOYAL_COLOUR), ("Target", POSITIVE)),
    "negative": (("Other rows", UNLABELED), ("Reliable negative", NEGATIVE)),
    "labeled": (("Unlabeled", UNLABELED), ("Known positive", POSITIVE)),
    "verdict": (
        ("Not reviewed", UNLABELED),
        ("Known positive", POSITIVE),
        ("Unsure", ESTIMATE),
        ("Judged negative", NEGATIVE),
        ("Judged positive", TRUTH),
    ),
    "truth": (("Truly negative", NEGATIVE), ("Truly positive", POSITIVE)),
}
_MOST_BARS = 40
_DOTS_IF_SMALL = 1000  # more would hide each other, and take seconds to draw in six panels
_VALUE_COLOURS = qualitative.Safe[:9]
_FAINT = "rgba(139, 147, 161, 0.3)"
# Colours here only tell territories apart, so they avoid orange and blue.
_TERRITORIES = [
    colour for place, colour in enumerate(qualitative.Dark24) if place not in (0, 5, 8, 10, 12, 19)
]


def verdict_classes(labeled: pd.Series, verdicts: pd.Series) -> pd.Series:
    """Each point's place among `CLASSES["verdict"]`."""
    places = verdicts.reindex(labeled.index).map({said.UNSURE: 2, said.NEGATIVE: 3, said.POSITIVE: 4})
    return places.fillna(0).astype(int).mask(labeled, 1)


def embedding_figure(
    coordinates: np.ndarray, points: pd.DataFrame, names: pd.Series, colouring: str | pd.Series
) -> go.Figure:
    """A scatter of the points. Each carries its index in `points` first in its customdata, for the lasso.

    `colouring` is one of `COLOURINGS`, or a typed column of the user's.
    """
    coloured = _layers(points, colouring) if isinstance(colouring, str) else _column_layers(colouring)
    figure = new_figure("", height=500)
    details = np.column_stack([points.index, names.map(literal), points["score"].round(3)])
    hover = "%{customdata[1]}<br>score %{customdata[2]}<extra></extra>"
    for rows, style in coloured:
        x, y = coordinates[rows].T
        figure.add_scatter(x=x, y=y, customdata=details[rows], hovertemplate=hover, mode="markers", **style)
    bare = {"showticklabels": False, "showgrid": False, "zeroline": False}
    return figure.update_layout(dragmode="lasso", xaxis=bare, yaxis=bare, showlegend=len(coloured) > 1)


def panel_figure(coordinates: np.ndarray, scores: pd.Series, lit: pd.Index) -> go.Figure:
    """A small map, to stand beside others. If any rows are `lit`, the rest fade."""
    drawn = at_most(_DOTS_IF_SMALL, len(scores), 0)  # the same rows in every panel
    coordinates, scores = coordinates[drawn], scores.iloc[drawn]
    figure = figure_without_axes(260).add_scatter(
        x=coordinates[:, 0].astype(np.float32),
        y=coordinates[:, 1].astype(np.float32),
        customdata=[[row] for row in scores.index.tolist()],
        mode="markers",
        marker={"color": scores.to_numpy(np.float32), "size": 4, **ON_SCORES},
        selectedpoints=np.flatnonzero(scores.index.isin(lit)).tolist() if len(lit) else None,
        unselected={"marker": {"opacity": 0.06}},
        hovertemplate="score %{marker.color:.2f}<extra></extra>",
    )
    return figure.update_layout(dragmode="lasso", showlegend=False, margin_t=8)


def policy_figure(coordinates: np.ndarray, weights: dict[str, np.ndarray], step_name: str) -> go.Figure:
    """The unlabeled rows that a policy takes for positive, with a slider that replays training."""

    def marker(each: np.ndarray) -> Json:
        return {"color": (each > 0.5).astype(np.int8), "colorscale": [_FAINT, POSITIVE], "cmin": 0, "cmax": 1}

    figure = figure_without_axes(420)
    _add_nodes(figure, coordinates, "", size=5, **marker(list(weights.values())[-1]))
    figure.frames = [
        go.Frame(name=name, data=[go.Scatter(marker=marker(each))], traces=[0])
        for name, each in weights.items()
    ]
    return figure.update_layout(_replay_controls(list(weights), step_name), showlegend=False, margin_t=8)


def _layers(points: pd.DataFrame, colouring: str, size: float = 6) -> list[tuple[np.ndarray, Json]]:
    values = points[colouring].to_numpy()
    if colouring in CLASSES:
        return [
            (
                values == value,
                {"name": name, "marker": {"color": colour, "size": size, "opacity": 0.9 if value else 0.5}},
            )
            for value, (name, colour) in enumerate(CLASSES[colouring])
        ]
    marker = {"color": values, "size": size, "opacity": 0.85, **ON_SCORES}
    marker["colorbar"] = _colour_bar(COLOURINGS[colouring])
    return [(np.ones(len(values), dtype=bool), {"marker": marker})]


def _column_layers(column: pd.Series) -> list[tuple[np.ndarray, Json]]:
    others: Json = {"name": "Other or blank", "marker": {"color": UNLABELED, "size": 6, "opacity": 0.4}}
    if column.dtype == "category":
        common = column[column != ""].value_counts()[lambda counts: counts > 0].index[: len(_VALUE_COLOURS)]
        own = [
            (
                (column == value).to_numpy(),
                {"name": literal(value[:30]), "marker": {"color": colour, "size": 6}},
            )
            for value, colour in zip(common, _VALUE_COLOURS, strict=False)
        ]
        return [layer for layer in [(~column.isin(common).to_numpy(), others), *own] if layer[0].any()]
    # By rank, so that one outlier cannot take the whole scale.
    filled, marks = column.notna().to_numpy(), [0, 0.25, 0.5, 0.75, 1]
    values = column.quantile(marks, interpolation="nearest")
    ticks = values.dt.strftime("%Y-%m-%d") if column.dtype.kind == "M" else values.map("{:,.6g}".format)
    marker = {
        "color": column[filled].rank(pct=True),
        "size": 6,
        "colorscale": "Viridis",
        "cmin": 0,
        "cmax": 1,
    }
    marker["colorbar"] = _colour_bar(literal(column.name)) | {"tickvals": marks, "ticktext": ticks.tolist()}
    both = [(~filled, others | {"name": "Blank"}), (filled, {"marker": marker, "showlegend": False})]
    return [layer for layer in both if layer[0].any()]


def _colour_bar(title: str) -> Json:
    return {"title": {"text": title, "side": "right"}, "thickness": 12, "outlinewidth": 0}


def boundary_figure(
    boundary: Boundary, points: pd.DataFrame, colouring: str, step_name: str | None
) -> go.Figure:
    """The last surface under the points, with a slider and a button that replay the others.

    Without `step_name` it is small and bare, to stand beside others.
    """
    figure = new_figure(boundary.across.name, boundary.up.name, height=600 if step_name else 280)
    names, grid = list(boundary.surfaces), {"x": boundary.across.grid, "y": boundary.up.grid}
    surfaces = [surface.astype(np.float32) for surface in boundary.surfaces.values()]
    figure.add_heatmap(
        **grid,
        z=surfaces[-1],
        zmin=0,
        zmax=1,
        zsmooth="best",
        hoverongaps=False,
        colorscale=SCORES,
        opacity=0.4,
        colorbar=_colour_bar("Score"),
        showscale=bool(step_name),
        hovertemplate="score %{z:.2f}<extra></extra>",
    )
    figure.add_contour(
        **grid,
        z=surfaces[-1],
        contours={"start": boundary.threshold, "end": boundary.threshold, "size": 1, "coloring": "none"},
        line={"color": "#1F2937", "width": 2.5},
        name="Boundary",
        hoverinfo="skip",
    )
    for rows, style in _layers(points, colouring, size=5 if step_name else 3):
        x, y = boundary.points[rows][at_most(len(rows) if step_name else _DOTS_IF_SMALL, rows.sum(), 0)].T
        figure.add_scatter(x=x, y=y, mode="markers", hoverinfo="skip", **style)

    for name, axis in (("xaxis", boundary.across), ("yaxis", boundary.up)):
        figure.layout[name].update(range=axis.grid[[0, -1]], showgrid=False, zeroline=False)
        if axis.ticks:
            texts = [literal(text or "(missing)") for text in axis.ticks.values()]
            figure.layout[name].update(tickvals=list(axis.ticks), ticktext=texts)
    if not step_name:
        return figure.update_layout(showlegend=False, margin_t=8)
    figure.frames = [
        go.Frame(name=name, data=[go.Heatmap(z=surface), go.Contour(z=surface)], traces=[0, 1])
        for name, surface in zip(names, surfaces, strict=True)
    ]
    return figure.update_layout(_replay_controls(names, step_name))


def _replay_controls(names: list[str], step_name: str) -> Json:
    def animation(frames: list[str], milliseconds: int) -> Json:
        timing = {"mode": "immediate", "frame": {"duration": milliseconds}, "transition": {"duration": 0}}
        return {"method": "animate", "args": [frames, timing]}

    slider = {
        "active": len(names) - 1,
        "steps": [{"label": name, **animation([name], 0)} for name in names],
        "currentvalue": {"prefix": f"{step_name.capitalize()}: "},
        "x": 0.12,
        "len": 0.88,
        "pad": {"t": 40},
        "bordercolor": NEUTRAL,
        "tickcolor": NEUTRAL,
    }
    button = {
        "type": "buttons",
        "buttons": [{"label": "▶ Replay", **animation(names, 450)}],
        "showactive": False,
        "x": 0,
        "y": 0,
        "xanchor": "left",
        "yanchor": "top",
        "pad": {"t": 62},
        "bordercolor": NEUTRAL,
    }
    return {"sliders": [slider], "updatemenus": [button]}


def territories_figure(coordinates: np.ndarray, drawing: dict[str, np.ndarray]) -> go.Figure:
    def marker(owners: np.ndarray) -> Json:
        colours = np.where(owners < 0, _FAINT, np.array(_TERRITORIES)[owners % len(_TERRITORIES)])
        return {"color": colours.tolist(), "size": np.where(owners < 0, 4, 8).tolist()}

    figure, names = _with_edges(coordinates, drawing["edges"]), list(map(str, drawing["rounds"]))
    _add_nodes(figure, coordinates, "", line_width=0, **marker(drawing["owners"][-1]))
    figure.frames = [
        go.Frame(name=name, data=[go.Scatter(marker=marker(owners))], traces=[1])
        for name, owners in zip(names, drawing["owners"], strict=True)
    ]
    return figure.update_layout(_replay_controls(names, "round"), showlegend=False)


def selection_figure(
    coordinates: np.ndarray, drawing: dict[str, np.ndarray], nodes: pd.DataFrame
) -> go.Figure:
    """Known positives, with any positive territories and reliable negatives, or else the scores."""
    figure = _with_edges(coordinates, drawing["edges"])
    if "negative" in nodes:
        _add_nodes(figure, coordinates, "Other nodes", color=_FAINT, size=5)
        if "positive" in drawing:
            territory = coordinates[drawing["positive"]]
            _add_nodes(figure, territory, "Positive territory", color=POSITIVE, size=8, opacity=0.4)
        _add_nodes(figure, coordinates[nodes["negative"]], "Reliable negative", color=NEGATIVE, size=8)
    else:
        _add_nodes(figure, coordinates, "Score: blue is low", color=nodes["score"], size=7, **ON_SCORES)
    known = coordinates[nodes["labeled"]]
    _add_nodes(figure, known, "Known positive", color=POSITIVE, symbol="diamond", size=9, line_width=1)
    return figure


def _with_edges(coordinates: np.ndarray, edges: np.ndarray) -> go.Figure:
    figure = figure_without_axes(560)
    x, y = (
        np.column_stack([*axis[edges], np.full(edges.shape[1], np.nan)]).ravel() for axis in coordinates.T
    )
    line = {"color": _FAINT, "width": 0.6}
    return figure.add_scatter(x=x, y=y, mode="lines", line=line, hoverinfo="skip", showlegend=False)


def _add_nodes(figure: go.Figure, points: np.ndarray, name: str, **marker: Any) -> None:
    figure.add_scatter(
        x=points[:, 0], y=points[:, 1], name=name, mode="markers", marker=marker, hoverinfo="skip"
    )


def importance_figure(effects: pd.Series) -> go.Figure:
    shown = effects.head(_MOST_BARS)
    part = f", for the strongest {len(shown)} of {len(effects):,}" * (len(effects) > len(shown))
    return _bars(f"Mean change of the score when shuffled{part}", shown)


def effect_figure(means: pd.Series) -> go.Figure:
    if means.index.dtype.kind in "fM":
        figure = new_figure(str(means.index.name), "Mean score", height=320)
        figure.add_scatter(x=means.index, y=means.to_numpy(), mode="lines+markers", line_color=ESTIMATE)
        return figure.update_layout(showlegend=False, yaxis_rangemode="tozero", margin_t=8)
    return _bars("Mean score", means)


def _bars(title: str, values: pd.Series) -> go.Figure:
    figure = new_figure(title).add_bar(
        x=values.to_numpy(), orientation="h", marker_color=ESTIMATE, hoverinfo="x"
    )
    return with_names(figure, values.index)


def segments_figure(table: pd.DataFrame) -> go.Figure:
    recall = table["recall"]
    errors = {"array": table["high"] - recall, "arrayminus": recall - table["low"], "width": 0}
    figure = new_figure("Recall").add_scatter(
        x=recall,
        y=np.arange(len(table)),
        error_x=errors,
        mode="markers",
        marker={"color": POSITIVE, "size": 10},
        hoverinfo="x",
    )
    names = [f"{name} ({count:,})" for name, count in table["positives"].items()]
    with_names(figure, names)
    return figure.update_xaxes(tickformat=".0%", range=[-0.02, 1.02]).update_yaxes(zeroline=False)
