"""A workspace's data sets: finding them, and making new ones."""

import itertools
import secrets
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from pu_core.errors import InputError
from pu_core.files import write_bytes, writing
from pu_core.workspace.datasets.stored import StoredDataset

if TYPE_CHECKING:
    from pu_core.data.definition import DatasetDefinition


class Opened(Enum):
    """How a data set was come by, and what there is to say of that."""

    NEW = ""
    FOUND = "You loaded this data before, so here it is with your choices. “Make a copy” lets you try others."
    RECOVERED = (
        "The record of this data set was damaged. Its verdicts, lists and runs are back, but not its earlier "
        "choices and second files, such as exclusions."
    )


@dataclass(frozen=True)
class Catalogue:
    folder: Path

    def at(self, dataset_id: str) -> StoredDataset:
        """Whether or not it exists. An ID may come from an address, and must not lead out of the folder."""
        return StoredDataset(self.folder / (dataset_id if dataset_id.isalnum() else "none")[:40])

    def all(self, with_trashed: bool = False) -> list[StoredDataset]:
        """The most recently used first."""
        found = (StoredDataset(path.parent) for path in self.folder.glob("*/dataset.json"))
        shown = (each for each in found if with_trashed or each.is_present())
        return sorted(shown, key=lambda each: each.used, reverse=True)

    def create(self, name: str, definition: "DatasetDefinition") -> StoredDataset:
        dataset = self.at(secrets.token_hex(5))
        dataset.create(self.free_name(name), definition)
        return dataset

    def find_or_create(
        self, name: str, definition: "DatasetDefinition", is_same: "Callable[[DatasetDefinition], bool]"
    ) -> tuple[StoredDataset, Opened]:
        """The latest data set that `is_same`, or else a damaged one of this source, or else a new one."""
        with FileLock(self.folder / "create.lock"):
            damaged = []
            for dataset in self.all():
                try:
                    if is_same(dataset.definition()):
                        dataset.touch()
                        return dataset, Opened.FOUND
                except InputError:
                    damaged.append(dataset)
            for dataset in damaged:
                if dataset.was_of(definition.source):
                    write_bytes(dataset.path.with_suffix(".damaged"), dataset.path.read_bytes())
                    dataset.create(dataset.name(), definition)
                    return dataset, Opened.RECOVERED
            return self.create(name, definition), Opened.NEW

    def copy(self, original: StoredDataset) -> StoredDataset:
        """The same sources, choices and verdicts, without the runs."""
        original.check_present()
        copy = self.at(secrets.token_hex(5))
        with writing(copy.folder):
            skipped = shutil.ignore_patterns(original.path.name, "*.lock", "*.partial")
            shutil.copytree(original.folder, copy.folder, ignore=skipped)
        copy.create(self.free_name(original.name()), original.definition())
        return copy

    def free_name(self, name: str) -> str:
        taken = {dataset.name() for dataset in self.all()}
        names = itertools.chain([name], (f"{name[:110]} ({number})" for number in itertools.count(2)))
        return next(each for each in names if each not in taken)
