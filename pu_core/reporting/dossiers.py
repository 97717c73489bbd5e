"""One row with its reasons as plain HTML, for the pages and the report alike."""

import base64
import re
from html import escape

import pandas as pd

from pu_core.explain.reasons.words import split_at
from pu_core.preparing.pictures import shown
from pu_core.reporting.plots.paths import paths_svg
from pu_core.review.dossier import Dossier

_CUT_AT = 160  # characters of a cell in the table
_FOUND_LETTERS, _FOUND_CELLS = 400, 20
_MARK = 'style="background: #E8740C44; color: inherit; border-radius: 3px"'
STYLE = """<style>
.dossier h3 { margin: 0; padding: 0; font-size: 1.25rem; overflow-wrap: anywhere; }
.dossier header { display: flex; justify-content: space-between; align-items: baseline; gap: 1rem; }
.dossier small, .dossier th, .dossier td + td { opacity: 0.7; font-weight: normal; }
.dossier p, .dossier ul { margin: 0.5rem 0; }
.dossier p { white-space: pre-wrap; overflow-wrap: anywhere; }
.dossier table { width: 100%; margin-top: 0.5rem; border-collapse: collapse; table-layout: fixed;
  font-size: 0.9rem; }
.dossier th, .dossier td { padding: 0.2rem 0.6rem 0.2rem 0; text-align: left; vertical-align: top;
  overflow-wrap: anywhere; border-top: 1px solid #8B93A133; }
.dossier thead th { border-top: none; }
.dossier td:first-of-type { font-weight: 600; }
.dossier .pictures { display: flex; flex-wrap: wrap; gap: 0.6rem 1.2rem; margin-top: 0.6rem; }
.dossier figure { display: inline-block; width: 104px; margin: 0.3rem 0.6rem 0 0; vertical-align: top;
  overflow-wrap: anywhere; line-height: 1.1; }
.dossier figure img { width: 100%; max-height: 300px; object-fit: contain; }
.dossier figure small { font-size: 0.7rem; }
.dossier .own figure { width: 240px; }
.dossier .paths { max-width: 100%; }
</style>"""


def data_address(picture: bytes) -> str:
    kind = "png" if picture.startswith(b"\x89PNG") else "jpeg"
    return f"data:image/{kind};base64,{base64.b64encode(shown(picture)).decode()}"


def dossier_html(dossier: Dossier, remark: str = "") -> str:
    """It needs `STYLE`."""
    exhibit = dossier.exhibit
    parts = [f"<header><h3>{escape(dossier.name)}</h3><small>{escape(remark)}</small></header>"]
    if dossier.hints:
        parts.append(f"<ul>{''.join(f'<li>{escape(hint)}</li>' for hint in dossier.hints)}</ul>")
    parts += [
        f"<p><small>{escape(name)}</small><br>{_highlighted(text, exhibit.words.get(name, []))}</p>"
        for name, text in dossier.texts.items()
    ]
    if exhibit.paths:
        drawing = base64.b64encode(paths_svg(exhibit.paths).encode()).decode()
        parts.append(
            "<p><small>The shortest paths to known positives, which are orange</small><br>"
            f'<img class="paths" alt="Paths" src="data:image/svg+xml;base64,{drawing}"></p>'
        )
    if dossier.picture:
        parts.append(_pictures(dossier.picture, exhibit.heat_map, exhibit.look_alikes))
    elif len(dossier.fields):
        parts.append(_table(dossier.fields))
    return f'<div class="dossier">{"".join(parts)}</div>'


def _highlighted(text: str, words: list[str]) -> str:
    pieces = split_at(text, words)
    return "".join(
        f"<mark {_MARK}>{escape(piece)}</mark>" if marked else escape(piece) for piece, marked in pieces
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


def found_row_html(row: pd.Series, words: list[str]) -> str:
    """A row's cells in a line, with the searched words marked."""
    pattern = re.compile(f"({'|'.join(map(re.escape, words))})", re.IGNORECASE) if words else None

    def cell(text: str) -> str:
        match = pattern and pattern.search(text)
        start = max(0, match.start() - _FOUND_LETTERS // 4) if match and len(text) > _FOUND_LETTERS else 0
        part = (
            "…" * (start > 0)
            + text[start : start + _FOUND_LETTERS]
            + "…" * (len(text) > start + _FOUND_LETTERS)
        )
        pieces = pattern.split(part) if pattern else [part]
        return "".join(
            f"<mark {_MARK}>{escape(each)}</mark>" if place % 2 else escape(each)
            for place, each in enumerate(pieces)
        )

    filled = row.astype("str").fillna("")[lambda cells: cells != ""].head(_FOUND_CELLS)
    cells = (
        f'<small style="opacity: 0.7">{escape(str(name))}</small> {cell(text)}'
        for name, text in filled.items()
    )
    return f'<div style="overflow-wrap: anywhere; padding-top: 0.4rem">{" &emsp;".join(cells)}</div>'
