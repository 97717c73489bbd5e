"""Loading a new data set, or the next version of one."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from pages.components.common import address, session
from pages.components.common.actions import button, tell
from pages.components.common.forms import ask_date
from pages.components.common.text import literal, plain_errors
from pages.components.common.waiting import reading_progress
from pages.components.data import database_form, file_form, more_files
from pages.components.data.file_form import UPLOAD, WAYS, Chosen, ask_file, read_chosen
from pu_core.data.definition import LASTING, Purpose, Source
from pu_core.data.samples import SAMPLES
from pu_core.errors import told_apart
from pu_core.io.databases.addresses import Query
from pu_core.io.tables.options import ReadOptions
from pu_core.studio.dataset import Dataset
from pu_core.studio.versions import OPTIONS, VersionOptions

_SAMPLE = "Sample"
_WHAT = "A table, or a ZIP of images or texts"


def new_dataset() -> None:
    way = _ask_way([*WAYS, _SAMPLE])
    if way == _SAMPLE:
        with st.container(horizontal=True):
            for sample in SAMPLES.values():
                button(
                    sample.title,
                    partial(_open_sample, sample.key),
                    f"sample-{sample.key}",
                    help=sample.summary,
                )
        return
    with plain_errors():
        if chosen := ask_file(way, _WHAT, "new"):
            _open(chosen)
    st.markdown("Bring everyone, not only the positives. You need no confirmed negatives.")
    st.expander("What can I load?", type="compact").markdown(
        "- **A table** with a row for each case. Known positives can be a column, or a second file.\n"
        "- **Transactions or other events** go in as a second file, in the next step.\n"
        "- **A literature search**, as RIS or PubMed files.\n"
        "- **Images or texts**, in the folders `positive` and `unlabeled`.\n"
        "- **No positives yet?** Load the data, and search it for the first few."
    )


def _open_sample(name: str) -> None:
    address.open_dataset(session.workspace().sample(name).id)


def new_version(dataset: Dataset) -> None:
    st.subheader(f"A new version of {literal(dataset.name)}", anchor=False)
    st.markdown("Give the next file. Your choices, exclusions, verdicts and earlier versions stay.")
    key, now = f"version-{dataset.id}", dataset.definition
    database_form.start_at(now.source.query)
    with plain_errors():
        name = st.text_input(
            "Its name, if you like", placeholder="Such as February", width=320, key=f"{key}-name"
        )
        way = _ask_way([*WAYS])
        chosen = ask_file(way, _WHAT, key)
        options = _ask_second_files(dataset, way, key)
        # With second files to ask for, the table's arrival is not yet the end of the form.
        is_ready = chosen is not None
        if options:
            is_given = chosen or any(options.values())
            is_ready = st.button("Make the new version", type="primary", disabled=not is_given)

        def add(reading: ReadOptions) -> bool:
            given = {name: value for name, value in options.items() if value} | {
                "name": name,
                "keep_events": True,
            }
            wanted = VersionOptions.of(
                chosen and chosen.given, allowlist=session.workspace().allowlist, **given
            )
            with reading_progress() as progress:
                undo = dataset.add_version(
                    wanted, database_form.refresh_requests(now), progress, reading, False
                )
            tell(
                f"This is now {dataset.build.name}." if undo else "This is the data that it has already.",
                undo,
            )
            return True

        take = add if is_ready else lambda _: False
        if read_chosen(chosen, key, now.source.reading, take) if chosen else take(now.source.reading):
            for each in (key, *(f"{key}-{option}" for option in options)):
                file_form.clear(each)
            address.put(view=None)
            st.rerun()
    st.button("Back", icon=":material/arrow_back:", on_click=partial(address.put, view=None))


def _ask_second_files(dataset: Dataset, way: str, key: str) -> dict[str, Any]:
    """By their options' names. Queries need no asking, since they are run again."""
    options: dict[str, Any] = {}
    now = dataset.definition
    for purpose, option in OPTIONS.items():
        files = [each.source.name for each in now.attached(purpose) if not each.source.query]
        if files and purpose not in LASTING:
            label = (
                f"{more_files.TITLES[purpose]}: in place of {literal(', '.join(files))}, which otherwise "
                "stays"
            )
            chosen = ask_file(way, label, f"{key}-{option}", "")
            options[option] = chosen and chosen.given
    return options | _ask_cutoff(dataset, key)


