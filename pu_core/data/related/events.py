"""A related table's rows, matched to the main table's and cut off in time."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from pu_core.data.label_columns import holding
from pu_core.data.related.recipe import PositiveEvent
from pu_core.errors import InputError, counted, listing
from pu_core.preparing.cells import as_keys
from pu_core.preparing.dates import as_dates, clock_times
from pu_core.preparing.ids import IdIndex

_NEVER = np.iinfo(np.int64).min  # NaT, in seconds
_MOST_STRANGERS = 1_000_000


class Events(NamedTuple):
    """A batch of a related table's rows."""

    cells: pd.DataFrame
    keys: np.ndarray  # as in `Cases`
    times: np.ndarray  # in seconds


class RelatedTable:
    """Batches that pass only once. The first can be looked at beforehand."""

    def __init__(self, name: str, batches: Iterable[pd.DataFrame]) -> None:
        self.name = name
        self._rest = iter(batches)
        self.first = next(self._rest)

    def batches(self) -> Iterator[pd.DataFrame]:
        return itertools.chain([self.first], self._rest)


@dataclass(frozen=True, eq=False)
class Cases:
    """The main table's rows. Those with one ID share a *key*, the number of the first of them."""

    ids: pd.Series
    cutoffs: np.ndarray  # in seconds; the lowest integer where there is none
    has_zone: bool = False  # if not, a cut-off is on each event's own clock

    def times_of(self, column: pd.Series) -> np.ndarray:
        """On the clock of the cut-offs."""
        return (as_dates(column) if self.has_zone else clock_times(column)[0]).astype(np.int64)

    def are_late(self, ids: pd.Series, dates: pd.Series) -> np.ndarray:
        """Mark the rows of a related table that are dated at or after their case's cut-off."""
        cutoffs = self.latest_cutoffs[self.index.places_of(ids)]
        return (self.times_of(dates) >= cutoffs) & (cutoffs != _NEVER)

    @cached_property
    def index(self) -> IdIndex:
        return IdIndex(self.ids)

    @cached_property
    def keys(self) -> np.ndarray:
        return self.index.places_of(self.ids)

    @cached_property
    def latest_cutoffs(self) -> np.ndarray:
        """By key. The last entry is for the key -1."""
        latest = np.full(len(self.ids) + 1, _NEVER)
        np.maximum.at(latest, self.keys[self.keys >= 0], self.cutoffs[self.keys >= 0])
        return latest


@dataclass
class EventFilter:
    """Lets through only the events before their row's cut-off, and keeps a tally of the rest."""

    cases: Cases
    id: str
    time: str
    positive_event: PositiveEvent | None = None
    n_before: int = 0
    n_after: int = 0
    n_unmatched: int = 0
    n_undated: int = 0

    def __post_init__(self) -> None:
        self._last_positive = np.full(len(self.cases.ids) + 1, _NEVER)
        self.strangers = pd.Series(dtype="str")  # the IDs that no row has, each at its first event

    def before(self, cells: pd.DataFrame) -> Events:
        keys = self.cases.index.places_of(cells[self.id])
        times = self.cases.times_of(cells[self.time])
        usable = (keys >= 0) & (times != _NEVER)
        early = usable & (times < self.cases.latest_cutoffs[keys])
        self.n_before += int(early.sum())
        self.n_after += int((usable & ~early).sum())
        self.n_unmatched += int((keys < 0).sum())
        if len(self.strangers) < _MOST_STRANGERS:
            self.strangers = pd.concat([self.strangers, cells[self.id][keys < 0]]).drop_duplicates()
        self.n_undated += int(((keys >= 0) & ~usable).sum())
        if event := self.positive_event:
            hits = usable & _positive_events(cells, event)
            np.maximum.at(self._last_positive, keys[hits], times[hits])
        return Events(cells[early], keys[early], times[early])

    @property
    def positives(self) -> np.ndarray:
        """Mark the rows that had a positive event at or after their cut-off."""
        return (self._last_positive[self.cases.keys] >= self.cases.cutoffs) & (self.cases.cutoffs != _NEVER)

    def check(self, table: RelatedTable) -> None:
        if self.n_before:
            return
        if not (self.n_after or self.n_undated):
            raise InputError(
                f"No ID in {listing([self.id])} of {table.name} ({listing(table.first[self.id].head(3))}) "
                f"is in the table ({listing(self.cases.ids.head(3))}). Check which column holds them "
                "(--match)."
            )
        if not self.n_after:
            raise InputError(f"{listing([self.time])} of {table.name} holds no dates. Choose another column.")
        raise InputError(f"{table.name} has no event before the cut-off. Choose a later one (--cutoff).")

    def report(self) -> str:
        summarised = f"{counted(self.n_before, 'event')} before the cut-off are summarised"
        counts = {
            "at or after it": self.n_after,
            f"of unknown IDs ({listing(self.strangers.head(3))})": self.n_unmatched,
            "without a date": self.n_undated,
        }
        left_out = ", ".join(f"{count:,} {which}" for which, count in counts.items() if count)
        return f"{summarised}; left out are {left_out}" if left_out else summarised


def _positive_events(cells: pd.DataFrame, event: PositiveEvent) -> np.ndarray:
    if event.column is None:
        return np.ones(len(cells), dtype=bool)
    column = cells[event.column]
    return holding(column, event.values) if event.values else (as_keys(column) != "").to_numpy()
