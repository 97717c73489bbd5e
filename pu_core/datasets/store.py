"""The data sets' folders: finding, making and changing them. Listing them loads no library."""

import itertools
import json
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from pu_core.datasets.folders import NamedFolder
from pu_core.errors import InputError
from pu_core.files import Json, write_bytes, write_json, writing

if TYPE_CHECKING:
    from pu_core.data.definition import DatasetDefinition, Source

LOANS = "loans"  # the folder of the rows that reviewers hold


@dataclass(frozen=True)
class DatasetFolder(NamedFolder):
    """Each change is made under a lock, to what is stored at that moment, so two tabs lose nothing."""

    noun = "data set"

    @property
    def path(self) -> Path:
        return self.folder / "dataset.json"

    def exists(self) -> bool:
        return self.path.exists()

    @property
    def used(self) -> datetime:
        """When it was last changed or trained on."""
        with suppress(OSError):
            return datetime.fromtimestamp(self.path.stat().st_mtime).astimezone()
        return datetime.fromtimestamp(0).astimezone()

    def touch(self) -> None:
        if self.exists():
            with writing(self.path):
                self.path.touch()

    def definition(self) -> "DatasetDefinition":
        from pu_core.data.definition import DatasetDefinition, StoredDefinition

        try:
            return DatasetDefinition(**vars(StoredDefinition.read(self.path.read_bytes())))
        except FileNotFoundError as error:
            raise InputError("This data set was deleted.") from error
        except (OSError, ValueError) as error:
            raise InputError(
                f"The data set {self.name()} cannot be opened: {self.path} is damaged. Load its file again, "
                "which brings back its verdicts and runs."
            ) from error

    def was_of(self, source: "Source") -> bool:
        """Whether what is left of a damaged data set names this source."""
        names = {source.table.encode(), source.version.encode()}
        return any(name in path.read_bytes() for path in self.folder.rglob("*.json*") for name in names)

    def create(self, name: str, definition: "DatasetDefinition") -> None:
        """The definition comes last, since it is what makes the folder a data set."""
        with writing(self.folder):
            self.folder.mkdir(exist_ok=True)
        self.set_name(name)
        definition.record().save(self.path)

    def change(self, edit: "Callable[[DatasetDefinition], DatasetDefinition]") -> None:
        with self._changing():
            edit(self.definition()).record().save(self.path)

    def draft(self, form: str) -> Json:
        """What was last entered in one of the dashboard's forms."""
        with suppress(OSError, ValueError, TypeError):
            return dict(json.loads((self.folder / f"{form}.draft.json").read_bytes()))
        return {}

    def save_draft(self, form: str, values: Json) -> None:
        with self._changing():
            write_json(self.folder / f"{form}.draft.json", values)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        self.check_present()
        with writing(self.path), FileLock(self.folder / "change.lock"):
            yield


class Opened(Enum):
    """How a data set was come by, and what there is to say of that."""

    NEW = ""
    FOUND = "You loaded this data before, so here it is with your choices. “Make a copy” lets you try others."
    RECOVERED = (
        "The record of this data set was damaged. Its verdicts, lists and runs are back, but not its earlier "
        "choices and second files, such as exclusions."
    )


@dataclass(frozen=True)
class DatasetStore:
    folder: Path

    def at(self, dataset_id: str) -> DatasetFolder:
        """Whether or not it exists. An ID may come from an address, and must not lead out of the folder."""
        return DatasetFolder(self.folder / (dataset_id if dataset_id.isalnum() else "none")[:40])

    def all(self, with_trashed: bool = False) -> list[DatasetFolder]:
        """The most recently used first."""
        found = (DatasetFolder(path.parent) for path in self.folder.glob("*/dataset.json"))
        shown = (each for each in found if with_trashed or each.is_present())
        return sorted(shown, key=lambda each: each.used, reverse=True)

    def create(self, name: str, definition: "DatasetDefinition") -> DatasetFolder:
        dataset = self.at(secrets.token_hex(5))
        dataset.create(self.free_name(name), definition)
        return dataset

    def find_or_create(
        self, name: str, definition: "DatasetDefinition", is_same: "Callable[[DatasetDefinition], bool]"
    ) -> tuple[DatasetFolder, Opened]:
        """The latest data set that `is_same`, or else a damaged one of this source, or else a new one."""
        with FileLock(self.folder / "create.lock"):
            damaged = []
            for dataset in self.all():
                try:
                    stored = dataset.definition()
                except InputError:
                    damaged.append(dataset)
                    continue
                with suppress(InputError):  # it is not ready, and so another one
                    if is_same(stored):
                        dataset.touch()
                        return dataset, Opened.FOUND
            for dataset in damaged:
                if dataset.was_of(definition.source):
                    write_bytes(dataset.path.with_suffix(".damaged"), dataset.path.read_bytes())
                    dataset.create(dataset.name(), definition)
                    return dataset, Opened.RECOVERED
            return self.create(name, definition), Opened.NEW

    def copy(self, original: DatasetFolder) -> DatasetFolder:
        """The same sources, choices and verdicts, without the runs."""
        original.check_present()
        copy = self.at(secrets.token_hex(5))
        with writing(copy.folder):
            skipped = shutil.ignore_patterns(original.path.name, LOANS, "*.lock", "*.partial")
            shutil.copytree(original.folder, copy.folder, ignore=skipped)
        copy.create(self.free_name(original.name()), original.definition())
        return copy

    def free_name(self, name: str) -> str:
        taken = {dataset.name() for dataset in self.all()}
        names = itertools.chain([name], (f"{name[:110]} ({number})" for number in itertools.count(2)))
        return next(each for each in names if each not in taken)
