"""One data set: what was read, the questions about it, and what is wrong with it."""

from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from pages.components.common import address, session, trash_view
from pages.components.common.actions import asking, guarded, tell
from pages.components.common.forms import Form
from pages.components.common.pictures import gallery
from pages.components.common.text import literal, message, show_warnings
from pages.components.data import data_form, events_form, load_form, more_files, search_view
from pages.components.data.answers import Answers
from pages.components.data.file_form import reread, show_reading, show_skipped
from pu_core.data.subsample import at_most
from pu_core.errors import counted
from pu_core.io.file_sets import FILE
from pu_core.preparing.pictures import PICTURE
from pu_core.workspace.datasets.building import Build
from pu_core.workspace.datasets.stored import StoredDataset
from pu_core.workspace.store import Workspace

NEW_VERSION = "version"
_PREVIEW_ROWS = 100
_LAST_ROWS = 5
_THUMBNAILS = 10
_MOST_FINDINGS = 12


def show(workspace: Workspace, dataset: StoredDataset) -> None:
    _manage(workspace, dataset)
    build = session.build(dataset)
    _preview(dataset, build)
    search_view.offer(build)
    more_files.show(dataset, build)
    events_form.ask(Answers(dataset, build))
    # A file that failed has said why, beside the button that removes it.
    if data_form.ask(Answers(dataset, build)) and not any(
        each.failed for each in build.assembly.contributions
    ):
        with asking(dataset.id, lambda _, edit: dataset.choose(edit), ["choices"]):
            _summary(dataset, build)


def _manage(workspace: Workspace, dataset: StoredDataset) -> None:
    def copy() -> None:
        address.open_dataset(workspace.datasets.copy(dataset).id)
        tell(f"This is a copy of {dataset.name()}, with its files, choices and verdicts.")

    n_runs = len(workspace.runs_of(dataset))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.header(literal(dataset.name()), anchor=False)
        if queries := dataset.definition().queries:
            load_form.offer_refreshing(dataset, queries)
        st.button(
            "New version of this data",
            icon=":material/update:",
            help="Takes next month's file, and keeps your choices, exclusions and verdicts.",
            on_click=partial(address.put, view=NEW_VERSION),
        )
        trash_view.offer_renaming(dataset)
        st.button(
            "Make a copy", icon=":material/content_copy:", on_click=guarded(copy), key=f"copy-{dataset.id}"
        )
        trash_view.offer_deleting(dataset, f"It takes {counted(n_runs, 'run')} along." if n_runs else "")


def _preview(dataset: StoredDataset, build: Build) -> None:
    table, source = build.assembly.table, build.definition.source
    origin = "" if source.name == build.name else f"From {source.name}: "
    if build.is_images:
        st.caption(literal(" ".join([f"{origin}{counted(len(table.cells), 'image')}.", *table.notes])))
        if build.lacks_label:
            _some_pictures(table.cells)
        show_skipped(table.skipped)
        return
    size = f"{origin}{counted(len(table.cells), 'row')} and {counted(table.cells.shape[1], 'column')}"
    st.caption(literal(" ".join([f"{size}.", *table.notes])))
    first, last = st.tabs(["First rows", "Last rows"])
    first.dataframe(table.cells.head(_PREVIEW_ROWS), height=215, hide_index=True)
    last.dataframe(table.cells.tail(_LAST_ROWS), height=215, hide_index=True)
    if table.cells.shape[1] == 1 and not build.definition.attachments:
        st.info(
            "With one column, this may be your list of known positives. If so, click **Load other data** and "
            "give the table of everyone first. The list then goes in as a second file.",
            icon=":material/lightbulb:",
        )
    if source.file:
        with st.expander("Reading options", type="compact"):
            show_reading(f"reading-{dataset.id}", source.reading, partial(reread, dataset), source.sheets)


def _thumbnails(cells: pd.DataFrame, labeled: np.ndarray) -> None:
    kinds = {"Some known positives": cells[labeled], "Some unlabeled images": cells[~labeled]}
    for column, (title, rows) in zip(st.columns(2, border=True), kinds.items(), strict=True):
        with column:
            st.subheader(title, anchor=False)
            _some_pictures(rows)


def _some_pictures(rows: pd.DataFrame) -> None:
    rows = rows.iloc[at_most(_THUMBNAILS, len(rows), 0)]
    gallery(rows[PICTURE], rows[FILE], width=92)


def _findings(dataset: StoredDataset, build: Build) -> None:
    for finding in build.findings[:_MOST_FINDINGS]:
        left, right = st.columns([5, 1], vertical_alignment="center")
        box, icon = (left.info, "info") if finding.is_note else (left.warning, "warning")
        box(literal(finding.notice), icon=f":material/{icon}:")
        key = f"remedy-{dataset.id}-{finding.remedy}-{finding.ignore or finding.trust}"
        if finding.method is None:
            right.button(
                finding.remedy,
                key=key,
                width="stretch",
                on_click=guarded(dataset.choose),
                args=(finding.mend,),
            )
        elif right.button(finding.remedy, key=key, width="stretch"):
            Form(dataset, "train").set("method", finding.method)
            address.switch("train", address.SET_UP)


def _summary(dataset: StoredDataset, build: Build) -> None:
    spec, data = build.spec, build.summary
    if spec.is_images:
        _thumbnails(build.assembly.table.cells.iloc[build.dataset.rows], build.dataset.labels.labeled)
    _findings(dataset, build)
    show_warnings(build.warnings())
    for note in build.retyping_notes():
        st.caption(message(note))
    if data.notes:
        st.info(literal(" ".join(data.notes)), icon=":material/hub:")
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.metric("Known positives", f"{data.n_labeled:,}")
        if data.n_loyal:
            st.metric("Known loyal", f"{data.n_loyal:,}")
        st.metric(f"Unlabeled {spec.noun}s", f"{data.n_unlabeled:,}")
        if not spec.is_images:
            st.metric("Features", f"{len(spec.columns):,}" if spec.columns else "The links")
        if st.button("Next: train", type="primary", icon=":material/arrow_forward:", icon_position="right"):
            address.switch("train", address.SET_UP)
