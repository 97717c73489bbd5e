"""The lists that users took away, each with the forecast that it came with. They never change."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from pu_core.files import write_json, writing
from pu_core.records import from_json


@dataclass(frozen=True, eq=False)
class StoredList:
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


@dataclass(frozen=True)
class StoredLists:
    folder: Path

    def add(self, listed: StoredList) -> None:
        """A list that is taken again keeps its first forecast."""
        content = json.dumps([listed.run_id, listed.places, listed.control]).encode()
        path = self.folder / f"{hashlib.sha256(content).hexdigest()[:16]}.json"
        if not path.exists():
            with writing(path):
                self.folder.mkdir(exist_ok=True)
            write_json(path, vars(listed))

    def all(self) -> list[StoredList]:
        """The oldest first. One that is damaged is passed over, since nothing else depends on it."""
        found = []
        for path in self.folder.glob("*.json"):
            with suppress(OSError, ValueError):
                found.append(_read(path))
        return sorted(found, key=lambda listed: listed.time)


@lru_cache(maxsize=64)
def _read(path: Path) -> StoredList:
    return from_json(StoredList, json.loads(path.read_bytes()))
