"""A key: the columns by which a second file's lines name a table's rows. And what chance would find."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from pu_core.data.roles import ID, MARKS, profile_columns
from pu_core.errors import listing
from pu_core.preparing.cells import as_numbers
from pu_core.preparing.dates import clock_times, holds_dates, plain_dates, spelled_plainly
from pu_core.preparing.ids import IdIndex, bare_ids, ids_of, is_paper_id, loose_ids, present_ids
from pu_core.preparing.names import match_columns
from pu_core.preparing.pictures import holds_pictures

_TOP_ROWS = 5000
WHOLE = r"-?\d{1,18}"
_SORTS = {"number": r"[-+]?\d[\d.,]*(?:e\+\d+)?", "email": r"\S+@\S+", "DOI": r"10\.\d+/.*"}
_DECIMAL = r"-?\d*\.\d*[1-9]\d*"
_BY_CHANCE = 1e-5  # many pairs of columns are tried
_NEIGHBOURS = 10
_MOST_DISAGREEING = 0.1


@dataclass(frozen=True)
class Key:
    ours: tuple[str, ...]
    theirs: tuple[str, ...]

    @property
    def option(self) -> tuple[str, ...]:
        return tuple(f"{ours}={theirs}" for ours, theirs in zip(self.ours, self.theirs, strict=True))

    def in_words(self) -> str:
        is_alike = len(match_columns(self.ours, self.theirs)) == len(self.ours)
        return listing(self.ours) + ("" if is_alike else f" and its column {listing(self.theirs)}")


@dataclass(frozen=True, eq=False)
class Lookup:
    """A key, tried on every line."""

    key: Key
    index: IdIndex
    wanted: pd.Series  # each line's ID, blank if it is missing

    @cached_property
    def found(self) -> tuple[np.ndarray, np.ndarray]:
        return self.index.find(self.wanted)

    @property
    def places(self) -> np.ndarray:
        return self.found[0]

    @cached_property
    def hits(self) -> pd.Series:
        """For each distinct ID, whether a row has it."""
        is_new = ((self.wanted != "") & ~self.wanted.duplicated()).to_numpy()
        return pd.Series(self.places[is_new] >= 0, pd.Index(self.wanted[is_new]))

    @property
    def count(self) -> int:
        return int(self.hits.sum())

    @property
    def share(self) -> float:
        return self.count / max(1, len(self.hits))

    @cached_property
    def is_named(self) -> bool:
        return len(match_columns(self.key.ours, self.key.theirs)) == len(self.key.ours)

    @cached_property
    def is_unique(self) -> bool:
        """Whether the IDs that were found name one row each, but for a few."""
        return bool(self.index.rows_at(self.places).sum() <= 1.1 * self.count)

    @cached_property
    def numbers(self) -> pd.Series | None:
        """`hits` by number, if most of what was found is whole numbers. Those can agree by chance."""
        keys = loose_ids(bare_ids(pd.Series(self.hits.index)))
        whole = keys.str.fullmatch(WHOLE).to_numpy()
        if 2 * self.hits[whole].sum() <= self.count:
            return None
        return self.hits[whole].set_axis(integers(keys[whole]))

    @property
    def is_spelled_alike(self) -> bool:
        found = self.places >= 0
        return bool((self.index.ids.array.take(self.places[found]) == self.wanted.array[found]).all())

    def disagrees_with(self, other: "Lookup") -> bool:
        both = (self.places >= 0) & (other.places >= 0)
        if not both.any():  # one column of theirs, whose IDs are in two of ours
            return self.key.theirs == other.key.theirs or not (self.is_named and other.is_named)
        ours, theirs = (self.index.bare.array.take(each.places[both]) for each in (self, other))
        return bool(np.mean(ours != theirs) > _MOST_DISAGREEING)


def integers(digits: pd.Series) -> np.ndarray:
    return digits.astype("int64[pyarrow]").to_numpy(np.int64)


def chance_of(wanted: np.ndarray, ours: np.ndarray) -> np.ndarray:
    """For each number, the share of those around it that are among ours.

    >>> chance_of(np.array([51, 400]), np.arange(0, 100, 2)).tolist()
    [0.5, 0.0]
    """
    ours = np.unique(ours)
    step = max(1, np.gcd.reduce(np.concatenate([ours, wanted]) - ours[0]))  # prices may all end in 0
    at = np.searchsorted(ours, wanted)
    low, high = ((at + shift).clip(0, len(ours) - 1) for shift in (-_NEIGHBOURS, _NEIGHBOURS))
    density = np.minimum(1, step * np.maximum(high - low, 1) / np.maximum(ours[high] - ours[low], 1))
    return np.where((ours[0] <= wanted) & (wanted <= ours[-1]), density, 0.0)


def is_beyond_chance(count: int, trials: int, chance: float) -> bool:
    from scipy.special import bdtrc

    return count > 0 and bool(bdtrc(count - 1, trials, chance) < _BY_CHANCE)


def id_columns(cells: pd.DataFrame) -> list[str]:
    """The columns that seem to name rows. An unnamed one is a saved index, and means nothing elsewhere."""
    profiles = profile_columns(cells.head(_TOP_ROWS))
    return [name for name in cells if profiles[name].role == ID and not name.startswith("unnamed ")]


def counts_rows(column: pd.Series) -> bool:
    """Whether it runs 0, 1, 2 or 1, 2, 3, below any header."""
    numbers = as_numbers(column.head(_TOP_ROWS))
    numbers = numbers[~np.isnan(numbers)]
    return len(numbers) > 1 and numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())


def top_ids(column: pd.Series) -> pd.Series:
    ids = present_ids(column.head(_TOP_ROWS))
    return ids[ids != ""]


def sorts_in(column: pd.Series) -> set[str]:
    """Columns that have no sort of ID in common need not be compared."""
    ids = loose_ids(bare_ids(top_ids(column.iloc[:: 1 + len(column) // _TOP_ROWS])))
    marks = [ids.str.fullmatch(pattern) for pattern in _SORTS.values()]
    return set(np.select(marks, list(_SORTS), "other").tolist())


def holds_decimals(column: pd.Series) -> bool:
    return bool(top_ids(column).str.fullmatch(_DECIMAL).mean() > 0.5)


def as_ours(theirs: pd.Series, ours: pd.Series) -> pd.Series:
    """The reader has respelled a table's dates and decimals, and left a list's as they were."""
    top = ours.head(_TOP_ROWS)
    if top.dtype != "str" or theirs.dtype != "str":
        return theirs
    if holds_dates(top) and plain_dates(top) is not None and holds_dates(theirs):
        clocks, offsets = clock_times(theirs)
        return spelled_plainly(clocks, offsets).set_axis(theirs.index).mask(np.isnat(clocks), theirs)
    return theirs.str.replace(",", ".") if holds_decimals(top) else theirs


def key_ids(lines: pd.DataFrame, cells: pd.DataFrame, key: Key) -> pd.Series:
    """What each line calls its row."""
    parts = {name: as_ours(lines[name], cells[ours]) for ours, name in zip(key.ours, key.theirs, strict=True)}
    return ids_of(pd.DataFrame(parts))


@dataclass(eq=False)
class Columns:
    """A table's columns as keys. Each is indexed once, on first use."""

    cells: pd.DataFrame
    id_column: str | None = None
    _indexes: dict[tuple[str, ...], IdIndex] = field(default_factory=dict)

    def index(self, names: tuple[str, ...]) -> IdIndex:
        if names not in self._indexes:
            self._indexes[names] = IdIndex(ids_of(self.cells[list(names)]))
        return self._indexes[names]

    @cached_property
    def top(self) -> pd.DataFrame:
        top = self.cells.head(_TOP_ROWS)
        return top[[name for name in top if name not in MARKS and not holds_pictures(top[[name]])]]

    @cached_property
    def ids(self) -> list[str]:
        of_papers = filter(is_paper_id, self.top)  # however many databases have given each
        return list(dict.fromkeys([*filter(None, [self.id_column]), *id_columns(self.top), *of_papers]))

    def may_name_rows(self, name: str) -> bool:
        """Measurements and dates recur by chance, even where the table has each only once."""
        if name in self.ids:
            return True
        filled = top_ids(self.top[name])
        return 2 * filled.nunique() > len(filled) and not (holds_decimals(filled) or holds_dates(filled))
