"""Slow things that are done while the user reads, so that Home appears at once and training starts soon."""

import gc
from contextlib import suppress
from importlib import import_module

import streamlit as st

from pu_core.errors import InputError
from pu_core.execution import queue
from pu_core.execution.compile_job import CompileJob
from pu_core.workspace.run import State
from pu_core.workspace.store import Workspace

_SLOW_TO_IMPORT = (
    "pu_core.workspace.results",
    "pu_core.reporting.plots.curves",
    "pages.components.data.dataset_view",
    "pyarrow.parquet",
)


def warm_up() -> None:
    queue.wake(Workspace.open())
    _load_libraries()


def compile_maps() -> None:
    """Once for each workspace. If it fails, the map says so when it is asked for."""
    with suppress(InputError):
        if (job := CompileJob(Workspace.open())).state() not in (State.FINISHED, State.RUNNING):
            job.start()


# The cache's lock also keeps two script threads from meeting in a half-imported library.
@st.cache_resource(show_spinner=False)
def _load_libraries() -> None:
    for module in _SLOW_TO_IMPORT:
        import_module(module)
    gc.freeze()  # Streamlit collects garbage after each click, and need not look through the libraries
