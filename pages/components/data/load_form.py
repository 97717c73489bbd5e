"""Loading a new data set, or the next version of one."""

from dataclasses import replace
from functools import partial

import streamlit as st

from pages.components.common import address, session
from pages.components.common.actions import guarded, tell
from pages.components.common.keeping import empty, reading_progress
from pages.components.common.text import literal, plain_errors
from pages.components.data import database_form
from pages.components.data.file_form import UPLOAD, WAYS, Chosen, ask_file, read_chosen
from pu_core.data.definition import Source
from pu_core.data.samples import SAMPLES, Sample
from pu_core.io.databases.addresses import Query
from pu_core.io.tables.options import ReadOptions
from pu_core.workspace.datasets import opening
from pu_core.workspace.datasets.catalogue import Opened
from pu_core.workspace.datasets.stored import StoredDataset
from pu_core.workspace.store import Workspace

_SAMPLE = "Sample"
_WHAT = "A table, or a ZIP of images or texts"


def new_dataset() -> None:
    way = _ask_way([*WAYS, _SAMPLE])
    if way == _SAMPLE:
        with st.container(horizontal=True):
            for sample in SAMPLES.values():
                st.button(sample.title, help=sample.summary, on_click=guarded(open_sample), args=(sample,))
        return
    with plain_errors():
        if chosen := ask_file(way, _WHAT, "new"):
            _open(chosen)
    st.markdown(
        "- **A table** has one row for each customer or case. Your known positives can be marked in a "
        "column, or come as a second file in the next step.\n"
        "- **Transactions or other events**, with many rows for each customer, can be added there too.\n"
        "- **Images or text files** go in two folders, `positive` and `unlabeled`.\n"
        "- **No positives yet?** Load the data all the same, and search it for the first few.\n"
        "- Bring everyone, not only the positives. You need no confirmed negatives."
    )


def open_sample(sample: Sample) -> None:
    dataset = opening.open_sample(Workspace.open().datasets, session.sources(), sample)
    if not dataset.draft("train"):
        dataset.save_draft("train", {"method": sample.method})
    address.open_dataset(dataset.id)


def new_version(dataset: StoredDataset) -> None:
    st.subheader(f"A new version of {literal(dataset.name())}", anchor=False)
    st.markdown(
        "Give the next file, such as next month's export. Your choices, second files, exclusions and "
        "verdicts stay, and find their rows by ID. Earlier runs keep the data that they trained on."
    )
    key, earlier = f"version-{dataset.id}", dataset.definition().source
    database_form.start_at(earlier.query)
    with plain_errors():
        chosen = ask_file(_ask_way([*WAYS]), _WHAT, key)
        if chosen and (source := _load(chosen, key, earlier.reading)):
            _set_source(dataset, source)
            tell(f"{dataset.name()} now reads {source.name}.", partial(_set_source, dataset, earlier))
            empty(key)
            address.put(view=None)
            st.rerun()
    st.button("Back", icon=":material/arrow_back:", on_click=partial(address.put, view=None))


def offer_refreshing(dataset: StoredDataset, queries: list[Query]) -> None:
    """Its password is asked for again in a new tab, since it is not stored."""
    with st.popover("Refresh", icon=":material/refresh:"), plain_errors():
        st.markdown("Reads from the database again, as a new version. Earlier runs keep their data.")
        request_for = database_form.refresh_requests(dataset.definition())
        for number, query in enumerate({query.database: query for query in queries}.values()):
            st.caption(literal(query.place))
            database_form.ask_password(request_for(query), f"refresh-{number}")
        if st.button("Refresh now", type="primary", key=f"refresh-{dataset.id}"):
            earlier = dataset.definition()
            with reading_progress() as progress:
                dataset.change(session.sources(progress).refreshing(earlier, request_for))
            if dataset.definition() == earlier:
                tell("Nothing has changed in the database.")
            else:
                undo = partial(dataset.change, lambda now: replace(earlier, choices=now.choices))
                tell(f"{dataset.name()} was refreshed.", undo)
            st.rerun()


def _set_source(dataset: StoredDataset, source: Source) -> None:
    dataset.change(lambda definition: replace(definition, source=source))


def _ask_way(ways: list[str]) -> str:
    way = st.segmented_control("Source", ways, default=UPLOAD, required=True, label_visibility="collapsed")
    st.session_state.usual_way = way if way in WAYS else UPLOAD
    return way


def _load(chosen: Chosen, key: str, start: ReadOptions) -> Source | None:
    def load(reading: ReadOptions) -> Source:
        with reading_progress() as progress:
            return session.sources(progress).load(chosen.given, reading)

    return read_chosen(chosen, key, start, load)


def _open(chosen: Chosen) -> None:
    given, examples = chosen.given, None
    if (
        isinstance(given, list)
        and len(given) == 2
        and all(name.lower().endswith(".zip") for name, _ in given)
    ):
        names = [literal(name) for name, _ in given]
        place = st.radio("Which ZIP holds your known positives?", [0, 1], None, names.__getitem__)
        if place is None:
            return
        chosen, examples = (
            replace(chosen, given=[given[1 - place]]),
            session.sources().load_second([given[place]]),
        )
    if (source := _load(chosen, "new", ReadOptions())) is None:
        return
    dataset, how = opening.open_source(Workspace.open().datasets, source, examples)
    if how is not Opened.NEW:
        tell(how.value)
    empty("new")
    address.open_dataset(dataset.id)
    st.rerun()
