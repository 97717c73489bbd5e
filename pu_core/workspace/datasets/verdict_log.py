"""A data set's verdicts, as a log that only grows. The latest line about a row counts."""

import json
from dataclasses import asdict, dataclass, fields
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
from filelock import FileLock

from pu_core.data.identity import RowIdentity
from pu_core.data.verdicts import CLEARED, QUEUE, VERDICTS
from pu_core.errors import InputError
from pu_core.files import writing
from pu_core.preparing.ids import places_of
from pu_core.records import from_json


@dataclass(frozen=True)
class Entry:
    time: str
    verdict: str
    picked: str
    note: str
    id: str  # empty unless it is the row's own
    id_column: str
    row: int  # the row's place in one version of the file
    version: str

    def __post_init__(self) -> None:
        if self.verdict not in (*VERDICTS, CLEARED):
            raise ValueError(f"{self.verdict} is no verdict")


def entries_for(identity: RowIdentity, verdicts: pd.DataFrame, time: datetime | None = None) -> list[Entry]:
    """`verdicts` is indexed by position. It has the column `verdict`, and may have `picked` and `note`."""
    stamp = (time or datetime.now(UTC)).isoformat(timespec="seconds")
    positions = verdicts.index.to_numpy(int)
    ids = identity.own_ids(positions)
    places = identity.places[positions].tolist()
    return [
        Entry(
            time=stamp,
            verdict=given["verdict"],
            picked=given.get("picked", QUEUE),
            note=given.get("note", ""),
            id=own_id,
            id_column=identity.id_column or "",
            row=place,
            version=identity.version,
        )
        for given, own_id, place in zip(verdicts.to_dict("records"), ids, places, strict=True)
    ]


def log_bytes(entries: list[Entry]) -> bytes:
    return "".join(json.dumps(asdict(entry)) + "\n" for entry in entries).encode()


@dataclass(frozen=True)
class VerdictLog:
    path: Path

    @property
    def is_empty(self) -> bool:
        return not self.path.exists()

    @property
    def size(self) -> int:
        """In bytes. It grows with every verdict, and so tells whether there is a new one."""
        return self.path.stat().st_size if self.path.exists() else 0

    def append(self, entries: list[Entry]) -> None:
        with writing(self.path), FileLock(self.path.with_suffix(".lock")), self.path.open("a+b") as file:
            file.seek(0)
            file.truncate(file.read().rfind(b"\n") + 1)  # a line that a killed process left unfinished
            file.write(log_bytes(entries))

    def entries(self) -> pd.DataFrame:
        """Every line, the oldest first."""
        lines = self.path.read_bytes().split(b"\n")[:-1] if self.path.exists() else []
        entries = []
        for number, line in enumerate(lines, start=1):
            try:
                entries.append(vars(_entry(line)))
            except ValueError as error:
                raise InputError(f"Line {number} of {self.path} is damaged. Remove that line.") from error
        return pd.DataFrame(entries, columns=[each.name for each in fields(Entry)])

    def history(self, identity: RowIdentity) -> pd.DataFrame:
        """The lines about rows that a table has, indexed by their positions in it."""
        entries = self.entries()
        same = (entries["version"] == identity.version).to_numpy()
        positions = np.full(len(entries), -1)
        positions[same] = identity.positions_of(entries["row"][same].astype(int))
        for column, named in entries[~same & (entries["id"] != "")].groupby("id_column"):
            other = identity if column == identity.id_column else RowIdentity(identity.cells, column)
            if other.ids is not None:
                found = places_of(named["id"], other.ids)
                positions[named.index] = np.where(other.has_own_id[found], found, -1)
        return entries.set_axis(positions)[positions >= 0]

    def current(self, identity: RowIdentity) -> pd.DataFrame:
        """Each reviewed row's latest verdict, in the order in which they were given."""
        history = self.history(identity)
        latest = history[~history.index.duplicated(keep="last")]
        return latest[latest["verdict"] != CLEARED]


@lru_cache(maxsize=200_000)
def _entry(line: bytes) -> Entry:
    return from_json(Entry, json.loads(line))
