"""What the server keeps in memory for all tabs."""

import itertools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from pu_core.data.definition import DatasetDefinition
from pu_core.data.label_columns import label_values
from pu_core.io.tables.reader import Progress
from pu_core.locations import PathAllowlist
from pu_core.ranking.ranked import RankedRows, bearing_on_lists
from pu_core.review.reviewer import Reviewer
from pu_core.workspace.datasets.building import Build
from pu_core.workspace.datasets.sources import Sources
from pu_core.workspace.datasets.stored import StoredDataset
from pu_core.workspace.points import Points
from pu_core.workspace.results import Results
from pu_core.workspace.run import Run
from pu_core.workspace.store import Workspace

_MOST_VALUES = 200
BY_RUN: dict[Any, Any] = {Results: lambda results: str(results.run.folder)}  # for cached functions


def allowlist() -> PathAllowlist:
    return PathAllowlist.for_server(st.get_option("server.address"))


def sources(progress: Progress | None = None) -> Sources:
    return Sources(Workspace.open().content, allowlist(), progress)


def build(dataset: StoredDataset) -> Build:
    return Build(dataset.name(), dataset.definition(), Workspace.open().content, memo)


def memo(stage: str, inputs: object, make: Callable[[], Any]) -> Any:
    """Tables are large, so fewer of them are kept."""
    keep = _large if stage in ("source", "assembly", "related", "dataset", "identity") else _small
    return keep(stage, repr(inputs), make)


@st.cache_resource(max_entries=8, show_spinner="Checking the data…")
def _large(stage: str, inputs: str, _make: Callable[[], Any]) -> Any:
    return _make()


@st.cache_resource(max_entries=48, show_spinner="Checking the data…")
def _small(stage: str, inputs: str, _make: Callable[[], Any]) -> Any:
    return _make()


@st.cache_resource(max_entries=2, show_spinner="Opening the table…")
def cells(digest: str) -> pd.DataFrame:
    return Workspace.open().content.table(digest)


def values_of(column: pd.Series, digest: str) -> dict[str, int]:
    return values_in(digest, str(column.name), lambda: column)


def values_in(digest: str, name: str, read: Callable[[], pd.Series]) -> dict[str, int]:
    """The commonest values of a column of the table with this hash. It is read only if they are not known."""
    return memo(
        "values", (digest, name), lambda: dict(itertools.islice(label_values(read()).items(), _MOST_VALUES))
    )


@st.cache_resource(max_entries=3, show_spinner=False, hash_funcs={type(Path()): str})
def results(run: Run) -> Results:
    return Results(Workspace.open(), run, cells)


def ranked(results: Results) -> RankedRows:
    """With the run's cut-off and its data set's exclusions as they are now."""
    return _ranked(results, bearing_on_lists(results.dataset.definition()), results.threshold)


@st.cache_resource(max_entries=3, show_spinner=False, hash_funcs=BY_RUN | {DatasetDefinition: repr})
def _ranked(results: Results, definition: DatasetDefinition, threshold: float) -> RankedRows:
    return RankedRows(results, definition)


def reviewer(results: Results) -> Reviewer:
    return _reviewer(results, bearing_on_lists(results.dataset.definition()))


@st.cache_resource(max_entries=3, show_spinner=False, hash_funcs=BY_RUN | {DatasetDefinition: repr})
def _reviewer(results: Results, definition: DatasetDefinition) -> Reviewer:
    return Reviewer(_ranked(results, definition, results.threshold))


def points(results: Results) -> Points:
    return _points(results, results.threshold)


@st.cache_resource(max_entries=3, show_spinner=False, hash_funcs=BY_RUN)
def _points(results: Results, threshold: float) -> Points:
    return Points(results)


def forget_data() -> None:
    """After the trash is emptied, nothing in memory may name a file that is gone."""
    for cached in (_large, _small, cells, results, _ranked, _reviewer, _points):
        cached.clear()
