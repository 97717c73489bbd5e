"""A data set's verdicts, as a log that only grows."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from filelock import FileLock

from pu_core.data.identity import RowIdentity
from pu_core.data.verdicts import CLEARED, NOTED, QUEUE, UNCHANGED, VERDICTS
from pu_core.datasets.store import DatasetFolder
from pu_core.errors import InputError
from pu_core.files import write_bytes, writing
from pu_core.preparing.ids import places_of
from pu_core.records import Record
from pu_core.review.standing import standings, voices


class Entry(Record):
    time: str
    verdict: str
    picked: str
    note: str
    id: str  # empty unless it is the row's own
    id_column: str
    row: int  # the row's place in one version of the file
    version: str
    fingerprint: str = ""  # of an image or a text file
    reviewer: str = ""
    settles: bool = False  # whether it overrules what was said of the row before
    event: str = ""  # the ID that the card in a browser gave it

    def model_post_init(self, _: object) -> None:
        if self.verdict not in (*VERDICTS, CLEARED, NOTED, UNCHANGED):
            raise ValueError(f"{self.verdict} is no verdict")


def entries_for(identity: RowIdentity, verdicts: pd.DataFrame, time: datetime | None = None) -> list[Entry]:
    """`verdicts` is indexed by position. It has the column `verdict`, and may have others of `Entry`."""
    stamp = (time or datetime.now(UTC)).isoformat(timespec="milliseconds")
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
            fingerprint=fingerprint,
            reviewer=given.get("reviewer", ""),
            settles=given.get("settles", False),
            event=given.get("event", ""),
        )
        for given, own_id, place, fingerprint in zip(
            verdicts.to_dict("records"), ids, places, identity.fingerprints_at(positions), strict=True
        )
    ]


def log_bytes(entries: list[Entry]) -> bytes:
    return "".join(json.dumps(entry.to_json()) + "\n" for entry in entries).encode()


@dataclass(frozen=True)
class VerdictLog:
    path: Path

    @classmethod
    def of(cls, dataset: DatasetFolder) -> Self:
        return cls(dataset.folder / "verdicts.jsonl")

    @property
    def is_empty(self) -> bool:
        return not self.path.exists()

    @property
    def size(self) -> int:
        """In bytes. It changes with every verdict, and so tells whether there is a new one."""
        return self.path.stat().st_size if self.path.exists() else 0

    def append(self, entries: list[Entry]) -> None:
        """All of them or, if writing fails, none."""
        with writing(self.path), FileLock(self.path.with_suffix(".lock")):
            write_bytes(self.path, b"".join(line + b"\n" for line in self._lines()) + log_bytes(entries))

    def sign(self, reviewer: str, numbers: list[int] | None = None) -> list[int]:
        """Put a name to some lines, by default to those that have none, and return their numbers."""
        with writing(self.path), FileLock(self.path.with_suffix(".lock")):
            entries = [Entry(**entry) for entry in self.entries().to_dict("records")]
            numbers = numbers or [number for number, entry in enumerate(entries) if not entry.reviewer]
            for number in numbers:
                entries[number] = entries[number].model_copy(update={"reviewer": reviewer})
            write_bytes(self.path, log_bytes(entries))
        return numbers

    def _lines(self) -> list[bytes]:
        """An editor may leave the last without a newline, and a killed process unfinished."""
        *lines, last = self.path.read_bytes().split(b"\n") if self.path.exists() else [b""]
        with suppress(ValueError):
            _entry(last)
            lines.append(last)
        return lines

    def entries(self) -> pd.DataFrame:
        """Every line, the oldest first."""
        entries = []
        for number, line in enumerate(self._lines(), start=1):
            if not line.strip():
                continue
            try:
                entries.append(vars(_entry(line)))
            except ValueError as error:
                raise InputError(f"Line {number} of {self.path} is damaged. Remove that line.") from error
        return pd.DataFrame(entries, columns=list(Entry.model_fields))

    def entries_as_they_stand(self) -> pd.DataFrame:
        """In which the last line about each row has the verdict of all its reviewers together."""
        entries = self.entries()
        places = entries["version"].astype(str) + " " + entries["row"].astype(str)
        rows = entries.assign(line=entries.index).set_axis(entries["id"].mask(entries["id"] == "", places))
        latest = standings(voices(rows))
        entries.loc[latest["line"], "verdict"] = latest["verdict"].to_numpy()
        return entries

    def history(self, identity: RowIdentity) -> pd.DataFrame:
        """The lines about rows that a table has, indexed by their positions in it."""
        entries = self.entries()
        same = (entries["version"] == identity.version).to_numpy()
        positions = np.full(len(entries), -1)
        positions[same] = identity.positions_of(entries["row"][same].astype(int))
        by_content = ~same & (entries["fingerprint"] != "").to_numpy()
        for column, named in entries[~same & (entries["id"] != "")].groupby("id_column"):
            other = identity if column == identity.id_column else RowIdentity(identity.cells, column)
            positions[named.index] = other.positions_named(named["id"])
        if by_content.any():  # the name only picks among copies
            wanted, named = entries["fingerprint"][by_content], positions[by_content]
            is_named = (named >= 0) & (identity.fingerprints.to_numpy()[named] == wanted.to_numpy())
            positions[by_content] = np.where(is_named, named, places_of(wanted, identity.fingerprints))
        return entries.set_axis(positions)[positions >= 0]

    def current(self, identity: RowIdentity) -> pd.DataFrame:
        """The standing of each row that has a verdict."""
        latest = standings(voices(self.history(identity)))
        return latest[latest["verdict"].isin(VERDICTS)]

    def add_fingerprints(self, identity_of: Callable[[str], RowIdentity | None]) -> None:
        """For the lines of format 3, which know a file by its name alone. It takes each one's version."""
        entries = [Entry(**entry) for entry in self.entries().to_dict("records")]
        for version in {entry.version for entry in entries}:
            if not (identity := identity_of(version)):
                continue
            numbers = [number for number, entry in enumerate(entries) if entry.version == version]
            positions = identity.positions_of(pd.Series([entries[number].row for number in numbers]))
            fingerprints = np.where(positions >= 0, identity.fingerprints_at(positions), "").tolist()
            for number, fingerprint in zip(numbers, fingerprints, strict=True):
                entries[number] = entries[number].model_copy(update={"fingerprint": fingerprint})
        if any(entry.fingerprint for entry in entries):
            write_bytes(self.path, log_bytes(entries))


@lru_cache(maxsize=200_000)
def _entry(line: bytes) -> Entry:
    return Entry.read(line)
