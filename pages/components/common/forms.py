"""Widgets whose values are stored, and so outlive a reload and a restart."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from typing import Any, TypedDict

import streamlit as st
from streamlit.runtime.state import get_session_state

from pages.components.common import address
from pages.components.common.actions import guarded
from pu_core.data.definition import Choices
from pu_core.datasets.building import Build
from pu_core.studio.dataset import Dataset
from pu_core.studio.questions import DataQuestions

_EARLIEST, _LATEST = date(1900, 1, 1), date(2200, 1, 1)


class Binding(TypedDict):
    key: str
    on_change: Callable[[], None]


def bound(
    key: str, value: object, save: Callable[[Any], object], titles: Mapping[Any, Any] | None = None
) -> Binding:
    """A widget's options, so that it shows `value` and gives each change to `save`.

    The browser knows a choice only by its title. So when `titles` change, the widget is another one.
    """
    if titles is not None:
        key = f"{key}-{hash(tuple(map(str, titles.items())))}"
    # Another page's widget with this key leaves its value in the session, but this page's starts without it.
    if address.is_page_new() or not _is_in_browser(key) or st.session_state[key] != value:
        st.session_state[key] = value
    return {"key": key, "on_change": guarded(lambda: save(st.session_state[key]))}


def _is_in_browser(key: str) -> bool:
    """A widget that is still loading has missed its value. It would come up empty, and then save that."""
    state = get_session_state()._state  # noqa: SLF001 (nothing public tells what the browser has sent)
    return state._get_widget_id(key) in state._new_widget_state.states  # noqa: SLF001


@dataclass(frozen=True)
class Form:
    """What is entered for one data set. Each tab keeps its own entries; a new one starts from the latest."""

    dataset: Dataset
    name: str

    @property
    def _key(self) -> str:
        return f"form-{self.dataset.id}-{self.name}"

    @property
    def values(self) -> dict[str, Any]:
        if self._key not in st.session_state:
            st.session_state[self._key] = self.dataset.draft(self.name)
        return st.session_state[self._key]

    def set(self, name: str, value: object) -> None:
        self.start(self.values | {name: value})

    def start(self, values: dict[str, Any]) -> None:
        self.dataset.save_draft(self.name, values)
        st.session_state[self._key] = values

    def bind(self, name: str, default: object, options: Collection[Any] | None = None) -> Binding:
        value = self.values.get(name, default)
        if options is not None and isinstance(default, list):
            value = [each for each in value if each in options]
        elif options is not None and value not in options:
            value = default
        titles = options if isinstance(options, Mapping) else None
        return bound(f"{self._key}-{name}", value, partial(self.set, name), titles)


@dataclass(frozen=True)
class Answers:
    """Widgets for a data set's choices. Each saves only its own change, so two tabs undo nothing."""

    dataset: Dataset
    build: Build

    @property
    def choices(self) -> Choices:
        return self.build.definition.choices

    @property
    def questions(self) -> DataQuestions:
        return DataQuestions(self.build)

    def key(self, name: str) -> str:
        return f"{self.dataset.id}-{name}"

    def bind(
        self,
        name: str,
        shown: object,
        edit: Callable[[Choices, Any], Choices],
        titles: Mapping[Any, Any] | None = None,
    ) -> Binding:
        return bound(
            self.key(name), shown, lambda value: self.dataset.choose(lambda now: edit(now, value)), titles
        )

    def field(self, name: str, shown: object) -> Binding:
        """For a widget whose value is a field of `Choices`."""
        return self.bind(name, shown, lambda choices, value: replace(choices, **{name: value}))


def ask_date(label: str, **options: Any) -> date | None:
    chosen = st.date_input(label, None, _EARLIEST, _LATEST, format="YYYY-MM-DD", width=200, **options)
    return chosen if isinstance(chosen, date) else None
