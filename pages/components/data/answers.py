"""The Data page's widgets, bound to a data set's stored choices."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from pages.components.common.forms import Binding, bound
from pu_core.data.definition import Choices
from pu_core.workspace.datasets.building import Build
from pu_core.workspace.datasets.stored import StoredDataset


@dataclass(frozen=True)
class Answers:
    """Each widget saves only its own change, so that two tabs do not undo each other's."""

    dataset: StoredDataset
    build: Build

    @property
    def choices(self) -> Choices:
        return self.build.definition.choices

    def key(self, name: str) -> str:
        return f"{self.dataset.id}-{name}"

    def bind(self, name: str, shown: object, edit: Callable[[Choices, Any], Choices]) -> Binding:
        return bound(self.key(name), shown, lambda value: self.dataset.choose(lambda now: edit(now, value)))

    def field(self, name: str, shown: object) -> Binding:
        """For a widget whose value is a field of `Choices`."""
        return self.bind(name, shown, lambda choices, value: replace(choices, **{name: value}))
