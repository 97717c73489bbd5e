"""All that a reviewer is shown of one row, as plain HTML for the pages and the report alike."""

import base64
import itertools
from dataclasses import dataclass, replace
from html import escape
from typing import Self

import numpy as np
import pandas as pd

from pu_core.charts import ESTIMATE, MARK_STYLE, NEUTRAL, POSITIVE, data_address
from pu_core.errors import counted
from pu_core.explain.reasons.explainers import Exhibit
from pu_core.explain.reasons.words import split_at
from pu_core.io.file_sets import FILE
from pu_core.preparing.pictures import PICTURE
from pu_core.review.answers import readable_cells
from pu_core.review.queue import Queue
from pu_core.runs.results import Results

_NEAREST = 3
_REASONS = 3
_LONG_TEXT = 80  # characters
_WIDE_TABLE = 60  # columns; most cells of a wider one tend to be zero


@dataclass(frozen=True, eq=False)
class RowCard:
    name: str
    picture: bytes | None
    texts: dict[str, str]  # free text, and other long cells
    fields: pd.DataFrame  # a line for each column of the table: the row's cell, and then its look-alikes'
    hints: list[str]  # the model's reasons
    exhibit: Exhibit

    def html(self, remark: str = "") -> str:
        return STYLE + card_html(self, remark)

    @classmethod
    def blind(cls, results: Results, row: int) -> Self:
        """For an audit, in which nothing that the model thinks may sway the verdict."""
        return cls._of(results, [row], [], Exhibit())

    @classmethod
    def explained(cls, results: Results, row: int) -> Self:
        """The row with its reasons, and without its other cells."""
        card = cls._of(results, [row], reasons_for(results, [row])[row], results.explainer.exhibit(row))
        return replace(card, fields=pd.DataFrame())

    @classmethod
    def hinted(cls, results: Results, queue: Queue, row: int, hints: list[str]) -> Self:
        labels, graph = queue.labels, queue.pool.graph
        nearest = (
            [] if results.spec.data.is_images else queue.pool.nearest(row, labels.labeled, _NEAREST).tolist()
        )
        if graph is not None and (found := int(labels.reviews.positive[graph[[row]].nonzero()[1]].sum())):
            hints = [*hints, f"linked to {counted(found, 'row')} that you found positive"]
        return cls._of(results, [row, *nearest], hints, results.explainer.exhibit(row))

    @classmethod
    def _of(cls, results: Results, rows: list[int], hints: list[str], exhibit: Exhibit) -> Self:
        names = results.identity.names.iloc[results.positions[rows]].astype(str).tolist()
        heading = results.identity.names.name
        title = str(names[0]) if heading == FILE else f"{heading} {names[0]}"
        cells = readable_cells(results, np.array(rows))
        if results.spec.data.is_images:
            return cls(title, cells[PICTURE].iloc[0], {}, pd.DataFrame(), hints, exhibit)
        fields = cells.T.astype("str").fillna("").set_axis(names, axis=1)
        own_cells = fields.iloc[:, 0]
        texts = own_cells[(own_cells.str.len() > _LONG_TEXT) | own_cells.index.isin(exhibit.words)].to_dict()
        if len(fields) > _WIDE_TABLE:
            fields = fields[~own_cells.isin(["", "0", "0.0"])]
        return cls(
            title, None, texts, fields if len(rows) > 1 else fields.drop(index=list(texts)), hints, exhibit
        )


def reasons_for(results: Results, rows: list[int]) -> dict[int, list[str]]:
    """By the run's model. Many rows cost little more than one. An image's exhibit says it all."""
    if not rows or (results.spec.data.is_images and not results.spec.data.edges):
        return {row: [] for row in rows}
    return dict(zip(rows, results.explainer.sentences(pd.Index(rows), _REASONS), strict=True))


_CUT_AT = 160  # characters of a cell in the table
STYLE = """<style>
.row-card h3 { margin: 0; padding: 0; font-size: 1.25rem; overflow-wrap: anywhere; }
.row-card header { display: flex; justify-content: space-between; align-items: baseline; gap: 1rem; }
.row-card small, .row-card th, .row-card td + td { opacity: 0.7; font-weight: normal; }
.row-card p, .row-card ul { margin: 0.5rem 0; }
.row-card p { white-space: pre-wrap; overflow-wrap: anywhere; }
.row-card table { width: 100%; margin-top: 0.5rem; border-collapse: collapse; table-layout: fixed;
  font-size: 0.9rem; }
.row-card th, .row-card td { padding: 0.2rem 0.6rem 0.2rem 0; text-align: left; vertical-align: top;
  overflow-wrap: anywhere; border-top: 1px solid #8B93A133; }
.row-card thead th { border-top: none; }
.row-card td:first-of-type { font-weight: 600; }
.row-card .pictures { display: flex; flex-wrap: wrap; gap: 0.6rem 1.2rem; margin-top: 0.6rem; }
.row-card figure { display: inline-block; width: 104px; margin: 0.3rem 0.6rem 0 0; vertical-align: top;
  overflow-wrap: anywhere; line-height: 1.1; }
.row-card figure img { width: 100%; max-height: 300px; object-fit: contain; }
.row-card figure small { font-size: 0.7rem; }
.row-card .own figure { width: 240px; }
.row-card .paths { max-width: 100%; }
</style>"""


