"""One data set: what was read, the questions about it, and what is wrong with it."""

from functools import partial

import streamlit as st

from pages.components.common import address, trash_view
from pages.components.common.actions import asking, button, tell
from pages.components.common.forms import Answers, Form
from pages.components.common.tables import gallery
from pages.components.common.text import literal, message, show_warnings
from pages.components.data import (
    copies_view,
    data_form,
    events_form,
    file_form,
    load_form,
    more_files,
    search_view,
    versions_view,
)
from pu_core.datasets.building import Build
from pu_core.errors import counted
from pu_core.studio.dataset import Dataset
from pu_core.studio.questions import DataQuestions

NEW_VERSION = "version"
_PREVIEW_ROWS = 100
_LAST_ROWS = 5
_MOST_FINDINGS = 12


def show(dataset: Dataset) -> None:
    _manage(dataset)
    build = dataset.build
    with st.container():
        versions_view.show_changes(dataset)
    with st.spinner("Checking the data…"):
        _ = build.profiles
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


def _manage(dataset: Dataset) -> None:
    def copy() -> None:
        address.open_dataset(dataset.copy().id)
        tell(f"This is a copy of {dataset.name}, with its files, choices and verdicts.")

    n_runs = len(dataset.runs())
    with st.container(horizontal=True, vertical_alignment="center"):
        st.header(literal(dataset.name), anchor=False)
        if queries := dataset.definition.queries:
            load_form.offer_refreshing(dataset, queries)
        st.button(
            "New version of this data",
            icon=":material/update:",
            help="Takes next month's file, and keeps your choices, exclusions and verdicts.",
            on_click=partial(address.put, view=NEW_VERSION),
        )
        trash_view.offer_renaming(dataset)
        button("Make a copy", copy, f"copy-{dataset.id}", icon=":material/content_copy:")
        trash_view.offer_deleting(dataset, f"It takes {counted(n_runs, 'run')} along." if n_runs else "")


def _preview(dataset: Dataset, build: Build) -> None:
    table, source = build.assembly.table, build.definition.source
    origin = "" if source.name == dataset.name else f"From {source.name}: "
    if build.is_images:
        st.caption(literal(" ".join([f"{origin}{counted(len(table.cells), 'image')}.", *table.notes])))
        if build.lacks_label:
            gallery(DataQuestions(build).thumbnails(), width=92)
        file_form.show_skipped(table.skipped)
        return
    cells = DataQuestions(build).preview
    size = f"{origin}{counted(len(cells), 'row')} and {counted(cells.shape[1], 'column')}"
    st.caption(message(" ".join([f"{size}.", *table.notes])))
    first, last = st.tabs(["First rows", "Last rows"])
    first.dataframe(cells.head(_PREVIEW_ROWS), height=215, hide_index=True)
    last.dataframe(cells.tail(_LAST_ROWS), height=215, hide_index=True)
    if table.cells.shape[1] == 1 and not build.definition.attachments:
        st.info(
            "With one column, this may be your list of known positives. If so, click **Load other data** and "
            "give the table of everyone first. The list then goes in as a second file.",
            icon=":material/lightbulb:",
        )
    if source.file:
        with st.expander("Reading options", type="compact"):
            file_form.show_reading(f"reading-{dataset.id}", source.reading, dataset.reread, source.sheets)


def _thumbnails(build: Build) -> None:
    kinds = {"Some known positives": True, "Some unlabeled images": False}
    for column, (title, labeled) in zip(st.columns(2, border=True), kinds.items(), strict=True):
        with column:
            st.subheader(title, anchor=False)
            gallery(DataQuestions(build).thumbnails(labeled), width=92)


def _findings(dataset: Dataset, build: Build) -> None:
    for finding in build.findings[:_MOST_FINDINGS]:
        left, right = st.columns([5, 1], vertical_alignment="center")
        box, icon = (left.info, "info") if finding.is_note else (left.warning, "warning")
        box(literal(finding.notice), icon=f":material/{icon}:")
        key = f"remedy-{dataset.id}-{finding.remedy}-{finding.ignore or finding.trust}"
        if finding.method is None:
            with right:
                button(finding.remedy, partial(dataset.choose, finding.mend), key, width="stretch")
        elif right.button(finding.remedy, key=key, width="stretch"):
            Form(dataset, "train").set("method", finding.method)
            address.switch("train", address.SET_UP)


def _summary(dataset: Dataset, build: Build) -> None:
    with st.spinner("Checking the data…"):
        spec, data = build.spec, build.summary
    if spec.is_images:
        _thumbnails(build)
    _findings(dataset, build)
    copies_view.show(dataset, build)
    show_warnings(build.warnings())
    for note in build.retyping_notes() + build.background_in_words():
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
