"""The page's address says what it shows, so a reload, Back and a second tab all show the same.

A link to another page carries no address, so the session remembers the last one.
"""

import time
from dataclasses import dataclass
from typing import TYPE_CHECKING, NoReturn

import streamlit as st

from pu_core.studio.workspace import Workspace

if TYPE_CHECKING:  # Home does not wait for the libraries that these load
    from pu_core.studio.dataset import Dataset
    from pu_core.studio.run import Run

NEW = "new"  # in place of a data set's ID
SET_UP, WATCH, ALL_RUNS = "new", "watch", "all"  # the views of Train
_CROSSING_SECONDS = 2


@dataclass(frozen=True)
class _Change:
    before: dict[str, str]
    after: dict[str, str]
    time: float


def named(name: str) -> str | None:
    return st.query_params.get(name)


def remembered(name: str) -> str | None:
    return st.session_state.get(f"address-{name}")


def remember(**values: str | None) -> None:
    """A page's view is remembered under that page's name, such as train="watch"."""
    st.session_state.update({f"address-{name}": value for name, value in values.items()})


def put(**values: str | None) -> None:
    """Change the address. None removes a part."""
    remember(**{name: value for name, value in values.items() if (name, value) != ("dataset", NEW)})
    now = st.query_params.to_dict()
    if (wanted := {name: value for name, value in (now | values).items() if value}) != now:
        earlier: _Change | None = st.session_state.get("address_change")
        st.session_state.address_change = _Change(
            earlier.before if earlier else now, wanted, time.monotonic()
        )
        st.query_params.from_dict(wanted)


def enter(page: str) -> None:
    """A second request can leave the browser while that has the old address. Keep the new one."""
    change: _Change | None = st.session_state.get("address_change")
    is_same_page = st.session_state.get("address_page") == page
    st.session_state.address_page = page
    if not is_same_page:
        st.session_state.is_page_drawn = False
        st.session_state.address_visit = visit() + 1
    if change is None:
        return
    if not is_same_page or time.monotonic() - change.time > _CROSSING_SECONDS:
        del st.session_state.address_change
    elif st.query_params.to_dict() == change.before:
        st.query_params.from_dict(change.after)


def leave() -> None:
    """The page is drawn, so an old address from here on means that the user went back."""
    st.session_state.pop("address_change", None)
    st.session_state.is_page_drawn = True


def is_page_new() -> bool:
    return not st.session_state.get("is_page_drawn")


def visit() -> int:
    """It changes whenever the user comes to another page."""
    return st.session_state.get("address_visit", 0)


def open_dataset(dataset_id: str) -> None:
    put(dataset=dataset_id, run=None, comparison=None, list=None, view=None, chart=None)
    remember(train=None, compare=None, review=None, use=None)


def switch(page: str, view: str | None = None, run: "Run | None" = None) -> NoReturn:
    remember(**{page: view})
    if run is not None:
        remember(run=run.id, dataset=run.dataset_id)
    st.switch_page(f"pages/{page}.py")


def watch(run: "Run") -> None:
    """On the Train page."""
    put(dataset=run.dataset_id, run=run.id, view=WATCH)


def dataset(workspace: Workspace) -> "Dataset | None":
    """One that the address names may be gone. Without an address it is the last one, or else the latest."""
    of_run = (run_id := named("run")) and workspace.run_at(run_id).dataset_id
    if (dataset_id := of_run or named("dataset")) and dataset_id != NEW:
        return workspace.dataset(dataset_id)
    last = workspace.dataset(remembered("dataset") or "")
    return last if last.is_present else next(iter(workspace.datasets()), None)
