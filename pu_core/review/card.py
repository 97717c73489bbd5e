"""All that a reviewer is shown of one row, as plain HTML for the pages and the report alike."""

import base64
from dataclasses import dataclass, field, replace
from html import escape
from typing import Self

import numpy as np
import pandas as pd

from pu_core.charts import MARK_STYLE, data_address
from pu_core.data.columns import TEXT
from pu_core.errors import counted
from pu_core.explain.reasons.explainers import Exhibit
from pu_core.explain.reasons.links import paths_svg
from pu_core.explain.reasons.words import split_at
from pu_core.io.file_sets import FILE
from pu_core.preparing.names import match_columns
from pu_core.review.answers import readable_cells
from pu_core.review.queue import Queue
from pu_core.runs.results import Results

_NEAREST = 3
_REASONS = 3
_LONG_TEXT = 80  # characters
_WIDE_TABLE = 60  # columns; most cells of a wider one tend to be zero
_CUT_AT = 160  # characters of a cell in the table
_LONGEST_TITLE = 400
_TITLES = ["title", "article title", "document title", "subject", "headline"]
CSS = """
.row-card h3 { margin: 0; padding: 0; font-size: 1.25rem; overflow-wrap: anywhere; }
.row-card header { display: flex; justify-content: space-between; align-items: baseline; gap: 1rem; }
.row-card small, .row-card th, .row-card td + td { opacity: 0.7; font-weight: normal; }
.row-card p, .row-card ul { margin: 0.5rem 0; }
.row-card header small { flex: none; max-width: 30%; overflow-wrap: anywhere; }
.row-card p { white-space: pre-wrap; overflow-wrap: anywhere; max-width: 75ch; line-height: 1.6; }
.row-card .facts, .row-card .aside { margin-top: 0.8rem; font-size: 0.9rem; }
.row-card table { width: 100%; margin-top: 0.5rem; border-collapse: collapse; table-layout: fixed;
  font-size: 0.9rem; }
.row-card th, .row-card td { padding: 0.2rem 0.6rem 0.2rem 0; text-align: left; vertical-align: top;
  overflow-wrap: anywhere; border-top: 1px solid #8B93A133; }
.row-card thead th, .row-card thead td { border-top: none; }
@media (max-width: 640px) { .row-card tr > :nth-child(n + 3) { display: none; } }
.row-card td:first-of-type { font-weight: 600; }
.row-card .pictures { display: flex; flex-wrap: wrap; gap: 0.6rem 1.2rem; margin-top: 0.6rem; }
.row-card figure { display: inline-block; width: 104px; margin: 0.3rem 0.6rem 0 0; vertical-align: top;
  overflow-wrap: anywhere; line-height: 1.1; }
.row-card figure img { width: 100%; max-height: 300px; object-fit: contain; }
.row-card figure small { font-size: 0.7rem; }
.row-card .own figure { width: 240px; }
.row-card .paths { max-width: 100%; }
"""
STYLE = f"<style>{CSS}</style>"
Cells = dict[str, str]


@dataclass(frozen=True, eq=False)
class RowCard:
    name: str
    picture: bytes | None = None
    title: str = ""  # the column of `texts` that heads it
    texts: Cells = field(default_factory=dict)  # free text, and other long cells
    fields: Cells = field(default_factory=dict)  # the other cells
    is_text: bool = False  # whether it is to be read, and not to be compared cell by cell
    look_alikes: list["RowCard"] = field(default_factory=list)  # among the known positives
    hints: list[str] = field(default_factory=list)  # the model's reasons
    exhibit: Exhibit = field(default_factory=Exhibit)

    @classmethod
    def blind(cls, results: Results, rows: list[int]) -> dict[int, Self]:
        """With nothing that the model thinks, which must not sway an audit."""
        names, cells = results.names(pd.Index(rows)).astype(str), readable_cells(results, np.array(rows))
        titles = [name if names.name == FILE else f"{names.name} {name}" for name in names]
        if pictures := results.model.preprocessor.picture_columns:
            return dict(zip(rows, map(cls, titles, cells[pictures[0]]), strict=True))
        free = [name for name, kind in results.spec.data.features.items() if kind == TEXT and name in cells]
        headings = [*match_columns(_TITLES, cells).values(), *free[: len(free) > 1]] if free else []
        cards, columns = {}, list(cells)
        for row, name, values in zip(rows, titles, cells.to_numpy(object, na_value="").tolist(), strict=True):
            own = dict(zip(columns, map(str, values), strict=True))
            title = next((each for each in headings[:1] if 0 < len(own[each]) <= _LONGEST_TITLE), "")
            long = [each for each, cell in own.items() if each in (title, *free) or len(cell) > _LONG_TEXT]
            texts = {each: own.pop(each) for each in sorted(long, key=lambda each: -len(own[each]))}
            cards[row] = cls(name, None, title, texts, own, is_text=bool(free))
        return cards

    @classmethod
    def explained(cls, results: Results, row: int) -> Self:
        """The row with its reasons, and without its other cells."""
        card, hints = cls.blind(results, [row])[row], reasons_for(results, [row])[row]
        return replace(card, fields={}, hints=hints, exhibit=results.explainer.exhibit(row))

    @classmethod
    def hinted(cls, results: Results, queue: Queue, reasons: dict[int, list[str]]) -> dict[int, "RowCard"]:
        labels, graph = queue.labels, queue.pool.graph
        n_nearest = 0 if results.model.preprocessor.picture_columns else _NEAREST  # an exhibit has an image's
        nearest = {row: queue.pool.nearest(row, labels.labeled, n_nearest).tolist() for row in reasons}
        cards = cls.blind(results, sorted({*reasons, *(row for rows in nearest.values() for row in rows)}))

        def card(row: int, hints: list[str]) -> RowCard:
            if graph is not None and (found := int(labels.reviews.positive[graph[[row]].nonzero()[1]].sum())):
                hints = [*hints, f"linked to {counted(found, 'row')} that you found positive"]
            alike: list[RowCard] = [cards[each] for each in nearest[row]]
            return replace(cards[row], look_alikes=alike, hints=hints, exhibit=results.explainer.exhibit(row))

        return {row: card(row, hints) for row, hints in reasons.items()}

    @property
    def gist(self) -> str:
        return _cut(self.texts.get(self.title) or next(iter(self.texts.values()), "") or self.name)

    def html(self, remark: str = "") -> str:
        return STYLE + card_html(self, remark)


