"""One meaning for each colour, in hues that suit light, dark and colour-blind views."""

import html

import plotly.graph_objects as go

POSITIVE = "#E8740C"
NEGATIVE = "#2F80C9"
UNLABELED = "#8B93A1"
ESTIMATE = "#7C6BE8"
TRUTH = "#12A383"
LOYAL_COLOUR = "#A0349C"
POLICY = "#CC6699"
NEUTRAL = "#8B93A1"

SCORES = [[0.0, NEGATIVE], [0.5, "#D9D6D0"], [1.0, POSITIVE]]


def literal(text: object) -> str:
    """Plotly reads tags in chart text, and %{...} in templates; a user's text must stay as it is."""
    return html.escape(str(text), quote=False).replace("%", "&#37;").replace("$", "&#36;")


def new_figure(x_title: str, y_title: str = "", height: int = 250) -> go.Figure:
    return go.Figure(
        layout={
            "height": height,
            "margin": {"l": 8, "r": 8, "t": 30, "b": 8},
            "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "itemsizing": "constant"},
            "showlegend": True,
            "xaxis": {"title": {"text": literal(x_title), "standoff": 6}},
            "yaxis": {"title": {"text": literal(y_title)}} if y_title else {},
        }
    )
