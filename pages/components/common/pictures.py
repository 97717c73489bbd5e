"""Showing images: in a gallery, and inside a table."""

from collections.abc import Iterable
from itertools import zip_longest
from typing import Any

import pandas as pd
import streamlit as st

from pages.components.common.text import literal
from pu_core.preparing.pictures import PICTURE, holds_pictures
from pu_core.reporting.dossiers import data_address
from pu_core.reporting.plots.style import POSITIVE

GALLERY_SIZE = 40
_LETTER_PIXELS = 8


def gallery(
    pictures: Iterable[bytes], names: Iterable[object], width: int = 104, leads: Iterable[str] = ()
) -> None:
    """Each caption has a line for the name, below any lead."""
    room = width // _LETTER_PIXELS
    # A long path is cut at its start, since its end tells files apart.
    short = [literal(name if len(name) <= room else f"…{name[1 - room :]}") for name in map(str, names)]
    captions = [f"**{lead}**  \n{name}" if lead else name for name, lead in zip_longest(short, leads)]
    if captions:
        st.image([data_address(picture) for picture in pictures], captions, width=width)


def scored_gallery(rows: pd.DataFrame) -> None:
    """The first rows of a table that has a name, a score and a picture."""
    rows = rows.head(GALLERY_SIZE)
    gallery(rows[PICTURE], rows.iloc[:, 0], leads=[f"{score:.2f}" for score in rows["score"]])


def show_rows(rows: pd.DataFrame, height: Any = "auto", **options: Any) -> Any:
    """`options` are those of st.dataframe."""
    columns = {
        "score": st.column_config.ProgressColumn(
            min_value=0, max_value=1, format="%.3f", color=POSITIVE, width=130
        )
    }
    if holds_pictures(rows):
        rows = rows.assign(**{PICTURE: rows[PICTURE].map(data_address)})[
            [PICTURE, *rows.columns.drop(PICTURE)]
        ]
        columns[PICTURE] = st.column_config.ImageColumn(width=70)
    return st.dataframe(rows, hide_index=True, height=height, column_config=columns, **options)
