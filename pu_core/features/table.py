"""Preparing a table for a model: its columns side by side, each as numbers without units."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from pu_core.data.columns import TEXT, as_frame, kind_by_type, unreadable_warnings, with_kinds
from pu_core.errors import InputError, counted, listing
from pu_core.features import Preprocessor
from pu_core.features.columns import CategoryColumn, NumberColumn, blocks, prepare, restore_column
from pu_core.features.encoded_text import TEXT_SIDE, EncodedTextColumn
from pu_core.features.encoder import Encoder
from pu_core.features.fitting import fit_column, with_labels
from pu_core.io.images.pictures import holds_pictures
from pu_core.io.tables.names import match_columns

MAX_PREPARED_CELLS = 1_500_000_000
_BATCH_ROWS = 100_000


@dataclass(frozen=True)
class TablePreprocessor(Preprocessor):
    kind = "table"
    columns: tuple[Any, ...]

    @classmethod
    def fit(cls, inputs: pd.DataFrame, text_encoder: Encoder | None = None) -> "TablePreprocessor":
        """Learn from typed columns."""
        features = cls(
            tuple(
                EncodedTextColumn.fit(column, text_encoder)
                if text_encoder and kind_by_type(column) == TEXT
                else fit_column(column)
                for _, column in inputs.items()
            )
        )
        if len(inputs) * features.width > MAX_PREPARED_CELLS:
            raise InputError(
                f"{len(inputs):,} rows by {features.width:,} numbers and categories is over the limit of "
                f"{MAX_PREPARED_CELLS:,} cells. Leave out columns with many categories, or sample the rows."
            )
        return features

    def for_training(
        self, inputs: pd.DataFrame, labeled: np.ndarray, seed: int
    ) -> tuple[Preprocessor, np.ndarray]:
        learned = [with_labels(column, inputs[column.name], labeled, seed) for column in self.columns]
        features = TablePreprocessor(tuple(column for column, _ in learned))
        prepared = features.transform(inputs)
        for (_, block), (_, unseen) in zip(blocks(features.columns, prepared), learned, strict=True):
            if unseen is not None:
                block[:, -1] = unseen
        return features, prepared

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def kinds(self) -> dict[str, str]:
        return {c.name: TEXT if isinstance(c, EncodedTextColumn) else c.kind for c in self.columns}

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

    def typed(self, rows: object) -> pd.DataFrame:
        return with_kinds(self.select(rows), self.kinds)

    def unreadable(self, rows: object, typed: pd.DataFrame) -> list[str]:
        return unreadable_warnings(self.select(rows), typed, self.kinds)

    def transform(self, rows: object) -> np.ndarray:
        frame = self.select(rows)
        prepared = np.empty((len(frame), self.width), dtype=np.float32)
        for start in range(0, len(frame), _BATCH_ROWS):
            prepared[start : start + _BATCH_ROWS] = prepare(
                self.columns, frame.iloc[start : start + _BATCH_ROWS]
            )
        return prepared

    def encoders(self) -> list[Encoder]:
        return [Encoder(c.encoder, TEXT_SIDE) for c in self.columns if isinstance(c, EncodedTextColumn)]

    def adopt(self, prepared: np.ndarray, other: "TablePreprocessor") -> np.ndarray:
        """Re-express points that were prepared by another fit to the same columns."""
        adopted = np.zeros((len(prepared), self.width), dtype=np.float32)
        for (column, block), (theirs, source) in zip(
            blocks(self.columns, adopted), blocks(other.columns, prepared), strict=True
        ):
            if isinstance(column, NumberColumn) and isinstance(theirs, NumberColumn):
                numbers = np.interp(source[:, 0], theirs.levels, theirs.knots)
                block[:, 0] = np.interp(numbers, column.knots, column.levels)
                if column.flags_missing and theirs.flags_missing:
                    block[:, 1] = source[:, 1]
            elif isinstance(column, CategoryColumn) and isinstance(theirs, CategoryColumn):
                places = pd.Index(theirs.values).get_indexer(column.values)
                block[:, np.flatnonzero(places >= 0)] = source[:, places[places >= 0]]
            elif block.shape == source.shape:
                block[:] = source
        return adopted

    def to_json(self) -> dict[str, Any]:
        columns = [{"kind": column.kind, **vars(column)} for column in self.columns]
        for column in columns:
            if "parts" in column:
                column["parts"] = list(map(vars, column["parts"]))
        return {"kind": self.kind, "columns": columns}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return cls(tuple(map(restore_column, stored["columns"])))
