"""What new rows hold that a model's training rows did not: bad cells, unseen values and drift."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pu_core.data.checks.columns import units_warning
from pu_core.data.columns import CATEGORY, DATE, NUMBER, unreadable_warning
from pu_core.errors import counted, listing
from pu_core.features.fitting import MAX_ENCODED_VALUES
from pu_core.files import Json
from pu_core.preparing.cells import as_categories, as_key, stray_units, unreadable

_DRIFT = 0.25  # the usual bound for a large population stability index
_FEWEST_ROWS = 100
_MOST_EXAMPLES = 1000
_FAR = 5  # times the training range, beyond either of its ends


def stability_index(before: np.ndarray, now: np.ndarray) -> float:
    """The population stability index between two sets of shares of the same bins.

    >>> round(stability_index(np.array([0.5, 0.5]), np.array([0.8, 0.2])), 2)
    0.41
    """
    before, now = before + 0.002, now + 0.002
    return float(((now - before) * np.log(now / before)).sum())


def _has_drifted(shares: np.ndarray, counts: np.ndarray) -> bool:
    rows = counts.sum()
    # Chance alone gives an index of about bins / rows.
    return rows >= _FEWEST_ROWS and stability_index(shares, counts / rows) > _DRIFT + 2 * len(counts) / rows


def _is_later(shares: np.ndarray, counts: np.ndarray) -> bool:
    """Whether dates have moved on, as those of new rows do. The last bin is of the blanks."""
    if not (counts[:-1].any() and shares[:-1].any()):
        return False
    before, now = (np.average(np.arange(len(each) - 1), weights=each[:-1]) for each in (shares, counts))
    return bool(now > before)


def _far_outside(knots: list[float], numbers: pd.Series) -> pd.Series:
    reach = _FAR * max(knots[-1] - knots[0], 0 if len(knots) > 2 else 1)
    return numbers[(numbers < knots[0] - reach) | (numbers > knots[-1] + reach)]


def _watched(column: Any) -> Json:
    """What may drift, by name. An export that loses or shifts the time of day keeps the dates' spread."""
    hours = [part for part in column.parts if part.name == "hour"] if column.kind == DATE else []
    parts = {column.name: column, **{f"{column.name} (time of day)": part for part in hours}}
    return {name: part for name, part in parts.items() if part.shares}


def _usually_filled(column: Any) -> bool:
    if column.kind == CATEGORY:
        return bool(column.typical)
    return not column.shares or column.shares[-1] < 0.5


def _odd_cells(column: Any, cells: pd.Series, typed: pd.Series) -> Any:
    """Those that are no number or date, or a category that the model surely does not know."""
    if column.kind in (NUMBER, DATE):
        return unreadable(cells, typed.to_numpy())
    if column.kind == CATEGORY and (column.complete or 0 < len(column.rates) < MAX_ENCODED_VALUES):
        return cells[~typed.isin([*map(as_key, column.values), *column.rates, ""])]
    return []


def _has_any_value(cells: pd.Series) -> bool:
    # The first few nearly always settle it, and spare a pass over the rest.
    return any((as_categories(part) != "").any() for part in (cells.head(50), cells))


def _tally(tallies: dict[str, Counter[Any]], name: str, values: pd.Series) -> None:
    if len(values):
        tallies.setdefault(name, Counter()).update(values.value_counts().head(_MOST_EXAMPLES).to_dict())


@dataclass
class DriftReport:
    """A tally over the batches of one file."""

    columns: tuple[Any, ...]
    odd_cells: dict[str, tuple[int, list[str]]] = field(default_factory=dict)
    bin_counts: dict[str, np.ndarray] = field(default_factory=dict)
    far_values: dict[str, Counter[float]] = field(default_factory=dict)
    units: dict[str, Counter[str]] = field(default_factory=dict)
    filled: set[str] = field(default_factory=set)

    def merge(self, other: "DriftReport") -> None:
        for name, (count, examples) in other.odd_cells.items():
            self._note(name, count, examples)
        for name, counts in other.bin_counts.items():
            self.bin_counts[name] = self.bin_counts.get(name, 0) + counts
        for name, values in other.far_values.items():
            self.far_values.setdefault(name, Counter()).update(values)
        for name, cells in other.units.items():
            self.units.setdefault(name, Counter()).update(cells)
        self.filled |= other.filled

    def _note(self, name: str, count: int, examples: Iterable[str]) -> None:
        before, known = self.odd_cells.get(name, (0, []))
        self.odd_cells[name] = (before + count, list(dict.fromkeys([*known, *examples]))[:_MOST_EXAMPLES])

    def add(self, cells: pd.DataFrame, typed: pd.DataFrame) -> None:
        """Count one batch: its cells as they were read, and as the model typed them."""
        for column in self.columns:
            name = column.name
            if len(odd := _odd_cells(column, cells[name], typed[name])):
                self._note(name, len(odd), odd[:_MOST_EXAMPLES])
            if column.kind == NUMBER:
                _tally(self.far_values, name, _far_outside(column.knots, typed[name]))
                _tally(self.units, name, stray_units(cells[name]))
            if name not in self.filled and _has_any_value(cells[name]):
                self.filled.add(name)
            for watched, part in _watched(column).items():
                values = typed[name] if part is column else typed[name].dt.hour.dropna()
                counts = np.bincount(part.bins(values), minlength=len(part.shares))
                self.bin_counts[watched] = self.bin_counts.get(watched, 0) + counts

    def warnings(self) -> list[str]:
        warnings: list[str] = []
        drifted: list[str] = []
        for column in self.columns:
            warnings += self._about_cells(column)
            if self._has_gone_blank(column):
                warnings.append(f"{listing([column.name])} is blank in every row, unlike in training.")
            else:
                drifted += self._drifted_parts(column)
        if drifted:
            warnings.append(
                f"Drift: the values in {listing(drifted, 10)} are spread quite differently from the training "
                "data. Check their units and meaning; if the change is real, train again on recent data."
            )
        return warnings

    def drifted(self) -> list[str]:
        """The columns that are spread quite differently, or have gone blank."""
        return [
            column.name
            for column in self.columns
            if any(self._drifted_parts(column)) or self._has_gone_blank(column)
        ]

    def _has_gone_blank(self, column: Any) -> bool:
        return bool(self.bin_counts) and column.name not in self.filled and _usually_filled(column)

    def _about_cells(self, column: Any) -> Iterator[str]:
        if column.name in self.odd_cells:
            count, examples = self.odd_cells[column.name]
            if column.kind == CATEGORY:
                yield (
                    f"In {listing([column.name])}, {counted(count, 'cell')} held a value that the model does "
                    f"not know ({listing(examples, 3)}) and counted as none of the known values."
                )
            else:
                yield unreadable_warning(column.name, column.kind, count, examples)
        if units := self.units.get(column.name):
            yield units_warning(column.name, units.total(), next(iter(units)))
        if far := self.far_values.get(column.name):
            yield (
                f"In {listing([column.name])}, {counted(far.total(), 'cell')} lay far outside the "
                f"training range of {column.knots[0]:g} to {column.knots[-1]:g}: "
                f"{listing([f'{value:.15g}' for value, _ in far.most_common()], 3)}. If that stands "
                "for a missing value, say so (--missing)."
            )

    def _drifted_parts(self, column: Any) -> Iterator[str]:
        for name, part in _watched(column).items():
            shares = np.array(part.shares)
            counts = self.bin_counts.get(name, np.zeros(1))
            if _has_drifted(shares, counts) and not (part.kind == DATE and _is_later(shares, counts)):
                yield name
