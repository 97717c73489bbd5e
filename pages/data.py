"""What did you read, which rows are known positives, and what is wrong with my data?"""

import streamlit as st

from pages.components import data_form, session
from pages.components.pickers import PATH, UPLOAD, pick_table
from pages.components.text import literal, plain_errors, show_warnings
from pu_core.data.samples import SAMPLES
from pu_core.errors import InputError, counted

SAMPLE = "Sample"
PREVIEW_ROWS = 100


def choose_source() -> None:
    source = st.segmented_control(
        "Source", [UPLOAD, PATH, SAMPLE], default=UPLOAD, required=True, label_visibility="collapsed"
    )
    if source == SAMPLE:
        with st.container(horizontal=True):
            for sample in SAMPLES.values():
                st.button(sample.title, help=sample.story, on_click=session.open_sample, args=(sample,))
    elif (table := pick_table(source, "training")) and table is not st.session_state.get("last_read"):
        st.session_state.last_read = table
        session.open_table(table)


def preview(table: session.OpenTable) -> None:
    cells = session.cells(table.digest)
    st.header(literal(table.name), anchor=False)
    size = f"{counted(len(cells), 'row')} and {counted(cells.shape[1], 'column')}"
    shown = f"; the first {PREVIEW_ROWS} are shown." if len(cells) > PREVIEW_ROWS else "."
    st.caption(literal(" ".join([size + shown, *table.notes])))
    st.dataframe(cells.head(PREVIEW_ROWS), height=215, hide_index=True)


def settle(table: session.OpenTable) -> None:
    try:
        spec = data_form.ask(table)
        dataset = session.dataset(spec)
    except InputError as error:
        table.problem = str(error)
        raise
    table.spec, table.problem = spec, None
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.metric("Known positives", f"{dataset.labeled.sum():,}")
        st.metric("Unlabeled rows", f"{(~dataset.labeled).sum():,}")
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
