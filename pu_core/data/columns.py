"""Deciding what kind of value each column holds, and giving it the type for that."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from pu_core.errors import InputError, counted, listing
from pu_core.io.columnwise import each_column
from pu_core.io.sources import as_pictures
from pu_core.preparing.cells import (
    as_categories,
    as_keys,
    as_numbers,
    distinct_cells,
    holds_numbers,
    plain_numbers,
    unreadable,
)
from pu_core.preparing.dates import as_dates, holds_dates

NUMBER = "number"
CATEGORY = "category"
DATE = "date"
TEXT = "text"
IMAGE = "image"
NODE = "node"  # the IDs of a graph's nodes, where they have no other column


def kind_of(column: pd.Series) -> str:
    if (numbers := plain_numbers(column)) is not None and not np.isnan(numbers).all():
        return NUMBER
    if holds_dates(column):
        return DATE
    if holds_numbers(column, as_numbers(column)):
        return NUMBER
    phrases = distinct_cells(column.head(5000))[1]
    spaces = np.median(phrases.str.count(" +"))
    is_prose = len(phrases) > max(10, len(column) / 2) and spaces >= 7
    return TEXT if is_prose or (len(phrases) > 50 and spaces >= 3) else CATEGORY


_READERS: dict[str, Callable[[pd.Series], Any]] = {
    NUMBER: as_numbers,
    CATEGORY: as_categories,
    DATE: as_dates,
    TEXT: lambda column: column.astype("str").fillna("").array,
    NODE: lambda column: as_keys(column).astype(object).reset_index(drop=True),
}
KINDS = (NUMBER, CATEGORY, DATE, TEXT)  # those that users can choose


def as_kind(column: pd.Series, kind: str) -> pd.Series:
    return pd.Series(_READERS[kind](column), name=column.name)


def with_kinds(table: pd.DataFrame, kinds: dict[str, str]) -> pd.DataFrame:
    """The named columns as floats, categories, dates, text or pictures."""
    if IMAGE in kinds.values():
        return table[list(kinds)].reset_index(drop=True)
    columns = each_column(lambda column: _READERS[kinds[column.name]](column), table[list(kinds)])
    return pd.DataFrame(columns, index=pd.RangeIndex(len(table)))


def unreadable_warnings(cells: pd.DataFrame, typed: pd.DataFrame, kinds: dict[str, str]) -> list[str]:
    """A warning for each column in which `with_kinds` lost something."""
    return [
        unreadable_warning(name, kind, len(bad), bad.unique())
        for name, kind in kinds.items()
        if kind in (NUMBER, DATE) and len(bad := unreadable(cells[name], typed[name].to_numpy()))
    ]


def unreadable_warning(name: str, kind: str, count: int, examples: Iterable[str]) -> str:
    return (
        f"In {listing([name])}, {counted(count, 'cell')} held no {kind} ({listing(examples, most=3)}) and "
        "counted as missing."
    )


def kind_by_type(column: pd.Series) -> str:
    """The kind of a column that `with_kinds` made."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return CATEGORY
    if column.dtype == object:
        return NODE
    return {"f": NUMBER, "M": DATE}.get(column.dtype.kind, TEXT)


def as_frame(rows: Any) -> pd.DataFrame:
    """Take a DataFrame, an array or a sparse matrix as a table with text for column names."""
    if not isinstance(rows, pd.DataFrame):
        array = rows.toarray() if sparse.issparse(rows) else np.asarray(rows)
        if array.ndim != 2:
            raise InputError(
                f"X has {array.ndim} dimensions. Reshape your data to a table of (rows, columns)."
            )
        if np.iscomplexobj(array):
            raise InputError("Complex data not supported. Give the real and imaginary parts as two columns.")
        rows = pd.DataFrame(array)
    frame = rows.rename(columns=str).reset_index(drop=True)
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()].unique()
        raise InputError(f"More than one column is named {listing(repeated)}. Give each its own name.")
    return frame


def typed(rows: object) -> pd.DataFrame:
    """Rows for training, each column as the kind that it appears to be."""
    if (pictures := as_pictures(rows)) is not None:
        return pictures
    frame = as_frame(rows)
    if frame.shape[1] == 0:
        raise InputError(f"X has 0 feature(s) (shape={frame.shape}) while a minimum of 1 is required.")
    return with_kinds(frame, {name: kind_of(frame[name]) for name in frame})
