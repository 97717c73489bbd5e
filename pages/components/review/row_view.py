"""One row, laid out for reading. It is plain HTML, which a browser draws faster than a data grid."""

from html import escape

import pandas as pd
import streamlit as st

from pages.components.common.pictures import data_address
from pu_core.review.dossier import Dossier

_CUT_AT = 160  # characters of a cell in the table
_STYLE = """<style>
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
.dossier .pictures { display: flex; gap: 2rem; margin-top: 0.6rem; }
.dossier .pictures > img { width: 45%; max-height: 340px; object-fit: contain; object-position: left top; }
.dossier figure { display: inline-block; width: 104px; margin: 0.3rem 0.6rem 0 0; vertical-align: top;
  overflow-wrap: anywhere; line-height: 1.1; }
.dossier figure img { width: 100%; }
</style>"""


def show(dossier: Dossier, last: str) -> None:
    parts = [f"<header><h3>{escape(dossier.name)}</h3><small>{escape(last)}</small></header>"]
    if dossier.hints:
        parts.append(f"<ul>{''.join(f'<li>{escape(hint)}</li>' for hint in dossier.hints)}</ul>")
    parts += [
        f"<p><small>{escape(name)}</small><br>{escape(text)}</p>" for name, text in dossier.texts.items()
    ]
    parts.append(_pictures(dossier) if dossier.picture else _table(dossier.fields))
    st.container(border=True).html(f'{_STYLE}<div class="dossier">{"".join(parts)}</div>')


def show_thumbnail(dossier: Dossier) -> None:
    assert dossier.picture is not None
    style = "width: 100%; aspect-ratio: 1; object-fit: contain"
    st.html(f'<img src="{data_address(dossier.picture)}" title="{escape(dossier.name)}" style="{style}">')


def _pictures(dossier: Dossier) -> str:
    assert dossier.picture is not None
    figures = "".join(
        f'<figure><img src="{data_address(picture)}"><small>{escape(name[-40:])}</small></figure>'
        for name, picture in dossier.look_alikes.items()
    )
    beside = f"<div><small>The nearest known positives</small><br>{figures}</div>" if figures else ""
    return f'<div class="pictures"><img src="{data_address(dossier.picture)}">{beside}</div>'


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