def _ask_cutoff(dataset: Dataset, key: str) -> dict[str, Any]:
    cutoff = dataset.definition.choices.cutoff
    if not (dataset.definition.attached(Purpose.EVENTS) and cutoff) or dataset.build.column(cutoff):
        return {}
    return {"cutoff": ask_date(f"Cut-off, so far {literal(cutoff)}", key=f"{key}-cutoff")}


def offer_refreshing(dataset: Dataset, queries: list[Query]) -> None:
    """Its password is asked for again in a new tab, since it is not stored."""
    with st.popover("Refresh", icon=":material/refresh:"), plain_errors():
        st.markdown("Reads from the database again, as a new version. Earlier runs keep their data.")
        request_for = database_form.refresh_requests(dataset.definition)
        for number, query in enumerate({query.database: query for query in queries}.values()):
            st.caption(literal(query.place))
            database_form.ask_password(request_for(query), f"refresh-{number}")
        cutoff = _ask_cutoff(dataset, f"refresh-{dataset.id}")
        if st.button("Refresh now", type="primary", key=f"refresh-{dataset.id}"):
            with reading_progress() as progress:
                options = VersionOptions.of(None, keep_events=True, **cutoff)
                undo = dataset.add_version(options, request_for, progress, must_train=False)
            tell(f"{dataset.name} was refreshed." if undo else "Nothing has changed in the database.", undo)
            st.rerun()


def _ask_way(ways: list[str]) -> str:
    way = st.segmented_control("Source", ways, default=UPLOAD, required=True, label_visibility="collapsed")
    st.session_state.usual_way = way if way in WAYS else UPLOAD
    return way


def _load(chosen: Chosen, key: str, start: ReadOptions) -> Source | None:
    def load(reading: ReadOptions) -> Source:
        with reading_progress() as progress:
            return session.workspace().sources(progress).load(chosen.given, reading)

    return read_chosen(chosen, key, start, load)


def _ask_which(names: list[str]) -> tuple[int, Purpose | None] | None:
    """Of two files: the place of the main one, and what the other is for, unless they make one table."""
    titles = [*(literal(name) for name in told_apart(names)), "Both: they are parts of one set"]
    if all(name.lower().endswith(".zip") for name in names):
        place = st.radio("Which ZIP holds your known positives?", [0, 1], None, titles.__getitem__)
        return None if place is None else (1 - place, Purpose.POSITIVES)
    place = st.radio(
        "Which file has a row for each case?", [0, 1, 2], None, titles.__getitem__, horizontal=True
    )
    if place == 2:
        return 0, None
    purposes = more_files.TITLES
    purpose = st.radio("What does the other hold?", purposes, None, purposes.__getitem__, horizontal=True)
    return None if place is None or purpose is None else (place, purpose)


def _open(chosen: Chosen) -> None:
    workspace, files = session.workspace(), chosen.given
    second, purpose = None, None
    if isinstance(files, list) and len(files) == 2 and not workspace.sources().is_one_set(files):
        if not (answer := _ask_which([name for name, _ in files])):
            return
        place, purpose = answer
        if purpose:
            chosen, second = replace(chosen, given=[files[place]]), [files[1 - place]]
    if (source := _load(chosen, "new", ReadOptions())) is None:
        return
    examples = workspace.sources().load_second(second) if second and purpose == Purpose.POSITIVES else None
    dataset, how = workspace.open_source(source, examples)
    if second and purpose and not examples:
        dataset.attach(purpose, second)
    if how:
        tell(how)
    file_form.clear("new")
    address.open_dataset(dataset.id)
    st.rerun()
