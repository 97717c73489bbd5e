"""Starting from nothing: search the rows, tick a few positives, and go on to Review."""

from functools import partial

import numpy as np
import streamlit as st

from pages.components.common import address, uploads
from pages.components.common.forms import Form, bound
from pages.components.common.tables import thumbnail
from pages.components.common.text import literal, plain_errors, show_downloads
from pu_core.data.definition import Purpose
from pu_core.datasets.building import Build
from pu_core.studio.dataset import Dataset
from pu_core.studio.search import FEWEST_TICKED, PICTURE_EXAMPLE, WORDS, Search

SEARCH = "search"
_PAGE, _ACROSS, _MOST_TICKED = 24, 8, 200


def offer(build: Build) -> None:
    has_ticks = bool(build.definition.attached(Purpose.TICKED))
    if has_ticks or build.lacks_label:
        label = "Search for more positives" if has_ticks else "No positives yet? Search for some"
        st.button(label, icon=":material/search:", on_click=partial(address.put, view=SEARCH))


def show(dataset: Dataset) -> None:
    search, form = dataset.search(), Form(dataset, SEARCH)
    st.subheader(f"Find your first positives in {literal(dataset.name)}", anchor=False)
    _offer_going_on(dataset, int(search.ticked.sum()))
    ways = search.ways
    way = ways[0]
    if len(ways) > 1:
        way = st.segmented_control("Search by", ways, required=True, **form.bind("way", ways[0], ways)) or way
    found, words = _search(search, form, way)
    if found is None:
        found = search.at_random()
        st.caption("Until you search, these are picked at random. Tick those that are what you seek.")
    elif len(found):
        st.caption("The best matches come first. Tick those that are what you seek; each tick is saved.")
    else:
        st.info("No row holds any of these words. Try others, or a part of one.")
    key = f"search-shown-{hash(found.tobytes())}"
    shown = found[: st.session_state.get(key, _PAGE)]
    draw = _pictures if search.build.is_images else partial(_rows, words=words)
    draw(search, shown.tolist(), "found")
    if len(shown) < len(found):
        st.button("Show more", on_click=partial(st.session_state.update, {key: len(shown) + _PAGE}))
    if len(ticked := np.flatnonzero(search.ticked)):
        st.subheader("Ticked so far", anchor=False)
        draw(search, ticked[:_MOST_TICKED].tolist(), "ticked")


def _offer_going_on(dataset: Dataset, n_ticked: int) -> None:
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        advice = f"Tick at least {FEWEST_TICKED}; ten of different kinds make a better start."
        st.markdown(f"**{n_ticked:,} ticked.** {advice}", width="stretch")
        st.button("Back", icon=":material/arrow_back:", on_click=partial(address.put, view=None))
        label, help = "Train, and go on to Review", "Review then shows you the likeliest others, one by one."
        goes_on = st.button(label, type="primary", help=help, disabled=n_ticked < FEWEST_TICKED)
    if goes_on:
        with plain_errors():
            run = dataset.train(wait=False)
            st.switch_page("pages/review.py", query_params={"dataset": dataset.id, "run": run.id})


def _search(search: Search, form: Form, way: str) -> tuple[np.ndarray | None, str]:
    """The positions found, or None before any search; and the words to highlight."""
    query: str | bytes
    if way == PICTURE_EXAMPLE:
        upload = uploads.ask("A picture of what you seek", "example")
        query = upload.files[-1][1] if upload else b""
    elif way == WORDS:
        label = (
            "Words in a file's name or folder"
            if search.build.is_images
            else "Words that such a row would hold"
        )
        query = st.text_input(label, **form.bind("words", "")).strip()
    else:
        query = st.text_input(
            "Describe what you seek, or paste an example", **form.bind("example", "")
        ).strip()
    if way != WORDS:
        show_downloads([search.encoder(way).download_notice()])
    bar = st.empty()

    def report(done: int, total: int) -> None:
        bar.progress(done / total, f"Reading each row, once: {done:,} of {total:,}")

    with st.spinner("Searching…"):
        found = search.find(way, query, report) if query else None
    bar.empty()
    return found, str(query) if way == WORDS else ""


def _tick_box(search: Search, position: int, place: str) -> None:
    key = f"tick-{place}-{search.dataset.id}-{search.build.definition.source.table}-{position}"
    st.checkbox("Positive", **bound(key, bool(search.ticked[position]), partial(search.tick, position)))


def _pictures(search: Search, shown: list[int], place: str) -> None:
    columns = [column for _ in range(0, len(shown), _ACROSS) for column in st.columns(_ACROSS)]
    for column, position in zip(columns, shown, strict=False):
        with column.container(gap="xxsmall"):
            thumbnail(*search.picture(position))
            _tick_box(search, position, place)


def _rows(search: Search, shown: list[int], place: str, words: str) -> None:
    for position in shown:
        left, right = st.columns([1, 9])
        with left:
            _tick_box(search, position, place)
        right.html(search.row_html(position, words))
