"""Columns: finding them by name, and deciding what kind of value each holds."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from pu_core.data.cells import as_keys, as_numbers, holds_numbers
from pu_core.data.sources import as_pictures
from pu_core.errors import InputError, listing

NUMBER = "number"
CATEGORY = "category"
IMAGE = "image"


def name_key(name: object) -> str:
    return " ".join(str(name).replace("_", " ").split()).casefold()


def match_columns(names: Iterable[str], columns: Iterable[str]) -> dict[str, str]:
    """Map each name to the column that it means, ignoring letter case and spacing if that is unambiguous."""
    by_key: dict[str, list[str]] = {}
    for column in columns:
        by_key.setdefault(name_key(column), []).append(column)
    matches = {}
    for name in names:
        alike = by_key.get(name_key(name), [])
        if name in alike or len(alike) == 1:
            matches[name] = name if name in alike else alike[0]
    return matches


def find_column(name: str, columns: Iterable[str]) -> str:
    columns = list(columns)
    if found := match_columns([name], columns):
        return found[name]
    raise InputError(f"There is no column {listing([name])}. Choose one of {listing(columns, most=30)}.")


def kind_of(column: pd.Series) -> str:
    return NUMBER if holds_numbers(column, as_numbers(column)) else CATEGORY


def with_kinds(table: pd.DataFrame, kinds: dict[str, str]) -> pd.DataFrame:
    """The named columns, as floats, category keys or pictures."""
    if IMAGE in kinds.values():
        return table[list(kinds)].reset_index(drop=True)
    columns = {
        name: as_numbers(table[name]) if kind == NUMBER else as_keys(table[name]).array
        for name, kind in kinds.items()
    }
    return pd.DataFrame(columns, index=pd.RangeIndex(len(table)))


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
