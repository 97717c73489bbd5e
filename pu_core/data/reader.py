"""The one reader: a file, as people save it, to a table of text cells."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import pandas as pd

from pu_core.data.cells import NO, YES, as_key, as_keys
from pu_core.data.formats import NO_HEADER, Grid, Reading, open_grid
from pu_core.data.spelling import Speller
from pu_core.errors import InputError, counted, listing

_TOTALS = r"(?i)(?:grand |sub)?totals?:?|sum:?"
_BRACKETED = r"[(\[].*[)\]]"
_FOOTER_ROWS = 20


@dataclass(frozen=True)
class Table:
    """Cells as text, with numbers and dates respelled the plain way, and notes on what was changed."""

    name: str
    cells: pd.DataFrame
    notes: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()  # in an image set, each file that was left out, and why
    sheets: tuple[str, ...] = ()
    originals: pd.DataFrame | None = None  # for each image that came as a file, its format and size


def read_file(path: Path, **reading: Any) -> Table:
    with _opened(path) as file:
        return _whole(file, path.name, Reading(**reading))


def read_table(content: bytes, name: str, **reading: Any) -> Table:
    """Read a file's bytes. `reading` holds fields of `Reading`, which settle what the file leaves open."""
    return _whole(io.BytesIO(content), name, Reading(**reading))


def read_batches(path: Path, notes: list[str], **reading: Any) -> Iterator[pd.DataFrame]:
    """A table of any length, in parts that are numbered on. `notes` is complete after the last."""
    options, start = Reading(**reading), 0
    with _opened(path) as file:
        grid = open_grid(file, path.name, options, notes, whole=False)
        speller = Speller(grid.separator, options)
        for cells in _data_rows(grid, path.name, options, notes):
            yield speller.respell(cells.set_axis(pd.RangeIndex(start, start + len(cells))))
            start += len(cells)
    notes += speller.notes()


@contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    try:
        if not path.expanduser().is_file():
            raise InputError(f"There is no file at {path}. Check the path; it must name a table or images.")
        file = path.expanduser().open("rb")
    except (OSError, RuntimeError) as error:
        raise InputError(f"Cannot open {path} ({error}). Check the path and your permissions.") from error
    with file:
        yield file


def _whole(file: IO[bytes], name: str, reading: Reading) -> Table:
    notes: list[str] = []
    grid = open_grid(file, name, reading, notes, whole=True)
    cells = pd.concat(_data_rows(grid, name, reading, notes), ignore_index=True)
    used = [
        bool(text.strip()) or (cells[column] != "").any()
        for text, column in zip(grid.header, cells, strict=True)
    ]
    cells, speller = cells.loc[:, used], Speller(grid.separator, reading)
    if reading.header_row != NO_HEADER:  # such a file lists IDs, which stay as they are
        cells = speller.respell(cells)
    return Table(name, cells, (*notes, *speller.notes()), sheets=grid.sheets)


def _column_names(header: pd.Series, name: str, reading: Reading) -> pd.Index:
    named = header[header != ""]
    numbers = pd.to_numeric(named.str.replace(",", "."), errors="coerce").dropna()
    counting_up = numbers.is_monotonic_increasing and numbers.is_unique and (numbers % 1 == 0).all()
    if 2 * len(numbers) > len(named) and not counting_up and reading.header_row is None:
        raise InputError(
            f"The first row of {name} holds values ({listing(named, most=4)}), not column names. "
            "Add a header row."
        )
    spaced = header.str.replace(r"\s+", " ", regex=True)
    names = pd.Index([text or f"unnamed {place + 1}" for place, text in spaced.items()])
    if names.has_duplicates:
        repeated = listing(names[names.duplicated()].unique())
        raise InputError(f"More than one column of {name} is named {repeated}. Give each its own name.")
    return names


def _matching(cells: pd.DataFrame, row: list[str]) -> pd.Index:
    """The rows that equal `row`. Most are ruled out by their first cell."""
    rows = cells.index
    for column, text in zip(cells, row, strict=True):
        if len(rows := rows[(cells[column].loc[rows] == text).to_numpy()]) == 0:
            break
    return rows


def _data_rows(grid: Grid, name: str, reading: Reading, notes: list[str]) -> Iterator[pd.DataFrame]:
    """The batches under their columns' names, without whatever in them is not data."""
    header = pd.Series(grid.header, dtype="str").str.strip()
    names, empty, repeats, waiting = _column_names(header, name, reading), 0, 0, None
    headless = reading.header_row == NO_HEADER
    for batch in grid.batches:
        blank = _matching(batch, [""] * len(header))
        again = _matching(batch, header.tolist()).difference(blank)
        empty, repeats = empty + len(blank), repeats + len(again)
        batch = (batch.drop(blank.union(again)) if len(blank) + len(again) else batch).set_axis(names, axis=1)
        if waiting is None:
            waiting = None if batch.empty else batch if headless else _without_units(batch, notes)
        elif len(batch) < _FOOTER_ROWS:
            waiting = pd.concat([waiting, batch])
        else:
            yield waiting
            waiting = batch
    if waiting is None:
        raise InputError(f"{name} has a header but no rows. Give a file with a row for each case.")
    notes += [f"Skipped {counted(repeats, 'repeat')} of the header."] if repeats else []
    notes += [f"Skipped {counted(empty, 'empty row')}."] if empty else []
    yield _without_footer(waiting, notes)


def _without_units(cells: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Drop a first row that holds only dashes, and words in brackets or above a column of numbers."""
    first = cells.iloc[0][as_keys(cells.iloc[0]) != ""]
    if len(cells) < 3 or len(cells.columns) < 2 or first.str.contains(r"^[^a-zA-Z]*\d").any():
        return cells
    for name, unit in first.items():
        below = cells[name].iloc[1:50][lambda column: column != ""]
        bracketed = re.fullmatch(_BRACKETED, unit) and not below.str.fullmatch(_BRACKETED).any()
        above_numbers = as_key(unit) not in YES + NO and below.str.match(r"\W?\d").mean() > 0.9
        if not (bracketed or above_numbers):
            return cells
    notes.append(f"Skipped a row of units: {listing(first, most=3) or 'none is given'}.")
    return cells.iloc[1:]


def _without_footer(cells: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Drop a totals row or a footnote at the end."""
    usually_filled = (cells.tail(1000) != "").sum(axis=1).median()
    while len(cells) > 1:
        last = cells.iloc[-1]
        filled = last[last != ""]
        first, column = filled.head(1), cells[filled.index[0]]
        totals = first.str.fullmatch(_TOTALS).all() and (column == first.iloc[0]).sum() == 1
        lone_text = len(filled) == 1 and (" " in last.iloc[0] or last.iloc[0] == "```") and usually_filled > 2
        if not (totals or lone_text):
            break
        notes.append(f"Skipped below the table: {listing(first)}.")
        cells = cells.iloc[:-1]
    return cells
