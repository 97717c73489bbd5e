"""Preparing a table for a model: numbers lose their units, and categories become indicators."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from pu_core.data.cells import as_keys, as_numbers
from pu_core.data.columns import CATEGORY, NUMBER, as_frame, match_columns
from pu_core.data.dataset import unreadable_warning
from pu_core.data.pictures import holds_pictures
from pu_core.errors import InputError, counted, listing
from pu_core.features.base import Features

MAX_KNOTS = 200
MAX_CATEGORIES = 100
MAX_PREPARED_CELLS = 1_500_000_000
_MOST_DEVIATIONS = 5


@dataclass(frozen=True)
class NumberColumn:
    """A rising piecewise-linear map: the mean of a number's rank and its bounded standard score.

    Ranks tame skew and outliers, but alone they would close the gap that sets rare positives apart.
    """

    name: str
    knots: list[float]
    levels: list[float]
    flags_missing: bool

    @classmethod
    def fit(cls, column: pd.Series) -> "NumberColumn":
        numbers = np.sort(column.dropna().to_numpy())
        if len(numbers) == 0:
            return cls(str(column.name), [0.0], [0.0], flags_missing=False)
        knots = np.unique(np.quantile(numbers, np.linspace(0, 1, MAX_KNOTS), method="nearest"))
        ranks = (np.searchsorted(numbers, knots, "left") + np.searchsorted(numbers, knots, "right")) / 2
        scale = np.abs(knots).max() or 1.0  # so that no square overflows
        standard = (knots / scale - (numbers / scale).mean()) / ((numbers / scale).std() or 1.0)
        bounded = standard / np.sqrt(1 + (standard / _MOST_DEVIATIONS) ** 2)
        levels = ((ranks / len(numbers) - 0.5) * np.sqrt(12) + bounded) / 2
        return cls(str(column.name), knots.tolist(), levels.tolist(), len(numbers) < len(column))

    @property
    def width(self) -> int:
        return 1 + self.flags_missing

    def fill(self, column: pd.Series, block: np.ndarray) -> None:
        numbers = as_numbers(column)
        missing = np.isnan(numbers)
        block[:, 0] = np.where(missing, 0.0, np.interp(numbers, self.knots, self.levels))
        if self.flags_missing:
            block[:, 1] = missing

    def surprises(self, column: pd.Series) -> list[str]:
        return unreadable_warning(column, as_numbers(column))


@dataclass(frozen=True)
class CategoryColumn:
    """An indicator for each common value, missing included. Any other value sets none."""

    name: str
    values: list[str]
    complete: bool  # whether `values` holds every value seen in training

    @classmethod
    def fit(cls, column: pd.Series) -> "CategoryColumn":
        counts = column.value_counts().sort_index().sort_values(ascending=False, kind="stable")
        return cls(str(column.name), counts.index[:MAX_CATEGORIES].tolist(), len(counts) <= MAX_CATEGORIES)

    @property
    def width(self) -> int:
        return len(self.values)

    def fill(self, column: pd.Series, block: np.ndarray) -> None:
        places = pd.Index(self.values).get_indexer(as_keys(column))
        known = np.flatnonzero(places >= 0)
        block[known, places[known]] = 1

    def surprises(self, column: pd.Series) -> list[str]:
        unseen = column[~as_keys(column).isin([*self.values, ""])]
        if unseen.empty or not self.complete:
            return []
        return [
            f"In {listing([self.name])}, {counted(len(unseen), 'cell')} held a value that the model never "
            f"saw ({listing(unseen.unique(), most=3)}) and counted as none of the known values."
        ]


_COLUMN_TYPES: dict[str, Any] = {NUMBER: NumberColumn, CATEGORY: CategoryColumn}


@dataclass(frozen=True)
class TableFeatures(Features):
    kind = "table"
    columns: tuple[NumberColumn | CategoryColumn, ...]

    @classmethod
    def fit(cls, inputs: pd.DataFrame) -> "TableFeatures":
        """Learn from typed columns: floats, or category keys."""
        features = cls(
            tuple(
                NumberColumn.fit(column) if column.dtype == float else CategoryColumn.fit(column)
                for _, column in inputs.items()
            )
        )
        if len(inputs) * features.width > MAX_PREPARED_CELLS:
            raise InputError(
                f"{len(inputs):,} rows by {features.width:,} numbers and categories is over the limit of "
                f"{MAX_PREPARED_CELLS:,} cells. Leave out columns with many categories, or sample the rows."
            )
        return features

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def kinds(self) -> dict[str, str]:
        return {c.name: NUMBER if isinstance(c, NumberColumn) else CATEGORY for c in self.columns}

    @property
    def width(self) -> int:
        return sum(column.width for column in self.columns)

    @property
    def sources(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.columns)), [column.width for column in self.columns])

    def select(self, rows: object) -> pd.DataFrame:
        """The model's columns: by name from a DataFrame, by position from an array."""
        if isinstance(rows, pd.DataFrame) and holds_pictures(rows):
            raise InputError("This model was trained on a table, but the data is images. Give it a table.")
        frame = as_frame(rows)
        trained_on_array = self.names == [str(place) for place in range(len(self.columns))]
        matches = match_columns(self.names, frame.columns)
        if len(matches) == len(self.columns) and isinstance(rows, pd.DataFrame):
            return frame[list(matches.values())].set_axis(self.names, axis=1)
        if isinstance(rows, pd.DataFrame) and not trained_on_array:
            missing = [name for name in self.names if name not in matches]
            raise InputError(
                f"The data lacks {counted(len(missing), 'column')} that the model needs: "
                f"{listing(missing, most=20)}. Add or rename them; their order does not matter."
            )
        if frame.shape[1] != len(self.columns):
            raise InputError(
                f"X has {frame.shape[1]} features, but the model is expecting {len(self.columns)} "
                "features as input. Give the columns that it was trained on."
            )
        return frame.set_axis(self.names, axis=1)

    def transform(self, rows: object) -> np.ndarray:
        frame = self.select(rows)
        prepared = np.zeros((len(frame), self.width), dtype=np.float32)
        for column, block in self._blocks(prepared):
            column.fill(frame[column.name], block)
        return prepared

    def adopt(self, prepared: np.ndarray, other: "TableFeatures") -> np.ndarray:
        """Re-express points that were prepared by another fit to the same columns."""
        adopted = np.zeros((len(prepared), self.width), dtype=np.float32)
        for (column, block), (theirs, source) in zip(
            self._blocks(adopted), other._blocks(prepared), strict=True
        ):
            if isinstance(column, NumberColumn) and isinstance(theirs, NumberColumn):
                numbers = np.interp(source[:, 0], theirs.levels, theirs.knots)
                block[:, 0] = np.interp(numbers, column.knots, column.levels)
                if column.flags_missing and theirs.flags_missing:
                    block[:, 1] = source[:, 1]
            elif isinstance(column, CategoryColumn) and isinstance(theirs, CategoryColumn):
                places = pd.Index(theirs.values).get_indexer(column.values)
                block[:, places >= 0] = source[:, places[places >= 0]]
        return adopted

    def _blocks(self, prepared: np.ndarray) -> Iterator[tuple[NumberColumn | CategoryColumn, np.ndarray]]:
        ends = np.cumsum([column.width for column in self.columns])
        return zip(self.columns, np.split(prepared, ends[:-1], axis=1), strict=True)

    def surprises(self, rows: object) -> list[str]:
        frame = self.select(rows)
        return [warning for column in self.columns for warning in column.surprises(frame[column.name])]

    def to_json(self) -> dict[str, Any]:
        kinds = self.kinds
        return {"kind": self.kind, "columns": [{"kind": kinds[c.name], **asdict(c)} for c in self.columns]}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        columns = [dict(column) for column in stored["columns"]]
        return cls(tuple(_COLUMN_TYPES[column.pop("kind")](**column) for column in columns))
