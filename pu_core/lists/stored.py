"""The lists that users took away, which never change; and what a new run is told of them and of verdicts."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from pu_core.data.identity import RowIdentity
from pu_core.data.label_columns import find_positives
from pu_core.data.roles import VERDICT
from pu_core.data.spec import DataSpec
from pu_core.data.verdicts import LISTED, POSITIVE
from pu_core.datasets.content import ContentStore
from pu_core.datasets.store import DatasetFolder
from pu_core.files import writing
from pu_core.records import Record
from pu_core.review.audit import Audits, measuring_design
from pu_core.review.log import VerdictLog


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


def with_verdicts(
    dataset: DatasetFolder, data: DataSpec, identity: RowIdentity, content: ContentStore
) -> DataSpec:
    """The spec with a copy of the data set's verdicts as they are now, and its audit."""
    log = VerdictLog.of(dataset)
    verdicts = log.current(identity)[["verdict", "picked"]].sort_index().astype("str")
    verdicts = _with_finds_of_lists(dataset, data, identity, verdicts)
    if not len(verdicts) and (VERDICT not in identity.cells or log.is_empty):
        return data.unreviewed()
    audits = Audits.of(dataset).of_version(identity.version)
    audit = measuring_design(audits, identity.cells.index[verdicts.index])
    return replace(data, verdicts=content.add_table(verdicts), audit=audit)


def _with_finds_of_lists(
    dataset: DatasetFolder, data: DataSpec, identity: RowIdentity, verdicts: pd.DataFrame
) -> pd.DataFrame:
    """Whoever was acted on and is a known positive by now is a find, also if no outcome was recorded."""
    lists = StoredLists.of(dataset)
    if data.hiding or not (lists.all() or len(verdicts)):
        return verdicts
    known = find_positives(identity.cells[data.label], data.positive, data.unlabeled)
    is_find = (verdicts["verdict"] == POSITIVE).to_numpy()
    if dataset.definition().choices.finds_are_known:
        return verdicts[~(is_find & known[verdicts.index])]
    acted_on = lists.positions_in(identity, control=False)
    converted = np.setdiff1d(acted_on[known[acted_on]], verdicts.index[is_find])
    if not len(converted):
        return verdicts
    finds = pd.DataFrame({"verdict": POSITIVE, "picked": LISTED}, converted, dtype="str")
    return pd.concat([verdicts.drop(converted, errors="ignore"), finds]).sort_index()
