"""Starting from nothing: search the rows, tick a few positives, and go on to Review."""

import io
from collections.abc import Callable
from functools import partial

import numpy as np
import streamlit as st

from pages.components.common import address, session
from pages.components.common.forms import Form, bound
from pages.components.common.keeping import once
from pages.components.common.text import literal, plain_errors
from pages.components.review import row_view
from pu_core.data.columns import TEXT
from pu_core.data.definition import Purpose
from pu_core.data.label_columns import MIN_ROWS_OF_EACH
from pu_core.data.subsample import at_most
from pu_core.errors import InputError
from pu_core.execution import queue
from pu_core.features.encoder import (
    DEFAULT_ENCODER,
    ENGLISH_ENCODER,
    MULTILINGUAL_ENCODER,
    Encoder,
    ImageEncoder,
    TextEncoder,
)
from pu_core.io.file_sets import FILE
from pu_core.preparing.cells import tidy
from pu_core.preparing.pictures import PICTURE, as_trained, read_picture, scale_of
from pu_core.reporting.dossiers import found_row_html
from pu_core.review.search import MOST_FOUND, by_example, by_words, searchable
from pu_core.workspace.datasets import picking
from pu_core.workspace.datasets.building import Build, next_run
from pu_core.workspace.datasets.stored import StoredDataset
from pu_core.workspace.store import Workspace

SEARCH = "search"
_WORDS, _TEXT, _ANY_LANGUAGE, _PICTURE = (
    "Words",
    "An example text",
    "An example, in any language",
    "An example picture",
)
_ENCODERS = {_TEXT: ENGLISH_ENCODER, _ANY_LANGUAGE: MULTILINGUAL_ENCODER}
_PAGE, _ACROSS = 24, 8


def offer(build: Build) -> None:
    has_ticks = bool(build.definition.attached(Purpose.TICKED))
    if has_ticks or build.lacks_label:
        label = "Search for more positives" if has_ticks else "No positives yet? Search for some"
        st.button(label, icon=":material/search:", on_click=partial(address.put, view=SEARCH))


def show(dataset: StoredDataset) -> None:
    whole, form = session.build(dataset), Form(dataset, SEARCH)
    build, ticked = picking.without_ticks(whole), picking.ticked(whole, whole.definition)
    st.subheader(f"Find your first positives in {literal(dataset.name())}", anchor=False)
    _offer_going_on(dataset, whole, int(ticked.sum()))
    has_texts = any(profile.kind == TEXT for profile in build.profiles.values())
    ways = [_PICTURE, _WORDS] if build.is_images else [_WORDS, *_ENCODERS] if has_texts else [_WORDS]
    way = ways[0]
    if len(ways) > 1:
        way = st.segmented_control("Search by", ways, required=True, **form.bind("way", ways[0], ways)) or way
    found, words = _search(build, form, way)
    if found is None:
        found = at_most(MOST_FOUND, len(ticked), 0)
        st.caption("Until you search, these are picked at random. Tick those that are what you seek.")
    elif len(found):
        st.caption("The best matches come first. Tick those that are what you seek; each tick is saved.")
    else:
        st.info("No row holds any of these words. Try others, or a part of one.")
    key = f"search-shown-{hash(found.tobytes())}"
    shown = found[: st.session_state.get(key, _PAGE)]
    (_pictures if build.is_images else partial(_rows, words=words))(dataset, build, shown, ticked)
    if len(shown) < len(found):
        st.button("Show more", on_click=partial(st.session_state.update, {key: len(shown) + _PAGE}))


