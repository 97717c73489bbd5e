"""A data set's lists, which never change, and the outcomes that came in for each."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from filelock import FileLock

from pu_core.data.identity import RowIdentity
from pu_core.datasets.store import DatasetFolder
from pu_core.errors import InputError
from pu_core.files import write_bytes, writing
from pu_core.preparing.ids import places_of
from pu_core.records import Record


class StoredList(Record):
    """lists/ID.json. Its rows are named as verdicts name them, so it outlives its run and its version."""

    time: str
    run_id: str
    run_name: str
    version: str
    ids: list[str]  # best first; empty without IDs
    places: list[int]
    control: list[int]  # the control group's positions in those
    finds: tuple[float, float]  # the forecast's range, for both groups together
    by_audit: bool
    n_verdicts: int  # the length of the verdict log at the time
    # Format 3 lacks these.
    name: str = ""
    version_name: str = ""
    request: str = ""  # a hash of all that was asked for
    table: str | None = None  # its download
    cells: str | None = None  # the run's table, in which outcomes find their rows
    id_column: str | None = None

    @property
    def made(self) -> datetime:
        return datetime.fromisoformat(self.time).astimezone()

    @property
    def is_control(self) -> np.ndarray:
        return np.isin(np.arange(len(self.places)), self.control)

    def positions_in(self, identity: RowIdentity) -> np.ndarray:
        """Where a version of the data has each of its rows, or -1."""
        if self.version == identity.version:
            return identity.positions_of(pd.Series(self.places))
        if identity.content_column:  # a file's name may mean another file by now
            return np.full(len(self.places), -1)
        return identity.positions_named(pd.Series(self.ids, dtype="str"))

    def marks_in(self, identity: RowIdentity, rows: np.ndarray) -> np.ndarray:
        """Mark those of its `rows` in a version of the data."""
        return np.isin(np.arange(len(identity.cells)), self.positions_in(identity)[rows])


class OutcomePart(Record):
    """What one file said. Rows are named by their positions in the list."""

    time: str
    name: str
    converted: list[int]
    others: list[int] | None  # those who did not; None if that is all the rest


class Outcomes(Record):
    """lists/outcomes/ID.json"""

    parts: list[OutcomePart] = []

    def classes(self, size: int) -> np.ndarray:
        """By rank: 1, 0, or NaN while nothing is known. Whoever converted once has converted."""
        classes = np.full(size, np.nan)
        for part in self.parts:
            classes[slice(None) if part.others is None else part.others] = 0
        classes[[row for part in self.parts for row in part.converted]] = 1
        return classes


@dataclass(frozen=True)
class StoredLists:
    folder: Path

    @classmethod
    def of(cls, dataset: DatasetFolder) -> Self:
        return cls(dataset.folder / "lists")

    def locked(self) -> FileLock:
        with writing(self.folder):
            (self.folder / "outcomes").mkdir(parents=True, exist_ok=True)
        return FileLock(self.folder / "change.lock")

    def path_of(self, list_id: str) -> Path:
        """An ID may come from an address, and must not lead out of the folder."""
        return self.folder / f"{list_id[:40] if list_id.isalnum() else 'none'}.json"

    @property
    def stamp(self) -> int:
        """It changes with the lists and their outcomes."""
        paths = sorted([*self.folder.glob("*.json"), *self.folder.glob("*.discarded")])
        return hash((*paths, *(path.stat().st_mtime_ns for path in self.folder.glob("outcomes/*.json"))))

    def get(self, list_id: str) -> StoredList:
        try:
            return _read(self.path_of(list_id))
        except (OSError, ValueError) as error:
            raise InputError(
                f"The list {self.path_of(list_id)} is damaged. Move it away to go on."
            ) from error

    def all(self) -> dict[str, StoredList]:
        """By ID, the oldest first, without the discarded. One that is damaged is passed over."""
        found = {}
        for path in self.folder.glob("*.json"):
            with suppress(InputError):
                if not self.is_discarded(path.stem):
                    found[path.stem] = self.get(path.stem)
        return dict(sorted(found.items(), key=lambda each: each[1].time))

    def is_discarded(self, list_id: str) -> bool:
        return self.path_of(list_id).with_suffix(".discarded").exists()

    def set_discarded(self, list_id: str, is_discarded: bool) -> None:
        mark = self.path_of(list_id).with_suffix(".discarded")
        write_bytes(mark, b"") if is_discarded else mark.unlink(missing_ok=True)

    def _outcomes_path(self, list_id: str) -> Path:
        return self.folder / "outcomes" / self.path_of(list_id).name

    def outcomes(self, list_id: str) -> Outcomes:
        path = self._outcomes_path(list_id)
        try:
            return Outcomes.read(path.read_bytes()) if path.exists() else Outcomes()
        except ValueError as error:
            raise InputError(f"{path} is damaged. Delete it, and record the outcomes again.") from error

    def change_outcomes(self, list_id: str, add: list[OutcomePart], drop: list[OutcomePart]) -> None:
        """A part that says the same as an earlier one is not added."""
        with self.locked():
            parts = [part for part in self.outcomes(list_id).parts if part not in drop]
            said = [(part.converted, part.others) for part in parts]
            new = [part for part in add if (part.converted, part.others) not in said]
            Outcomes(parts=[*parts, *new]).save(self._outcomes_path(list_id))

    # Marks on a version's table

    def listed(self, identity: RowIdentity, control: bool | None = None) -> np.ndarray:
        """Whoever was on a list: in the control group, among those acted on, or either."""
        marks = np.zeros(len(identity.cells), dtype=bool)
        for each in self.all().values():
            marks |= each.marks_in(identity, (each.is_control == control) | (control is None))
        return marks

    def responses(self, identity: RowIdentity) -> tuple[np.ndarray, np.ndarray]:
        """Whoever converted; and whoever was acted on, and did not."""
        converted, missed = np.zeros((2, len(identity.cells)), dtype=bool)
        for list_id, each in self.all().items():
            if (outcomes := self.outcomes(list_id)).parts:
                classes = outcomes.classes(len(each.places))
                converted |= each.marks_in(identity, classes == 1)
                missed |= each.marks_in(identity, (classes == 0) & ~each.is_control)
        return converted, missed & ~converted

    def resting(self, identity: RowIdentity, days: float, but: str | None = None) -> np.ndarray:
        """Whoever was acted on within so many days, with any other row of their ID."""
        marks = np.zeros(len(identity.cells), dtype=bool)
        for list_id, each in self.all().items():
            if list_id == but or datetime.now(UTC) - each.made >= timedelta(min(days, 10**5)):
                continue
            ids = pd.Series(each.ids, dtype="str")[~each.is_control]
            if identity.ids is not None and ids.any():
                marks |= places_of(identity.ids, ids) >= 0
            elif each.version != identity.version:
                raise InputError(
                    "This data has no IDs by which to find those of an earlier version's list. Choose an ID "
                    "column, or let nobody rest (--rest)."
                )
            marks |= each.marks_in(identity, ~each.is_control)
        return marks


@lru_cache(maxsize=256)
def _read(path: Path) -> StoredList:
    return StoredList.read(path.read_bytes())
