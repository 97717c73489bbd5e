"""The lists that users took away, each with the forecast that it came with. They never change."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from pu_core.data.identity import RowIdentity
from pu_core.datasets.store import DatasetFolder
from pu_core.files import writing
from pu_core.records import Record


class StoredList(Record):
    """Its rows are named as verdicts name them, so it outlives its run and its version of the data."""

    time: str
    run_id: str
    run_name: str
    version: str
    ids: list[str]  # best first; empty unless it is the row's own
    places: list[int]
    control: list[int]  # the control group's positions in those
    finds: tuple[float, float]  # the forecast's range
    by_audit: bool
    n_verdicts: int  # the length of the verdict log at the time

    def positions_in(self, identity: RowIdentity, control: bool) -> np.ndarray:
        """Where a version of the data has the control group, or else those who were acted on."""
        rows = pd.DataFrame({"id": self.ids, "place": self.places})
        rows = rows[rows.index.isin(self.control) == control]
        if self.version == identity.version:
            positions = identity.positions_of(rows["place"])
        else:  # a file's name may mean another file by now
            positions = identity.positions_named(rows["id"][:0] if identity.content_column else rows["id"])
        return positions[positions >= 0]


@dataclass(frozen=True)
class StoredLists:
    folder: Path

    @classmethod
    def of(cls, dataset: DatasetFolder) -> Self:
        return cls(dataset.folder / "lists")

    def add(self, listed: StoredList) -> None:
        """A list that is taken again keeps its first forecast."""
        content = json.dumps([listed.run_id, listed.places, listed.control]).encode()
        path = self.folder / f"{hashlib.sha256(content).hexdigest()[:16]}.json"
        if not path.exists():
            with writing(path):
                self.folder.mkdir(exist_ok=True)
            listed.save(path)

    def all(self) -> list[StoredList]:
        """The oldest first. One that is damaged is passed over, since nothing else depends on it."""
        found = []
        for path in self.folder.glob("*.json"):
            with suppress(OSError, ValueError):
                found.append(_read(path))
        return sorted(found, key=lambda listed: listed.time)

    def positions_in(self, identity: RowIdentity, control: bool) -> np.ndarray:
        """Those of every list."""
        return np.concatenate(
            [np.empty(0, int), *(each.positions_in(identity, control) for each in self.all())]
        )


@lru_cache(maxsize=64)
def _read(path: Path) -> StoredList:
    return StoredList.read(path.read_bytes())
