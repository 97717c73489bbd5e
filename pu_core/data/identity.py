"""What names a row: its ID if that is unique, and otherwise its place in the user's own file."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pu_core.errors import counted, listing
from pu_core.io.text_sets import TEXT_COLUMN, holds_texts
from pu_core.preparing.cells import as_numbers
from pu_core.preparing.ids import places_of, present_ids
from pu_core.preparing.names import match_columns
from pu_core.preparing.pictures import PICTURE, content, holds_pictures

ROW_NUMBER = "row"
FINGERPRINT = "fingerprint"


@dataclass(frozen=True, eq=False)
class RowIdentity:
    """A row's *place* is its number below the file's header, from 1. Its *position* is in `cells`, from 0."""

    cells: pd.DataFrame
    id_column: str | None
    version: str = ""  # of the file; a place means the same row only within one version

    @cached_property
    def ids(self) -> pd.Series | None:
        found = match_columns([self.id_column], self.cells.columns) if self.id_column else {}
        return self.cells[found[self.id_column]].rename(self.id_column) if self.id_column in found else None

    @cached_property
    def has_own_id(self) -> np.ndarray:
        """Mark the rows whose ID no other row has."""
        if self.ids is None:
            return np.zeros(len(self.cells), dtype=bool)
        return ~self.ids.duplicated(keep=False).to_numpy() & self._has_id

    @cached_property
    def _has_id(self) -> np.ndarray:
        return (present_ids(self.names) != "").to_numpy()

    @property
    def by_place(self) -> bool:
        return not self.has_own_id.all()

    @property
    def repeats_ids(self) -> bool:
        return self.ids is not None and bool((~self.has_own_id & self._has_id).any())

    @property
    def places(self) -> np.ndarray:
        return self.cells.index.to_numpy() + 1

    @property
    def names(self) -> pd.Series:
        """The first column of every list: the IDs or, if there are none, the places."""
        return pd.Series(self.places, name=ROW_NUMBER) if self.ids is None else self.ids

    @property
    def place_heading(self) -> str:
        """What lists call the column of places."""
        return ROW_NUMBER if self.ids is None else place_heading_beside(str(self.id_column))

    def own_ids(self, positions: np.ndarray) -> list[str]:
        """Each is empty unless no other row has it."""
        return np.where(self.has_own_id[positions], self.names.iloc[positions].astype(str), "").tolist()

    def positions_of(self, places: pd.Series) -> np.ndarray:
        """-1 for a place that holds no row."""
        return self.cells.index.get_indexer(as_numbers(places) - 1)

    def positions_named(self, ids: pd.Series) -> np.ndarray:
        """-1 for an ID that no row has, or that several have."""
        found = np.full(len(ids), -1) if self.ids is None else places_of(ids, self.ids)
        return np.where(self.has_own_id[found], found, -1)

    @property
    def content_column(self) -> str | None:
        """In a set of files, a row is its content: a camera gives the same names to other pictures."""
        if holds_pictures(self.cells):
            return PICTURE
        return TEXT_COLUMN if holds_texts(self.cells) else None

    def fingerprints_at(self, positions: np.ndarray) -> list[str]:
        """A hash of each file's content; empty for the rows of a table."""
        if not self.content_column:
            return [""] * len(positions)
        contents = self.cells[self.content_column].iloc[positions]
        return [
            hashlib.sha256(content(each) if isinstance(each, bytes) else each.encode()).hexdigest()[:20]
            for each in contents
        ]

    @cached_property
    def fingerprints(self) -> pd.Series:
        return pd.Series(self.fingerprints_at(np.arange(len(self.cells))), dtype="str")

    def warnings(self) -> list[str]:
        if self.ids is None or not self.by_place:
            return []
        repeated = self.ids[~self.has_own_id & self._has_id].unique()
        if len(repeated) == 0:
            return []
        return [
            f"{listing([self.id_column])} repeats {counted(len(repeated), 'ID')} ({listing(repeated, 3)}), "
            f"so lists have each row's place in your file too, in the column {listing([self.place_heading])}."
        ]


def place_heading_beside(id_column: str) -> str:
    return f"{ROW_NUMBER} in file" if match_columns([ROW_NUMBER], [id_column]) else ROW_NUMBER
