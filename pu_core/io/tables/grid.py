"""What every format gives the reader: a header and batches of cells. And the limits on their size."""

import csv
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pu_core.errors import InputError, listing
from pu_core.io.tables.options import ReadOptions
from pu_core.preparing.cells import as_numbers

MAX_BYTES = 1024**3
MAX_ROWS = 5_000_000
MAX_EVENTS = 200_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 200_000_000
MAX_CELL_LENGTH = csv.field_size_limit()
TOP_ROWS = 200  # among which the header is
_BATCH_CELLS = 3_000_000


@dataclass(frozen=True)
class Grid:
    """A format with a schema says which columns hold numbers and which text, at the latest as they pass."""

    header: list[str]  # empty names, if there is none
    batches: Iterator[pd.DataFrame]  # the rows below it, as text, with numbered columns
    separator: str = ""  # none in a format that has real numbers
    sheets: tuple[str, ...] = ()
    has_schema: bool = False  # if so, no row is a title, a footnote or a total
    number_columns: set[int] = field(default_factory=set)
    text_columns: set[int] = field(default_factory=set)
    declares_text: bool = False  # whether its text is text by choice, and not for want of other types
    has_date_type: bool = True  # if not, dates can only be stored as text
    ends_mid_row: Callable[[], bool] = lambda: False  # known once the batches have passed


def batch_rows(width: int) -> int:
    return _BATCH_CELLS // min(width + 10, 1000)  # each column of a batch has a fixed cost


def check_size(name: str, size: int = 0, rows: int = 0, columns: int = 0) -> None:
    limits = {
        f"{MAX_BYTES / 1024**3:g} GB": size > MAX_BYTES,
        f"{MAX_ROWS:,} rows": rows > MAX_ROWS,
        f"{MAX_COLUMNS:,} columns": columns > MAX_COLUMNS,
        f"{MAX_CELLS:,} cells": rows * columns > MAX_CELLS,
    }
    for limit, passed in limits.items():
        if passed:
            raise InputError(f"{name} is over the limit of {limit}. Split it or sample it.")


def check_events(name: str, rows: int) -> None:
    if rows > MAX_EVENTS:
        raise InputError(f"{name} is over the limit of {MAX_EVENTS:,} events. Leave out the oldest.")


def long_cell(name: str) -> InputError:
    return InputError(f"{name} has a cell over the limit of {MAX_CELL_LENGTH:,} characters. Shorten it.")


def stripped(batch: pd.DataFrame, if_too_long: InputError) -> pd.DataFrame:
    """All cells are treated as one column, since a call on each of thousands of columns costs more."""
    cells = pd.concat([column for _, column in batch.items()], ignore_index=True)
    cells = cells.astype("str").fillna("").str.strip()
    if cells.str.len().max() > MAX_CELL_LENGTH:
        raise if_too_long
    rows = len(batch)
    columns = {name: cells.array[place * rows : (place + 1) * rows] for place, name in enumerate(batch)}
    return pd.DataFrame(columns, batch.index)


def header_of(
    top: list[list[str]], name: str, reading: ReadOptions, notes: list[str]
) -> tuple[list[str], int]:
    """The columns' names, and how many rows lie above the data."""
    if reading.is_list or reading.no_header:
        return [""] * max(map(len, top)), 0
    place = reading.header_row - 1 if reading.header_row else _find_header(top)
    if not 0 <= place < len(top):
        raise InputError(f"Row {place + 1} of {name} cannot be its header. Name one from 1 to {len(top)}.")
    if skipped := [" ".join(filter(None, row)) for row in top[:place] if any(row)]:
        notes.append(f"Skipped above the header: {listing(skipped, most=3)}.")
    return top[place], place + 1


def _find_header(rows: list[list[str]]) -> int:
    """The first row that spans the table, unless a fuller row of names follows, as below a title."""
    filled = [[cell for cell in row if cell.strip()] for row in rows]
    widest = max(map(len, filled))
    spanning = [number for number, cells in enumerate(filled) if 2 * len(cells) > widest] or [0]
    for header, following in itertools.pairwise(spanning):
        all_names = np.isnan(as_numbers(pd.Series(filled[following], dtype="str"))).all()
        fuller = sum(len(cells) > len(filled[header]) for cells in filled[following:])
        if not (all_names and len(filled[following]) > len(filled[header]) and fuller > 1):
            return header
    return spanning[-1]
