"""One data set's folder. Listing data sets loads no library."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from pu_core.errors import InputError
from pu_core.files import write_json, writing
from pu_core.records import Json, from_json
from pu_core.workspace.content import ContentStore
from pu_core.workspace.datasets.audits import Audits
from pu_core.workspace.datasets.lists import StoredLists
from pu_core.workspace.folders import NamedFolder

if TYPE_CHECKING:
    from pu_core.data.definition import Choices, DatasetDefinition, Source
    from pu_core.workspace.datasets.verdict_log import VerdictLog


@dataclass(frozen=True)
class StoredDataset(NamedFolder):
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
        from pu_core.data.definition import DatasetDefinition

        try:
            return from_json(DatasetDefinition, json.loads(self.path.read_bytes()))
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
        records = (self.path, self.verdicts.path, self.audits.path, *self.lists.folder.glob("*.json"))
        return any(name in path.read_bytes() for path in records if path.is_file() for name in names)

    def create(self, name: str, definition: "DatasetDefinition") -> None:
        """The definition comes last, since it is what makes the folder a data set."""
        with writing(self.folder):
            self.folder.mkdir(exist_ok=True)
        self.set_name(name)
        write_json(self.path, asdict(definition))

    def change(self, edit: "Callable[[DatasetDefinition], DatasetDefinition]") -> None:
        with self._changing():
            write_json(self.path, asdict(edit(self.definition())))

    def choose(self, edit: "Callable[[Choices], Choices]") -> None:
        self.change(lambda definition: replace(definition, choices=edit(definition.choices)))

    @property
    def verdicts(self) -> "VerdictLog":
        from pu_core.workspace.datasets.verdict_log import VerdictLog

        return VerdictLog(self.folder / "verdicts.jsonl")

    @property
    def audits(self) -> Audits:
        return Audits(self.folder / "audits.json", ContentStore(self.folder.parents[1]))

    @property
    def lists(self) -> StoredLists:
        return StoredLists(self.folder / "lists")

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