def _offer_going_on(dataset: StoredDataset, build: Build, n_ticked: int) -> None:
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        advice = f"Tick at least {MIN_ROWS_OF_EACH}; ten of different kinds make a better start."
        st.markdown(f"**{n_ticked:,} ticked.** {advice}", width="stretch")
        st.button("Back", icon=":material/arrow_back:", on_click=partial(address.put, view=None))
        label, help = "Train, and go on to Review", "Review then shows you the likeliest others, one by one."
        goes_on = st.button(label, type="primary", help=help, disabled=n_ticked < MIN_ROWS_OF_EACH)
    if goes_on:
        with plain_errors():
            spec, workspace = next_run(dataset, build), Workspace.open()
            spec.check(build.dataset_of(spec.data))
            run = workspace.create_run(spec)
            queue.wake(workspace)
            st.switch_page("pages/review.py", query_params={"dataset": dataset.id, "run": run.id})


def _search(build: Build, form: Form, way: str) -> tuple[np.ndarray | None, list[str]]:
    """The positions found, or None before any search; and the words to highlight."""
    cells, table = build.source_table.cells, build.definition.source.table
    if way == _PICTURE:
        upload = st.file_uploader("A picture of what you seek")
        encoder: Encoder = ImageEncoder(DEFAULT_ENCODER)
        _tell_of_download(encoder)
        if not upload:
            return None, []
        try:
            example = read_picture(io.BytesIO(upload.getvalue()))
        except InputError as error:
            raise InputError(f"{upload.name} is {error}. Give another picture.") from error
        (example,) = as_trained([example], scale_of(cells[PICTURE]) or ())
        return _by_example(table, encoder, cells[PICTURE].tolist, example), []
    if way == _WORDS:
        label = "Words in a file's name or folder" if build.is_images else "Words that such a row would hold"
        query = st.text_input(label, **form.bind("words", "")).strip()
        search = partial(
            once, "found", (table, query), lambda: by_words(searchable(cells), query), "Searching…"
        )
        return search() if query else None, query.split()
    encoder = TextEncoder(_ENCODERS[way])
    query = st.text_input("Describe what you seek, or paste an example", **form.bind("example", "")).strip()
    _tell_of_download(encoder)
    columns = [name for name, profile in build.profiles.items() if profile.kind == TEXT and name in cells]

    def texts() -> list[bytes]:
        return [tidy(text).encode() for text in searchable(cells, columns)]

    return _by_example(table, encoder, texts, tidy(query).encode()) if query else None, []


def _tell_of_download(encoder: Encoder) -> None:
    if notice := encoder.download_notice():
        st.info(literal(notice), icon=":material/cloud_download:")


def _by_example(table: str, encoder: Encoder, items: Callable[[], list[bytes]], example: bytes) -> np.ndarray:
    bar = st.empty()

    def report(done: int, total: int) -> None:
        bar.progress(done / total, f"Reading each row, once: {done:,} of {total:,}")

    found = once(
        "found",
        (table, encoder, example),
        lambda: by_example(encoder, items(), example, report),
        "Searching…",
    )
    bar.empty()
    return found


def _tick_box(dataset: StoredDataset, build: Build, position: int, is_ticked: bool, label: str) -> None:
    key = f"tick-{dataset.id}-{build.definition.source.table}-{position}"
    st.checkbox(label, **bound(key, bool(is_ticked), partial(picking.tick, dataset, build, position)))


def _pictures(dataset: StoredDataset, build: Build, shown: np.ndarray, ticked: np.ndarray) -> None:
    cells = build.source_table.cells
    columns = [column for _ in range(0, len(shown), _ACROSS) for column in st.columns(_ACROSS)]
    for column, position in zip(columns, shown.tolist(), strict=False):
        with column.container(gap="xxsmall"):
            row_view.show_thumbnail(cells[PICTURE].iloc[position], cells[FILE].iloc[position])
            _tick_box(dataset, build, position, ticked[position], "Positive")


def _rows(
    dataset: StoredDataset, build: Build, shown: np.ndarray, ticked: np.ndarray, words: list[str]
) -> None:
    for position in shown.tolist():
        left, right = st.columns([1, 9])
        with left:
            _tick_box(dataset, build, position, ticked[position], "Positive")
        right.html(found_row_html(build.source_table.cells.iloc[position], words))
