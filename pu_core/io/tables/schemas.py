"""Rows whose values have types: Arrow's batches, and Python's objects from a database or from JSON."""

import re
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pu_core.errors import InputError, listing
from pu_core.io.tables.grid import Grid, batch_rows, check_size, long_cell, stripped
from pu_core.preparing.dates import clock_times, spelled_plainly
from pu_core.preparing.ids import in_full

if TYPE_CHECKING:
    import pyarrow


_NUMBERS = ("integer", "floating", "decimal", "mixed-integer-float")
_PLAIN_KINDS = (*_NUMBERS, "string", "bytes", "boolean", "date", "datetime", "datetime64")


def arrow_grid(schema: "pyarrow.Schema", batches: Iterable["pyarrow.RecordBatch"], name: str) -> Grid:
    import pyarrow
    from pyarrow import types

    kinds = [field.type.value_type if types.is_dictionary(field.type) else field.type for field in schema]
    if nested := [field.name for field in schema if types.is_nested(field.type)]:
        raise _nested(name, nested)
    check_size(name, columns=len(schema))

    def as_text(column: Any) -> pd.Series:
        if isinstance(column.type, pyarrow.BaseExtensionType) or types.is_interval(column.type):
            return pd.Series(column.to_pylist(), dtype=object).astype("str")
        kind = column.type.value_type if types.is_dictionary(column.type) else column.type
        if types.is_binary(kind) or types.is_large_binary(kind) or types.is_fixed_size_binary(kind):
            return spelled(pd.Series(column.to_pylist(), dtype=object))
        if types.is_timestamp(column.type) and column.type.tz:
            return spelled_plainly(*clock_times(column.to_pandas()))
        if types.is_timestamp(column.type):  # as the reader spells dates: in whole seconds
            seconds = column.cast(pyarrow.timestamp("s"), safe=False)
            days = seconds.cast(pyarrow.date32())
            column = days if days.cast(seconds.type).equals(seconds) else seconds
        text = pd.Series(column.cast(pyarrow.large_string()), dtype="str")
        return in_full(text) if types.is_floating(kind) or types.is_decimal(kind) else text

    def texts() -> Iterator[pd.DataFrame]:
        for batch in batches:
            check_size(name, unfolded_bytes(batch))
            yield stripped(pd.DataFrame(dict(enumerate(map(as_text, batch)))), long_cell(name))

    def places(*tests: Any) -> set[int]:
        return {place for place, kind in enumerate(kinds) if any(test(kind) for test in tests)}

    return Grid(
        schema.names,
        texts(),
        has_schema=True,
        number_columns=places(types.is_integer, types.is_floating, types.is_decimal),
        text_columns=places(types.is_string, types.is_large_string, types.is_string_view),
        declares_text=True,
    )


def frame_grid(frame: pd.DataFrame, name: str) -> Grid:
    """A named index counts as columns. Text may be numbers or dates that pandas did not know as such."""
    import pyarrow

    frame = frame.reset_index(drop=not any(frame.index.names) or frame.columns.isin(frame.index.names).any())

    def as_array(title: object, column: pd.Series) -> "pyarrow.Array":
        if isinstance(column.dtype, pd.CategoricalDtype | pd.SparseDtype):
            column = column.astype(object)
        if pd.api.types.infer_dtype(column.dropna()) in _PLAIN_KINDS:
            with suppress(OverflowError, pyarrow.ArrowException):
                return pyarrow.array(column, from_pandas=True)
        if any(isinstance(value, list | dict) for value in column):
            raise _nested(name, [str(title)])
        return pyarrow.array(column.astype("str").where(column.notna()), from_pandas=True)  # as in a CSV file

    table = pyarrow.table([as_array(*each) for each in frame.items()], list(map(str, frame.columns)))
    grid = arrow_grid(table.schema, table.to_batches(batch_rows(table.num_columns)), name)
    return replace(grid, declares_text=False)


def unfolded_bytes(batch: "pyarrow.RecordBatch") -> int:
    """The size of a batch's text. A dictionary holds each value once, however often it is used."""
    from pyarrow import compute, types

    return sum(
        compute.sum(compute.binary_length(column.dictionary).take(column.indices)).as_py() or 0
        for column in batch
        if types.is_dictionary(column.type) and not types.is_primitive(column.type.value_type)
    )


def object_grid(names: list[str], batches: Iterable[Sequence[Sequence[object]]], name: str) -> Grid:
    """Each batch is a list of rows. A column's type shows only in its values."""
    check_size(name, columns=len(names))
    numbers: set[int] = set()
    texts: set[int] = set()

    def as_text(place: int, values: pd.Series) -> pd.Series:
        kind = pd.api.types.infer_dtype(values)
        if kind.startswith("mixed") and any(isinstance(value, list | dict) for value in values):
            raise _nested(name, [names[place]])
        if kind in _NUMBERS:
            numbers.add(place)
            return in_full(values.astype("str").str.lower())
        if kind == "string":
            texts.add(place)
        return spelled(values) if kind in ("bytes", "mixed", "mixed-integer") else values.astype("str")

    def converted() -> Iterator[pd.DataFrame]:
        for rows in batches:
            objects = pd.DataFrame(list(map(tuple, rows)), columns=np.arange(len(names)), dtype=object)
            yield stripped(
                pd.DataFrame({place: as_text(place, each) for place, each in objects.items()}),
                long_cell(name),
            )

    return Grid(
        names, converted(), has_schema=True, number_columns=numbers, text_columns=texts, declares_text=True
    )


def _nested(name: str, columns: list[str]) -> InputError:
    return InputError(f"In {name}, {listing(columns)} holds lists or records. Flatten it, or leave it out.")


_HEX = "\\x"
_UUID_BYTES = 16
_LONGEST_KEY = 32


def spelled(values: pd.Series) -> pd.Series:
    r"""Bytes are text that an old writer did not mark as such, a UUID, or some other key.

    >>> spelled(pd.Series(["Köln".encode(), bytes(range(16)), b"\x00\xff", b"ab "])).tolist()
    ['Köln', '00010203-0405-0607-0809-0a0b0c0d0e0f', '\\x00ff', '\\x616220']
    """
    cells = [_spelling(bytes(each)) if isinstance(each, bytes | memoryview) else each for each in values]
    return pd.Series(cells, values.index, dtype=object).astype("str")


def _spelling(value: bytes) -> str:
    with suppress(UnicodeDecodeError):
        if _is_text(text := value.decode()):
            return text
    return str(uuid.UUID(bytes=value)) if len(value) == _UUID_BYTES else _HEX + value.hex()


def _is_text(text: str) -> bool:
    if text.startswith(_HEX) or "\0" in text:
        return False
    # The reader strips a cell's spaces, which would make two keys one.
    return len(text) > _LONGEST_KEY or (text == text.strip() and not re.search("[\x01-\x1f\x7f]", text))
