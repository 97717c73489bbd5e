"""What did you read, which rows are known positives, and what is wrong with my data?"""

import numpy as np
import pandas as pd
import streamlit as st

from pages.components import data_form, session
from pages.components.pickers import PATH, UPLOAD, pick_table, show_skipped
from pages.components.pictures import gallery
from pages.components.text import literal, plain_errors, show_warnings
from pu_core.data.image_sets import FILE
from pu_core.data.pictures import PICTURE, holds_pictures
from pu_core.data.samples import SAMPLES
from pu_core.data.splits import at_most
from pu_core.errors import InputError, counted

SAMPLE = "Sample"
PREVIEW_ROWS = 100
THUMBNAILS = 10


def choose_source() -> None:
    source = st.segmented_control(
        "Source", [UPLOAD, PATH, SAMPLE], default=UPLOAD, required=True, label_visibility="collapsed"
    )
    if source == SAMPLE:
        with st.container(horizontal=True):
            for sample in SAMPLES.values():
                st.button(sample.title, help=sample.story, on_click=session.open_sample, args=(sample,))
    elif (table := pick_table(source, "training", True)) and table is not st.session_state.get("last_read"):
        st.session_state.last_read = table
        session.open_table(table)


def preview(table: session.OpenTable) -> None:
    cells = session.cells(table.digest)
    st.header(literal(table.name), anchor=False)
    if holds_pictures(cells):
        st.caption(literal(" ".join([f"{counted(len(cells), 'image')}.", *table.notes])))
        show_skipped(table.skipped)
        return
    size = f"{counted(len(cells), 'row')} and {counted(cells.shape[1], 'column')}"
    shown = f"; the first {PREVIEW_ROWS} are shown." if len(cells) > PREVIEW_ROWS else "."
    st.caption(literal(" ".join([size + shown, *table.notes])))
    st.dataframe(cells.head(PREVIEW_ROWS), height=215, hide_index=True)


def thumbnails(cells: pd.DataFrame, labeled: np.ndarray) -> None:
    kinds = {"Some known positives": cells[labeled], "Some unlabeled images": cells[~labeled]}
    for column, (title, rows) in zip(st.columns(2, border=True), kinds.items(), strict=True):
        with column:
            st.subheader(title, anchor=False)
            rows = rows.iloc[at_most(THUMBNAILS, len(rows), 0)]
            gallery(rows[PICTURE], rows[FILE], width=92)


def settle(table: session.OpenTable) -> None:
    try:
        spec = data_form.ask(table)
        dataset = session.dataset(spec)
    except InputError as error:
        table.problem = str(error)
        raise
    table.spec, table.problem = spec, None
    if spec.is_images:
        thumbnails(session.cells(table.digest).iloc[dataset.rows], dataset.labeled)
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.metric("Known positives", f"{dataset.labeled.sum():,}")
        st.metric(f"Unlabeled {spec.noun}s", f"{(~dataset.labeled).sum():,}")
        if not spec.is_images:
            st.metric("Features", f"{len(spec.features):,}")
        if st.button("Next: train", type="primary", icon=":material/arrow_forward:", icon_position="right"):
            st.session_state.view = session.SET_UP
            st.switch_page("pages/train.py")
    show_warnings(dataset.warnings)


st.title("Data", anchor=False)
with plain_errors():
    choose_source()
if current := session.current_table():
    preview(current)
    settle(current)
