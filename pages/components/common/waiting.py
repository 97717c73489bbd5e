"""What a tab keeps in memory while it waits for slow work."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import streamlit as st

from pages.components.common.actions import button
from pages.components.common.text import message
from pu_core.errors import counted
from pu_core.execution.background import Job
from pu_core.runs.folder import State

T = TypeVar("T")


def once(key: str, request: Any, make: Callable[[], T], waiting: str = "Reading…") -> T:
    """The result, until its request changes. That must hold all that the result depends on."""
    if st.session_state.get(f"{key}-read", [None])[0] != request:
        with st.spinner(waiting, show_time=True):
            st.session_state[f"{key}-read"] = (request, make())
    return st.session_state[f"{key}-read"][1]


@contextmanager
def reading_progress() -> Iterator[Callable[[int], None]]:
    count = st.empty()

    def show(n_rows: int) -> None:
        count.caption(f"{counted(n_rows, 'row')} so far")

    try:
        with st.spinner("Reading…", show_time=True):
            yield show
    finally:
        count.empty()


def is_done(job: Job, waiting: str, failed: str) -> bool:
    """Start the job if nobody has. Until it has a result, say so, and draw the page again when it does."""
    if job.state() is None:
        job.start()
    state = job.state()
    if state == State.RUNNING:
        _wait_for(job, waiting)
    elif state == State.FAILED:
        st.error(message(f"{failed} {job.failure()}"))
        button("Try again", job.start, f"retry-{job.path('log')}")
    return state == State.FINISHED


@st.fragment(run_every=1)
def _wait_for(job: Job, waiting: str) -> None:
    if job.state() != State.RUNNING:
        st.rerun()
    st.info(waiting, icon="spinner")
