"""What new rows hold that a model's training rows did not: bad cells, unseen values and drift."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pu_core.data.cells import as_key, unreadable
from pu_core.data.columns import CATEGORY, DATE, NUMBER
from pu_core.errors import counted, listing
from pu_core.features.fitting import MAX_RATES

_DRIFT = 0.25  # the usual bound for a large population stability index
_FEWEST_ROWS = 100


def stability_index(before: np.ndarray, now: np.ndarray) -> float:
    """
    >>> round(stability_index(np.array([0.5, 0.5]), np.array([0.8, 0.2])), 2)
    0.41
    """
    before, now = before + 0.002, now + 0.002
    return float(((now - before) * np.log(now / before)).sum())


@dataclass
class Surprises:
    """A tally over the batches of one file."""

    columns: tuple[Any, ...]
    _odd: dict[str, tuple[int, list[str]]] = field(default_factory=dict)
    _counts: dict[str, np.ndarray] = field(default_factory=dict)

    def merge(self, other: "Surprises") -> None:
        for name, (count, examples) in other._odd.items():
            self._note(name, count, examples)
        for name, counts in other._counts.items():
            self._counts[name] = self._counts.get(name, 0) + counts

    def _note(self, name: str, count: int, examples: Iterable[str]) -> None:
        before, known = self._odd.get(name, (0, []))
        self._odd[name] = (before + count, list(dict.fromkeys([*known, *examples]))[:1000])

    def add(self, cells: pd.DataFrame, typed: pd.DataFrame) -> None:
        for column in self.columns:
            name, odd = column.name, []
            if column.kind in (NUMBER, DATE):
                odd = unreadable(cells[name], typed[name].to_numpy())
            elif column.kind == CATEGORY and (column.complete or 0 < len(column.rates) < MAX_RATES):
                odd = cells[name][~typed[name].isin([*map(as_key, column.values), *column.rates, ""])]
            if len(odd):
                self._note(name, len(odd), odd[:1000])
            if column.shares:
                counts = np.bincount(column.bins(typed[name]), minlength=len(column.shares))
                self._counts[name] = self._counts.get(name, 0) + counts

    def warnings(self) -> list[str]:
        warnings, drifted = [], []
        for column in self.columns:
            if column.name in self._odd:
                count, examples = self._odd[column.name]
                unseen = column.kind == CATEGORY
                held = "a value that the model never saw" if unseen else f"no {column.kind}"
                warnings.append(
                    f"In {listing([column.name])}, {counted(count, 'cell')} held {held} "
                    f"({listing(examples, 3)}) and counted as "
                    f"{'none of the known values' if unseen else 'missing'}."
                )
            counts = self._counts.get(column.name, np.zeros(1))
            # Chance alone gives an index of about bins / rows.
            if (
                counts.sum() >= _FEWEST_ROWS
                and stability_index(np.array(column.shares), counts / counts.sum())
                > _DRIFT + 2 * len(counts) / counts.sum()
            ):
                drifted.append(column.name)
        if drifted:
            warnings.append(
                f"Drift: the values in {listing(drifted, 10)} are spread quite differently from the training "
                "data. Check their units and meaning; if the change is real, train again on recent data."
            )
        return warnings
