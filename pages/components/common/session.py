"""What a browser tab remembers, and what the server keeps in memory for all tabs."""

import itertools
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from pu_core.data.attachments.joining import Joined
from pu_core.data.dataset import Dataset
from pu_core.data.findings import Finding, check_data
from pu_core.data.label_columns import label_values
from pu_core.data.roles import ColumnProfile, profile_columns
from pu_core.data.samples import Sample
from pu_core.data.spec import DataSpec
from pu_core.errors import InputError
from pu_core.io.tables.reader import Table
from pu_core.locations import PathAllowlist
from pu_core.ranking.ranked import RankedRows
from pu_core.workspace.points import Points
from pu_core.workspace.results import Results
from pu_core.workspace.run import Run
from pu_core.workspace.spec import RunSpec, spec_of
from pu_core.workspace.store import Workspace

SET_UP, WATCH, ALL_RUNS = "New run", "Watch", "All runs"
_MOST_VALUES = 200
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
    source: str = ""  # the digest of the table as it was read, before other files were joined to it
    edges: str | None = None
    joins: tuple[Joined, ...] = ()
    originals: pd.DataFrame | None = None

    def __post_init__(self) -> None:
        self.source = self.source or self.digest


def open_table(table: Table) -> OpenTable:
    digest = Workspace.open().add_table(table.cells, table.name)
    return remember(OpenTable(digest, table.name, table.notes, table.skipped, originals=table.originals))


def open_sample(sample: Sample) -> None:
    table = open_table(sample.table())
    if edges := sample.edges():
        table.edges = Workspace.open().add_table(edges.cells, edges.name)
    table.spec = replace(sample.spec(profiles(table.digest)), table=table.digest, edges=table.edges)
    st.session_state.method = sample.method


def allowlist() -> PathAllowlist:
    return PathAllowlist.for_server(st.get_option("server.address"))


def current_table() -> OpenTable | None:
    """This tab's table or, in a new tab, that of the latest run."""
    if "table" not in st.session_state:
        for run in Workspace.open().runs()[:1]:
            with suppress(InputError):
                open_data(spec_of(run).data)
    return st.session_state.get("table")


def repeat(spec: RunSpec) -> None:
    """Fill the form for a new run from an earlier one."""
    open_data(spec.data)
    st.session_state.update(draft=spec, method=spec.method)


def open_data(data: DataSpec) -> None:
    remember(OpenTable(data.table, data.name, spec=data, edges=data.edges))


def remember(table: OpenTable) -> OpenTable:
    st.session_state.pop("draft", None)
    st.session_state.update(table=table, edition=st.session_state.get("edition", 0) + 1, view=SET_UP)
    return table


def mend(spec: DataSpec) -> None:
    """Change the Data page's answers. Its widgets start again from them."""
    st.session_state.table.spec = spec
    st.session_state.edition += 1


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
    return Workspace.open().dataset(spec, cells(spec.table))


@st.cache_resource(max_entries=4, show_spinner="Checking the data…")
def findings(spec: DataSpec) -> list[Finding]:
    return check_data(dataset(spec), spec, profiles(spec.table))


@st.cache_resource(max_entries=16, show_spinner=False)
def values_of(digest: str, column: str) -> dict[str, int]:
    return dict(itertools.islice(label_values(cells(digest)[column]).items(), _MOST_VALUES))


@st.cache_resource(max_entries=3, show_spinner=False, hash_funcs={type(Path()): str})
def results(run: Run) -> Results:
    return Results(Workspace.open(), run, cells)


@st.cache_resource(max_entries=3, show_spinner=False, hash_funcs=BY_RUN)
def ranked(results: Results) -> RankedRows:
    return RankedRows(results)


@st.cache_resource(max_entries=3, show_spinner=False, hash_funcs=BY_RUN)
def points(results: Results) -> Points:
    return Points(results)
