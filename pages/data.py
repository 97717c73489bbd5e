"""What did you read, which rows are known positives, and what is wrong with my data?"""

import numpy as np
import pandas as pd
import streamlit as st

from pages.components.common import session
from pages.components.common.pictures import gallery
from pages.components.common.text import literal, plain_errors, show_warnings
from pages.components.data import data_form, more_files, stored_view
from pages.components.data.file_form import PATH, UPLOAD, pick_table, show_skipped
from pu_core.data.findings import check_originals
from pu_core.data.samples import SAMPLES
from pu_core.data.spec import DataSpec
from pu_core.data.subsample import at_most
from pu_core.errors import InputError, counted
from pu_core.io.images.image_sets import FILE
from pu_core.io.images.pictures import PICTURE, holds_pictures

SAMPLE, STORED = "Sample", "Loaded earlier"
PREVIEW_ROWS = 100
THUMBNAILS = 10
MOST_FINDINGS = 12


def choose_data(source: str) -> None:
    if source == SAMPLE:
        with st.container(horizontal=True):
            for sample in SAMPLES.values():
                st.button(sample.title, help=sample.story, on_click=session.open_sample, args=(sample,))
    elif source == STORED:
        stored_view.show()
    elif (table := pick_table(source, "training")) and table is not st.session_state.get("last_read"):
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


def show_findings(spec: DataSpec) -> None:
    for number, finding in enumerate(session.findings(spec)[:MOST_FINDINGS]):
        left, right = st.columns([5, 1], vertical_alignment="center")
        left.warning(literal(finding.notice), icon=":material/warning:")
        if right.button(finding.remedy, key=f"remedy-{number}", width="stretch"):
            if finding.mended:
                session.mend(finding.mended)
                st.rerun()
            st.session_state.update(method=finding.method, view=session.SET_UP)
            st.switch_page("pages/train.py")


def settle(table: session.OpenTable) -> None:
    try:
        spec = data_form.ask(table)
        dataset = session.dataset(spec)
    except InputError as error:
        table.problem = str(error)
        raise
    table.spec, table.problem = spec, None
    if spec.is_images:
        thumbnails(session.cells(table.digest).iloc[dataset.rows], dataset.labels.labeled)
    show_findings(spec)
    show_warnings([*dataset.warnings, *check_originals(dataset, table.originals)])
    if dataset.notes:
        st.info(literal(" ".join(dataset.notes)), icon=":material/hub:")
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.metric("Known positives", f"{dataset.labels.n_labeled:,}")
        if dataset.labels.has_loyal:
            st.metric("Known loyal", f"{dataset.labels.loyal.sum():,}")
        st.metric(f"Unlabeled {spec.noun}s", f"{dataset.labels.n_unlabeled:,}")
        if not spec.is_images:
            st.metric("Features", f"{len(spec.features):,}")
        if st.button("Next: train", type="primary", icon=":material/arrow_forward:", icon_position="right"):
            st.session_state.view = session.SET_UP
            st.switch_page("pages/train.py")


st.title("Data", anchor=False)
source = st.segmented_control(
    "Source", [UPLOAD, PATH, SAMPLE, STORED], default=UPLOAD, required=True, label_visibility="collapsed"
)
with plain_errors():
    choose_data(source)
if current := session.current_table():
    preview(current)
    settle(more_files.show(current, source))
elif source in (UPLOAD, PATH):
    st.markdown(
        "- **A table** has one row for each customer or case. Your known positives can be marked in a "
        "column, or come as a second file in the next step.\n"
        "- **Images** go in two folders, `positive` and `unlabeled`.\n"
        "- Bring everyone, not only the positives. You need no confirmed negatives."
    )