def card_html(card: RowCard, remark: str = "") -> str:
    """It needs `STYLE`."""
    exhibit = card.exhibit
    parts = [f"<header><h3>{escape(card.name)}</h3><small>{escape(remark)}</small></header>"]
    if card.hints:
        parts.append(f"<ul>{''.join(f'<li>{escape(hint)}</li>' for hint in card.hints)}</ul>")
    parts += [
        f"<p><small>{escape(name)}</small><br>{_highlighted(text, exhibit.words.get(name, []))}</p>"
        for name, text in card.texts.items()
    ]
    if exhibit.paths:
        drawing = base64.b64encode(paths_svg(exhibit.paths).encode()).decode()
        parts.append(
            "<p><small>The shortest paths to known positives, which are orange</small><br>"
            f'<img class="paths" alt="Paths" src="data:image/svg+xml;base64,{drawing}"></p>'
        )
    if card.picture:
        parts.append(_pictures(card.picture, exhibit.heat_map, exhibit.look_alikes))
    elif len(card.fields):
        parts.append(_table(card.fields))
    return f'<div class="row-card">{"".join(parts)}</div>'


def _highlighted(text: str, words: list[str]) -> str:
    pieces = split_at(text, words)
    return "".join(
        f"<mark {MARK_STYLE}>{escape(piece)}</mark>" if marked else escape(piece) for piece, marked in pieces
    )


def _pictures(own: bytes, heat_map: bytes | None, look_alikes: dict[str, bytes]) -> str:
    def figure(picture: bytes, caption: str = "") -> str:
        return f'<figure><img src="{data_address(picture)}"><small>{escape(caption[-40:])}</small></figure>'

    def group(title: str, figures: str, kind: str = "own") -> str:
        return f'<div class="{kind}"><small>{title}</small><br>{figures}</div>'

    groups = [group("This image", figure(own))]
    if heat_map:
        groups.append(group("What raises its score", figure(heat_map)))
    if others := "".join(figure(picture, name) for name, picture in look_alikes.items()):
        groups.append(group("The nearest known positives", others, "others"))
    return f'<div class="pictures">{"".join(groups)}</div>'


def _table(fields: pd.DataFrame) -> str:
    def cell(text: str) -> str:
        return f"<td>{escape(text if len(text) <= _CUT_AT else text[:_CUT_AT] + '…')}</td>"

    head = ""
    if others := "".join(f"<th>{escape(name)}</th>" for name in fields.columns[1:]):
        above = f'<th colspan="{fields.shape[1] - 1}">The nearest known positives</th>'
        head = f"<thead><tr><th></th><th></th>{above}</tr><tr><th></th><th>This row</th>{others}</tr></thead>"
    lines = (
        f"<tr><th>{escape(name)}</th>{''.join(map(cell, cells))}</tr>"
        for name, cells in zip(fields.index, fields.to_numpy().tolist(), strict=True)
    )
    return f"<table>{head}<tbody>{''.join(lines)}</tbody></table>"


_STEP, _LINE, _MARGIN = 150, 44, 60  # pixels
_LETTERS = 16

Node = tuple[str, bool]  # its name, and whether it is positive


def paths_svg(paths: list[list[Node]]) -> str:
    """The paths share their first node, and form a tree that grows to the right."""
    paths = sorted(paths)
    leaves = [
        path for path in paths if not any(other != path and other[: len(path)] == path for other in paths)
    ]
    lines: dict[Node, list[int]] = {}
    for line, path in enumerate(leaves):
        for node in path:
            lines.setdefault(node, []).append(line)
    spots = {
        node: (_MARGIN + _STEP * depth, 14 + _LINE * sum(lines[node]) / len(lines[node]))
        for path in leaves
        for depth, node in enumerate(path)
    }
    links = {(spots[first], spots[second]) for path in leaves for first, second in itertools.pairwise(path)}
    shapes = [
        f'<path d="M{x} {y}L{to_x} {to_y}" stroke="{NEUTRAL}"/>' for (x, y), (to_x, to_y) in sorted(links)
    ]
    for (name, is_positive), (x, y) in spots.items():
        colour = ESTIMATE if x == _MARGIN else POSITIVE if is_positive else NEUTRAL
        label = name if len(name) <= _LETTERS else f"…{name[1 - _LETTERS :]}"
        shapes.append(f'<circle cx="{x}" cy="{y}" r="7" fill="{colour}"/>')
        shapes.append(f'<text x="{x}" y="{y + 21}" fill="{NEUTRAL}">{escape(label)}</text>')
    width, height = 2 * _MARGIN + _STEP * (max(map(len, paths)) - 1), _LINE * len(leaves)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-size="12" '
        f'font-family="sans-serif" text-anchor="middle">{"".join(shapes)}</svg>'
    )
