"""Widgets whose values are stored, and so outlive a reload and a restart."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import date
from typing import Any, TypedDict

import streamlit as st

from pages.components.common import address
from pages.components.common.actions import guarded
from pu_core.records import Json
from pu_core.workspace.datasets.stored import StoredDataset

_EARLIEST, _LATEST = date(1900, 1, 1), date(2200, 1, 1)


class Binding(TypedDict):
    key: str
    on_change: Callable[[], None]


def bound(key: str, value: object, save: Callable[[Any], object]) -> Binding:
    """A widget's options, so that it shows `value` and gives each change to `save`."""
    # Another page's widget with this key leaves its value in the session, but this page's starts without it.
    if address.is_page_new() or key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    return {"key": key, "on_change": guarded(lambda: save(st.session_state[key]))}


@dataclass(frozen=True)
class Form:
    """What is entered for one data set. Each tab keeps its own entries; a new one starts from the latest."""

    dataset: StoredDataset
    name: str

    @property
    def _key(self) -> str:
        return f"form-{self.dataset.id}-{self.name}"

    @property
    def values(self) -> Json:
        if self._key not in st.session_state:
            st.session_state[self._key] = self.dataset.draft(self.name)
        return st.session_state[self._key]

    def set(self, name: str, value: object) -> None:
        self.start(self.values | {name: value})

    def start(self, values: Json) -> None:
        self.dataset.save_draft(self.name, values)
        st.session_state[self._key] = values

    def bind(self, name: str, default: object, options: Collection[Any] | None = None) -> Binding:
        value = self.values.get(name, default)
        if options is not None and isinstance(default, list):
            value = [each for each in value if each in options]
        elif options is not None and value not in options:
            value = default
        return bound(f"{self._key}-{name}", value, lambda entered: self.set(name, entered))


def ask_date(label: str, **options: Any) -> date | None:
    chosen = st.date_input(label, None, _EARLIEST, _LATEST, format="YYYY-MM-DD", width=200, **options)
    return chosen if isinstance(chosen, date) else None
