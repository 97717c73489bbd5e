"""Rows on screen, as a table or a gallery, and files to take away."""

import re
from collections.abc import Callable
from html import escape
from typing import Any, Literal

import pandas as pd
import streamlit as st

from pu_core.charts import POSITIVE, data_address
from pu_core.export.score_file import file_bytes

GALLERY_SIZE = 40
_LONGEST_NAME = 60


def pictures_in(rows: pd.DataFrame) -> list[str]:
    return [name for name, column in rows.head(1).items() if any(isinstance(cell, bytes) for cell in column)]


def gallery(rows: pd.DataFrame, width: int = 104) -> None:
    """The first rows of a table that has a name, a picture and perhaps a score."""
    rows = rows.head(GALLERY_SIZE)
    names = list(map(str, rows.iloc[:, 0]))
    leads = [f"<b>{score:.2f}</b> " for score in rows["score"]] if "score" in rows else [""] * len(rows)
    for column in pictures_in(rows):
        figures = "".join(
            f'<figure style="width: {width}px"><img src="{data_address(picture)}" alt="">'
            f"<figcaption>{lead}{escape(_ending(name))}</figcaption></figure>"
            for picture, name, lead in zip(rows[column], names, leads, strict=True)
        )
        st.html(f'<div class="gallery">{figures}</div>')


def _ending(name: str) -> str:
    """A very long path is cut at its start, since its end tells files apart."""
    return name if len(name) <= _LONGEST_NAME else f"…{name[1 - _LONGEST_NAME :]}"


def thumbnail(picture: bytes, name: str) -> None:
    style = "width: 100%; aspect-ratio: 1; object-fit: contain"
    named = f'alt="{escape(name)}" title="{escape(name)}"'
    st.html(f'<img class="thumbnail" src="{data_address(picture)}" {named} style="{style}">')


def show_rows(rows: pd.DataFrame, height: Any = "auto", **options: Any) -> Any:
    """`options` are those of st.dataframe."""
    bar = st.column_config.ProgressColumn(min_value=0, max_value=1, format="%.3f", color=POSITIVE, width=130)
    columns = {"score": bar}
    for name in pictures_in(rows):
        rows = rows.assign(**{name: rows[name].map(data_address)})[[name, *rows.columns.drop(name)]]
        columns[name] = st.column_config.ImageColumn(width=70)
    return st.dataframe(rows, hide_index=True, height=height, column_config=columns, **options)


def offer(
    label: str,
    make: Callable[[], bytes | pd.DataFrame],
    file_name: str,
    kind: Literal["primary", "secondary", "tertiary"] = "secondary",
    of: str = "",
    on_click: Any = "ignore",
    **options: Any,
) -> None:
    """A download that is made on the click, outside the session.

    The key leaves out the label's numbers: by it, guards.js finds the button again once they have changed.
    `of` tells apart those of one label.
    """

    def content() -> bytes:
        made = make()
        return made if isinstance(made, bytes) else file_bytes(made, file_name)

    key = "download-" + re.sub("[^a-z]", "", label.lower()) + of
    st.download_button(
        label,
        content,
        file_name,
        key=key,
        on_click=on_click,
        type=kind,
        icon=":material/download:",
        **options,
    )
