"""What a browser tab remembers, and what the server keeps in memory for all tabs."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from pu_core.data.dataset import Dataset, DataSpec, build_dataset
from pu_core.data.reader import Table
from pu_core.data.roles import ColumnProfile, profile_columns
from pu_core.data.samples import Sample
from pu_core.errors import InputError
from pu_core.runs.results import Results, spec_of
from pu_core.runs.run import Run
from pu_core.runs.spec import RunSpec
from pu_core.runs.workspace import Workspace

SET_UP, WATCH, ALL_RUNS = "New run", "Watch", "All runs"
KEPT: dict[str, Any] = {"persist_state": "session"}  # for a widget that must survive a visit elsewhere
BY_RUN: dict[Any, Any] = {Results: lambda results: str(results.run.folder)}  # for cached functions


@dataclass
class OpenTable:
    digest: str
    name: str
    notes: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()
    spec: DataSpec | None = None  # the latest choices on the Data page that made sense
    problem: str | None = None  # what is wrong with the choices made since


def open_table(table: Table) -> OpenTable:
    return _remember(
        OpenTable(Workspace.open().add_table(table.cells), table.name, table.notes, table.skipped)
    )


def open_sample(sample: Sample) -> None:
    table = open_table(sample.table())
    table.spec = replace(sample.spec(profiles(table.digest)), table=table.digest)


def current_table() -> OpenTable | None:
    """This tab's table or, in a new tab, that of the latest run."""
    if "table" not in st.session_state:
        for run in Workspace.open().runs()[:1]:
            with suppress(InputError):
                _open_data_of(spec_of(run))
    return st.session_state.get("table")


def repeat(spec: RunSpec) -> None:
    """Fill the form for a new run from an earlier one."""
    _open_data_of(spec)
    st.session_state.update(draft=spec, method=spec.method)


def _open_data_of(spec: RunSpec) -> None:
    _remember(OpenTable(spec.data.table, spec.data.name, spec=spec.data))


def _remember(table: OpenTable) -> OpenTable:
    st.session_state.pop("draft", None)
    st.session_state.update(table=table, edition=st.session_state.get("edition", 0) + 1, view=SET_UP)
    return table


def key(name: str) -> str:
    """A widget's key. Opening a table changes it, so that the widget starts afresh."""
    return f"{name}-{st.session_state.get('edition', 0)}"


def watch(run: Run) -> None:
    st.session_state.update(run_id=run.id, view=WATCH)


@st.cache_resource(max_entries=2, show_spinner="Opening the table…")
def cells(digest: str) -> pd.DataFrame:
    return Workspace.open().table(digest)


@st.cache_resource(max_entries=8, show_spinner="Looking at the columns…")
def profiles(digest: str) -> dict[str, ColumnProfile]:
    return profile_columns(cells(digest))


@st.cache_resource(max_entries=2, show_spinner="Checking the data…")
def dataset(spec: DataSpec) -> Dataset:
    return build_dataset(cells(spec.table), spec)


@st.cache_resource(max_entries=3, show_spinner=False, hash_funcs={type(Path()): str})
def results(run: Run) -> Results:
    return Results(Workspace.open(), run)