def reasons_for(results: Results, rows: list[int]) -> dict[int, list[str]]:
    """By the run's model. Many rows cost little more than one. An image's exhibit says it all."""
    if not (rows and (results.model.preprocessor.has_columns or results.model.needs_edges)):
        return {row: [] for row in rows}
    return dict(zip(rows, results.explainer.sentences(pd.Index(rows), _REASONS), strict=True))


def card_html(card: RowCard, remark: str = "") -> str:
    """It needs `STYLE`. The row itself comes first, so that nothing moves when the hints arrive."""
    exhibit = card.exhibit
    texts = {
        name: _highlighted(text, exhibit.words.get(name, [])) or "<i>empty</i>"
        for name, text in card.texts.items()
    }
    heading = texts.pop(card.title) if card.title else escape(card.name)
    remark = " · ".join(filter(None, [card.title and card.name, remark]))
    parts = [f"<header><h3>{heading}</h3><small>{escape(remark)}</small></header>"]
    parts += [f"<p><small>{escape(name)}</small><br>{text}</p>" for name, text in texts.items()]
    if card.picture:
        parts.append(_pictures(card.picture, exhibit.heat_map, exhibit.look_alikes))
    elif card.fields:
        parts.append(_facts(card) if card.is_text else _table(card))
    if card.hints:
        parts.append(_aside("Why the model picked it", card.hints))
    if card.is_text and card.look_alikes:
        parts.append(_aside("The nearest known positives", [each.gist for each in card.look_alikes]))
    if exhibit.paths:
        drawing = base64.b64encode(paths_svg(exhibit.paths).encode()).decode()
        parts.append(
            "<p><small>The shortest paths to known positives, which are orange</small><br>"
            f'<img class="paths" alt="Paths" src="data:image/svg+xml;base64,{drawing}"></p>'
        )
    return f'<div class="row-card">{"".join(parts)}</div>'


def _highlighted(text: str, words: list[str]) -> str:
    pieces = split_at(text, words)
    return "".join(
        f"<mark {MARK_STYLE}>{escape(piece)}</mark>" if marked else escape(piece) for piece, marked in pieces
    )


def _pictures(own: bytes, heat_map: bytes | None, look_alikes: dict[str, bytes]) -> str:
    def figure(picture: bytes, caption: str = "") -> str:
        image = f'<img src="{data_address(picture)}" alt="">'  # its caption or its group's title names it
        return f"<figure>{image}<small>{escape(caption[-40:])}</small></figure>"

    def group(title: str, figures: str, kind: str = "own") -> str:
        return f'<div class="{kind}"><small>{title}</small><br>{figures}</div>'

    groups = [group("This image", figure(own))]
    if heat_map:
        groups.append(group("What raises its score", figure(heat_map)))
    if others := "".join(figure(picture, name) for name, picture in look_alikes.items()):
        groups.append(group("The nearest known positives", others, "others"))
    return f'<div class="pictures">{"".join(groups)}</div>'


def _cut(text: str) -> str:
    return text if len(text) <= _CUT_AT else text[:_CUT_AT] + "…"


def _aside(title: str, lines: list[str]) -> str:
    items = "".join(f"<li>{escape(line)}</li>" for line in lines)
    return f'<div class="aside"><small>{title}</small><ul>{items}</ul></div>'


def _filled(fields: Cells) -> Cells:
    empty = ("", "0", "0.0") if len(fields) > _WIDE_TABLE else ()
    return {name: cell for name, cell in fields.items() if cell not in empty}


def _facts(card: RowCard) -> str:
    facts = (
        f"<small>{escape(name)}</small> {escape(cell)}" for name, cell in _filled(card.fields).items() if cell
    )
    return f'<p class="facts">{" · ".join(facts)}</p>'


def _table(card: RowCard) -> str:
    head = ""
    if others := "".join(f"<th>{escape(each.name)}</th>" for each in card.look_alikes):
        above = f'<th colspan="{len(card.look_alikes)}">The nearest known positives</th>'
        head = f"<thead><tr><td></td><td></td>{above}</tr><tr><td></td><th>This row</th>{others}</tr></thead>"
    rows = [each.texts | each.fields for each in (card, *card.look_alikes)]
    lines = (
        f"<tr><th>{escape(name)}</th>{''.join(f'<td>{escape(_cut(row[name]))}</td>' for row in rows)}</tr>"
        for name in _filled(card.fields)
    )
    return f"<table>{head}<tbody>{''.join(lines)}</tbody></table>"
