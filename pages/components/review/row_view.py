"""One row, laid out for reading. It is plain HTML, which a browser draws faster than a data grid."""

from html import escape

import streamlit as st

from pu_core.reporting.dossiers import STYLE, data_address, dossier_html
from pu_core.review.dossier import Dossier


def show(dossier: Dossier, remark: str) -> None:
    st.container(border=True).html(STYLE + dossier_html(dossier, remark))


def show_thumbnail(picture: bytes, name: str) -> None:
    style = "width: 100%; aspect-ratio: 1; object-fit: contain"
    st.html(f'<img class="thumbnail" src="{data_address(picture)}" title="{escape(name)}" style="{style}">')
