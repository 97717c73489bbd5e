"""A related table's rows, matched to the main table's and cut off in time."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from pu_core.data.label_columns import holding
from pu_core.data.related.recipe import PositiveEvent
from pu_core.errors import InputError, counted, listing
from pu_core.preparing.cells import as_keys
from pu_core.preparing.dates import as_dates
from pu_core.preparing.ids import IdIndex

_NEVER = np.iinfo(np.int64).min  # NaT, in seconds
_FATES = ("before the cut-off", "at or after it", "of unknown IDs", "without a date")


class RelatedTable:
    """Batches that pass only once. The first can be looked at beforehand."""

    def __init__(self, name: str, batches: Iterable[pd.DataFrame]) -> None:
        self.name, self._rest = name, iter(batches)
        self.first = next(self._rest)

    def batches(self) -> Iterator[pd.DataFrame]:
        return itertools.chain([self.first], self._rest)


@dataclass(frozen=True, eq=False)
class Cases:
    """The main table's rows. Those with one ID share a *key*, the number of the first of them."""

    ids: pd.Series
    cutoffs: np.ndarray  # in seconds; the lowest integer where there is none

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
    counts: dict[str, int] = field(default_factory=lambda: dict.fromkeys(_FATES, 0))

    def __post_init__(self) -> None:
        self._last_positive = np.full(len(self.cases.ids) + 1, _NEVER)

    def before(self, cells: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
        """Those rows of a batch, their keys, and their times in seconds."""
        keys, times = self.cases.index.places_of(cells[self.id]), as_dates(cells[self.time]).astype(np.int64)
        usable = (keys >= 0) & (times != _NEVER)
        early = usable & (times < self.cases.latest_cutoffs[keys])
        for fate, rows in zip(_FATES, (early, usable & ~early, keys < 0, (keys >= 0) & ~usable), strict=True):
            self.counts[fate] += int(rows.sum())
        if event := self.positive_event:
            hits = usable & _are_such(cells, event)
            np.maximum.at(self._last_positive, keys[hits], times[hits])
        return cells[early], keys[early], times[early]

    @property
    def positives(self) -> np.ndarray:
        """Mark the rows that had a positive event at or after their cut-off."""
        return (self._last_positive[self.cases.keys] >= self.cases.cutoffs) & (self.cases.cutoffs != _NEVER)

    def check(self, table: RelatedTable) -> None:
        before, after, unmatched, _ = self.counts.values()
        if before:
            return
        if unmatched == sum(self.counts.values()):
            raise InputError(
                f"No ID in {listing([self.id])} of {table.name} ({listing(table.first[self.id].head(3))}) "
                f"is in the table ({listing(self.cases.ids.head(3))}). Check which column holds them "
                "(--events-id)."
            )
        if not after:
            raise InputError(f"{listing([self.time])} of {table.name} holds no dates. Choose another column.")
        raise InputError(f"{table.name} has no event before the cut-off. Choose a later one (--cutoff).")

    def report(self) -> str:
        (fate, before), *others = self.counts.items()
        left_out = ", ".join(f"{count:,} {fate}" for fate, count in others if count)
        return f"{counted(before, 'event')} {fate} are summarised" + f"; left out are {left_out}" * bool(
            left_out
        )


def _are_such(cells: pd.DataFrame, event: PositiveEvent) -> np.ndarray:
    if event.column is None:
        return np.ones(len(cells), dtype=bool)
    column = cells[event.column]
    return holding(column, event.values) if event.values else (as_keys(column) != "").to_numpy()
