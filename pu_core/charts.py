"""What all charts share. Each colour has one meaning, and suits light, dark and colour-blind views."""

import base64
import html
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from pu_core.preparing.pictures import shown

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

MARK_STYLE = 'style="background: #E8740C44; color: inherit; border-radius: 3px"'
POSITIVE = "#E8740C"
NEGATIVE = "#2F80C9"
UNLABELED = "#8B93A1"
ESTIMATE = "#7C6BE8"
TRUTH = "#12A383"
LOYAL_COLOUR = "#A0349C"
POLICY = "#CC6699"
NEUTRAL = "#8B93A1"

SCORES = [[0.0, NEGATIVE], [0.5, "#D9D6D0"], [1.0, POSITIVE]]
ON_SCORES = {"colorscale": SCORES, "cmin": 0, "cmax": 1}  # for markers whose colours are scores


class Chart(NamedTuple):
    title: str
    figure: "Figure | None"  # None if there is nothing to draw
    reading: str


def data_address(picture: bytes) -> str:
    """A stored picture, for an image's `src`."""
    kind = "png" if picture.startswith(b"\x89PNG") else "jpeg"
    return f"data:image/{kind};base64,{base64.b64encode(shown(picture)).decode()}"


def literal(text: object) -> str:
    """Plotly reads tags in chart text, and %{...} in templates; a user's text must stay as it is."""
    return html.escape(str(text), quote=False).replace("%", "&#37;").replace("$", "&#36;")


def new_figure(x_title: str, y_title: str = "", height: int = 250) -> "Figure":
    from plotly.graph_objects import Figure  # a subject's plots stand beside its logic, which commands load

    return Figure(
        layout={
            "height": height,
            "margin": {"l": 8, "r": 8, "t": 30, "b": 8},
            "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "itemsizing": "constant"},
            "showlegend": True,
            "xaxis": {"title": {"text": literal(x_title), "standoff": 6}},
            "yaxis": {"title": {"text": literal(y_title)}} if y_title else {},
        }
    )


def figure_without_axes(height: int = 250) -> "Figure":
    return new_figure("", height=height).update_xaxes(visible=False).update_yaxes(visible=False)


def waiting_figure(words: str) -> "Figure":
    return figure_without_axes().add_annotation(text=words, showarrow=False, font_color=NEUTRAL)


def with_chance(figure: "Figure", name: str = "Chance", x: float = 1, y: float = 1) -> "Figure":
    """Add the line from the origin that picking at random would follow."""
    line = {"color": NEUTRAL, "dash": "dot"}
    return figure.add_scatter(x=[0, x], y=[0, y], name=name, mode="lines", line=line)


def with_names(figure: "Figure", names: Iterable[object]) -> "Figure":
    """Bars stand at numbers, so that no name is taken for a number or a date."""
    texts = [
        literal(text if len(text := str(name) or "(blank)") <= 60 else f"{text[:59]}…") for name in names
    ]
    axis = {
        "tickvals": list(range(len(texts))),
        "ticktext": texts,
        "autorange": "reversed",
        "automargin": True,
    }
    return figure.update_layout(yaxis=axis, showlegend=False, height=90 + 26 * len(texts), margin_t=8)


def interval_figure(title: str, rows: list[tuple[str, str, float, tuple[float, float]]]) -> "Figure":
    """Each row has a name, a colour, a value and its interval."""
    chart = new_figure(title, height=90 + 30 * len(rows))
    for name, colour, value, ends in reversed(rows):
        chart.add_scatter(x=ends, y=[literal(name)] * 2, mode="lines", line_color=colour, hoverinfo="x")
        chart.add_scatter(x=[value], y=[literal(name)], marker={"color": colour, "size": 11}, hoverinfo="x")
    return chart.update_layout(showlegend=False, margin_t=8, yaxis_type="category")
