"""All that a reviewer is shown of one row, as plain HTML for the pages and the report alike."""

import base64
from dataclasses import dataclass, replace
from html import escape
from typing import Self

import numpy as np
import pandas as pd

from pu_core.charts import MARK_STYLE, data_address
from pu_core.errors import counted
from pu_core.explain.reasons.explainers import Exhibit
from pu_core.explain.reasons.links import paths_svg
from pu_core.explain.reasons.words import split_at
from pu_core.io.file_sets import FILE
from pu_core.review.answers import readable_cells
from pu_core.review.queue import Queue
from pu_core.runs.results import Results

_NEAREST = 3
_REASONS = 3
_LONG_TEXT = 80  # characters
_WIDE_TABLE = 60  # columns; most cells of a wider one tend to be zero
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


@dataclass(frozen=True, eq=False)
class RowCard:
    name: str
    picture: bytes | None
    texts: dict[str, str]  # free text, and other long cells
    fields: pd.DataFrame  # a line for each column of the table: the row's cell, and then its look-alikes'
    hints: list[str]  # the model's reasons
    exhibit: Exhibit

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
        nearest = []
        if not results.model.preprocessor.picture_columns:  # an image's exhibit has its look-alikes
            nearest = queue.pool.nearest(row, labels.labeled, _NEAREST).tolist()
        if graph is not None and (found := int(labels.reviews.positive[graph[[row]].nonzero()[1]].sum())):
            hints = [*hints, f"linked to {counted(found, 'row')} that you found positive"]
        return cls._of(results, [row, *nearest], hints, results.explainer.exhibit(row))

    @classmethod
    def _of(cls, results: Results, rows: list[int], hints: list[str], exhibit: Exhibit) -> Self:
        names = results.names(pd.Index(rows)).astype(str)
        title = str(names.iloc[0]) if names.name == FILE else f"{names.name} {names.iloc[0]}"
        cells = readable_cells(results, np.array(rows))
        if pictures := results.model.preprocessor.picture_columns:
            return cls(title, cells[pictures[0]].iloc[0], {}, pd.DataFrame(), hints, exhibit)
        fields = cells.T.astype("str").fillna("").set_axis(names.tolist(), axis=1)
        own_cells = fields.iloc[:, 0]
        texts = own_cells[(own_cells.str.len() > _LONG_TEXT) | own_cells.index.isin(exhibit.words)].to_dict()
        if len(fields) > _WIDE_TABLE:
            fields = fields[~own_cells.isin(["", "0", "0.0"])]
        return cls(
            title, None, texts, fields if len(rows) > 1 else fields.drop(index=list(texts)), hints, exhibit
        )

    def html(self, remark: str = "") -> str:
        return STYLE + card_html(self, remark)


def reasons_for(results: Results, rows: list[int]) -> dict[int, list[str]]:
    """By the run's model. Many rows cost little more than one. An image's exhibit says it all."""
    if not (rows and (results.model.preprocessor.has_columns or results.model.needs_edges)):
        return {row: [] for row in rows}
    return dict(zip(rows, results.explainer.sentences(pd.Index(rows), _REASONS), strict=True))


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
