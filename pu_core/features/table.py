"""Preparing a table for a model: its columns side by side, each as numbers without units."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from pu_core.data.columns import DATE, NODE, NUMBER, TEXT, as_frame, unreadable_warnings, with_kinds
from pu_core.data.splitter import Splitter
from pu_core.devices import threads
from pu_core.errors import InputError, counted, listing
from pu_core.features.base import Preprocessor
from pu_core.features.encoder import Encoder
from pu_core.features.fitting import (
    MeaningColumn,
    fit_column,
    with_labels,
    within_width,
    without_labels,
    without_own_values,
)
from pu_core.files import Json, write_bytes
from pu_core.preparing.columns import (
    blocks,
    prepare,
    restore_column,
    store_column,
    word_part,
)
from pu_core.preparing.names import match_columns, name_key
from pu_core.preparing.pictures import holds_pictures

MAX_PREPARED_CELLS = 1_500_000_000
_BATCH_ROWS = 25_000
_MOST_THREADS = 4  # each holds a batch
_TRIAL_ROWS = 2000
_TRIAL_WORDS = ["please", "call", "invoice", "late", "thanks", "Größe", "42", "!"]


@dataclass(frozen=True)
class TablePreprocessor(Preprocessor):
    """Numbers, categories, dates, and free text by its words or its meaning."""

    kind = "table"
    space_name = "The input columns"
    has_columns = True

    columns: tuple[Any, ...]
    input_order: tuple[str, ...] = ()  # of the columns in training, which an array must repeat

    @classmethod
    def fit(cls, inputs: pd.DataFrame, fit_one: Callable[[pd.Series, int], Any] = fit_column) -> Self:
        """Learn from typed columns. They are sorted, so that their order cannot change the model."""
        shared = without_own_values(inputs)
        names = sorted(inputs, key=name_key)
        columns = within_width(tuple(fit_one(shared[name], len(names)) for name in names))
        preprocessor = cls(columns, tuple(inputs))
        if len(inputs) * preprocessor.width > MAX_PREPARED_CELLS:
            raise InputError(
                f"{len(inputs):,} rows by {preprocessor.width:,} numbers and categories is over the limit of "
                f"{MAX_PREPARED_CELLS:,} cells. Leave out columns with many categories, or sample the rows."
            )
        return preprocessor

    def for_training(
        self, inputs: pd.DataFrame, labeled: np.ndarray, splitter: Splitter, seed: int
    ) -> tuple[Preprocessor, np.ndarray]:
        shared = without_own_values(inputs)
        learned = [with_labels(each, shared[each.name], labeled, splitter, seed) for each in self.columns]
        preprocessor = replace(self, columns=tuple(column for column, _ in learned))
        prepared = preprocessor.transform(inputs)
        for (_, block), (_, out_of_fold) in zip(blocks(preprocessor.columns, prepared), learned, strict=True):
            if out_of_fold is not None:
                block[:, -1] = out_of_fold
        return preprocessor, prepared

    def among(self, columns: Sequence[str]) -> Preprocessor:
        return replace(self, input_order=tuple(columns))

    def without_labels(self) -> Preprocessor:
        return replace(self, columns=tuple(map(without_labels, self.columns)))

    @property
    def input_columns(self) -> tuple[Any, ...]:
        return self.columns

    @property
    def suits_trees(self) -> bool:
        return not all(isinstance(column, MeaningColumn) for column in self.columns)

    def typical_row(self) -> pd.DataFrame:
        """Each column at its median or its commonest value."""
        return pd.DataFrame([{column.name: column.typical for column in self.columns}])

    def typical_prepared(self) -> np.ndarray:
        """The typical row, prepared. In place of a text it has the average of all texts."""
        prepared = self.transform(self.typical_row())
        for column, block in blocks(self.columns, prepared):
            if isinstance(column, MeaningColumn):
                block[:] = 0  # the average meaning
            if words := word_part(column):
                block[:, -words.width :] = words.average()
        return prepared[0]

    @property
    def text_lengths(self) -> np.ndarray:
        """Mark the prepared columns that hold a text's length."""
        marks = np.zeros((1, self.width), dtype=bool)
        for column, block in blocks(self.columns, marks):
            if words := word_part(column):
                block[:, column.width - words.width] = True
        return marks[0]

    def trial_row(self) -> np.ndarray:
        return super().trial_row() if self.encoders() else self.transform(self.typical_row())

    def encoders(self) -> list[Encoder]:
        return [column.text_encoder for column in self.columns if isinstance(column, MeaningColumn)]

    def save_onnx_trial(
        self, rows: pd.DataFrame | None, path: Path, id_column: str | None
    ) -> tuple[object, list[str]]:
        rows = self._made_up_rows() if rows is None else self.select(rows.head(_TRIAL_ROWS))
        rows = rows[(rows.astype("str").fillna("") != "").any(axis=1)]  # the script passes over empty rows
        names = list(map(str, range(len(rows))))
        rows = rows.assign(**{id_column: names}) if id_column else rows
        separator = max(",;\t|", key="".join(rows.columns).count)  # the one that the script will find
        write_bytes(path, rows.to_csv(index=False, sep=separator).encode())
        return rows, names

    def _made_up_rows(self) -> pd.DataFrame:
        rng = np.random.default_rng(0)

        def values(column: Any) -> list[Any]:
            if column.kind == DATE:
                return [str(np.datetime64(int(day * 86400), "s")) for day in column.parts[0].knots]
            if column.kind == NODE:
                return list(range(_TRIAL_ROWS))
            if self.kinds[column.name] == TEXT:
                words = word_part(column)
                terms = words.terms[:500] if words and words.terms else _TRIAL_WORDS
                return [" ".join(rng.choice(terms, 9)) for _ in range(200)]
            return column.knots if column.kind == NUMBER else [*column.values, *list(column.rates)[:200]]

        return pd.DataFrame(
            {each.name: rng.choice([*map(str, values(each)), ""], _TRIAL_ROWS // 4) for each in self.columns}
        )

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def kinds(self) -> dict[str, str]:
        return {each.name: TEXT if isinstance(each, MeaningColumn) else each.kind for each in self.columns}

    @property
    def width(self) -> int:
        return sum(column.width for column in self.columns)

    @property
    def sources(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.columns)), [column.width for column in self.columns])

    @property
    def swappable_cells(self) -> np.ndarray:
        is_vector = np.array([isinstance(column, MeaningColumn) for column in self.columns])[self.sources]
        return np.cumsum(is_vector | (np.diff(self.sources, prepend=-1) > 0)) - 1

    def select(self, rows: object) -> pd.DataFrame:
        """The model's columns: by name from a DataFrame, by position from an array."""
        if isinstance(rows, pd.DataFrame) and holds_pictures(rows):
            raise InputError("This model was trained on a table, but the data is images. Give it a table.")
        frame = as_frame(rows)
        order = list(self.input_order or self.names)
        trained_on_array = order == [str(place) for place in range(len(order))]
        matches = match_columns(self.names, frame.columns)
        if len(matches) == len(self.columns) and isinstance(rows, pd.DataFrame):
            return frame[list(matches.values())].set_axis(self.names, axis=1)
        if isinstance(rows, pd.DataFrame) and not trained_on_array:
            missing = [name for name in self.names if name not in matches]
            raise InputError(
                f"The data lacks {counted(len(missing), 'column')} that the model needs: "
                f"{listing(missing, most=20)}. Add or rename them; their order does not matter."
            )
        if frame.shape[1] != len(order):
            raise InputError(
                f"X has {frame.shape[1]} features, but the model is expecting {len(order)} "
                "features as input. Give the columns that it was trained on."
            )
        return frame.set_axis(order, axis=1)[self.names]

    def typed(self, rows: object) -> pd.DataFrame:
        return with_kinds(self.select(rows), self.kinds)

    def unreadable(self, rows: object, typed: pd.DataFrame) -> list[str]:
        return unreadable_warnings(self.select(rows), typed, self.kinds)

    def transform(self, rows: object) -> np.ndarray:
        frame = self.select(rows)
        if len(frame) <= _BATCH_ROWS:
            return prepare(self.columns, frame)
        prepared = np.empty((len(frame), self.width), dtype=np.float32)

        def fill(start: int) -> None:
            batch = slice(start, start + _BATCH_ROWS)
            prepared[batch] = prepare(self.columns, frame.iloc[batch])

        # An encoder uses every core by itself.
        with ThreadPoolExecutor(1 if self.encoders() else min(threads(), _MOST_THREADS)) as pool:
            list(pool.map(fill, range(0, len(frame), _BATCH_ROWS)))
        return prepared

    def to_json(self) -> Json:
        return {
            "kind": self.kind,
            "columns": list(map(store_column, self.columns)),
            "input_order": self.input_order,
        }

    @classmethod
    def from_json(cls, stored: Json) -> Self:
        columns = tuple(restore_column(column, MeaningColumn) for column in stored["columns"])
        return cls(columns, tuple(stored.get("input_order", ())))
