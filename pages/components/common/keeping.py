"""What a tab keeps in memory: a slow result until its request changes, and a widget until it is emptied."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import streamlit as st

from pu_core.errors import counted
from pu_core.io.tables.reader import Progress

T = TypeVar("T")


def once(key: str, request: Any, make: Callable[[], T], waiting: str = "Reading…") -> T:
    if st.session_state.get(f"{key}-read", [None])[0] != request:
        with st.spinner(waiting, show_time=True):
            st.session_state[f"{key}-read"] = (request, make())
    return st.session_state[f"{key}-read"][1]


def fresh(key: str) -> str:
    """A widget's key, which `empty` changes."""
    return f"{key}-{st.session_state.get(f'{key}-taken', 0)}"


def empty(key: str) -> None:
    """Clear a widget, now that its file is stored."""
    st.session_state[f"{key}-taken"] = st.session_state.get(f"{key}-taken", 0) + 1


@contextmanager
def reading_progress() -> Iterator[Progress]:
    count = st.empty()

    def show(n_rows: int) -> None:
        count.caption(f"{counted(n_rows, 'row')} so far")

    try:
        with st.spinner("Reading…", show_time=True):
            yield show
    finally:
        count.empty()
