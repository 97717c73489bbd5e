"""The one reader: a file, as people save it, to a table of text cells."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import pandas as pd

from pu_core.errors import InputError, counted, listing
from pu_core.io.tables.formats import NO_HEADER, Grid, ReadOptions, open_grid
from pu_core.io.tables.non_data_rows import FOOTER_ROWS, without_footer, without_subtotals, without_units
from pu_core.io.tables.normaliser import Normaliser


@dataclass(frozen=True)
class Table:
    """Cells as text, with numbers and dates respelled the plain way, and notes on what was changed.

    The index of `cells` is each row's place below the file's header, from 0. Skipped rows leave gaps in it.
    """

    name: str
    cells: pd.DataFrame
    notes: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()  # in an image set, each file that was left out, and why
    sheets: tuple[str, ...] = ()
    originals: pd.DataFrame | None = None  # for each image that came as a file, its format and size


def read_file(path: Path, **reading: Any) -> Table:
    with _opened(path) as file:
        return _whole(file, path.name, ReadOptions(**reading))


def read_table(content: bytes, name: str, **reading: Any) -> Table:
    """Read a file's bytes. `reading` holds fields of `ReadOptions`."""
    return _whole(io.BytesIO(content), name, ReadOptions(**reading))


def read_batches(path: Path, notes: list[str], **reading: Any) -> Iterator[pd.DataFrame]:
    """A table of any length, in parts, indexed as in `Table`. `notes` is complete after the last."""
    options = ReadOptions(**reading)
    with _opened(path) as file:
        grid = open_grid(file, path.name, options, notes, whole=False)
        normaliser = Normaliser(grid.separator, options)
        for cells in _data_rows(grid, path.name, options, notes, whole=False):
            yield normaliser.normalise(cells)
    notes += normaliser.notes()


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


def _whole(file: IO[bytes], name: str, reading: ReadOptions) -> Table:
    notes: list[str] = []
    grid = open_grid(file, name, reading, notes, whole=True)
    cells = pd.concat(_data_rows(grid, name, reading, notes, whole=True))
    used = [
        bool(text.strip()) or (cells[column] != "").any()
        for text, column in zip(grid.header, cells, strict=True)
    ]
    cells, normaliser = cells.loc[:, used], Normaliser(grid.separator, reading)
    if reading.header_row != NO_HEADER:  # such a file lists IDs, which stay as they are
        cells = normaliser.normalise(cells)
    return Table(name, cells, (*notes, *normaliser.notes()), sheets=grid.sheets)


def _column_names(header: pd.Series, name: str, reading: ReadOptions) -> pd.Index:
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


def _data_rows(
    grid: Grid, name: str, reading: ReadOptions, notes: list[str], whole: bool
) -> Iterator[pd.DataFrame]:
    """The batches under their columns' names, without whatever in them is not data."""
    header = pd.Series(grid.header, dtype="str").str.strip()
    names, empty, repeats, waiting = _column_names(header, name, reading), 0, 0, None
    headless, summaries = reading.header_row == NO_HEADER, list[str]()
    start = 0
    for batch in grid.batches:
        batch.index = pd.RangeIndex(start, start := start + len(batch))
        blank = _matching(batch, [""] * len(header))
        again = _matching(batch, header.tolist()).difference(blank)
        empty, repeats = empty + len(blank), repeats + len(again)
        batch = (batch.drop(blank.union(again)) if len(blank) + len(again) else batch).set_axis(names, axis=1)
        if waiting is None:
            waiting = None if batch.empty else batch if headless else without_units(batch, notes)
        elif whole or len(batch) < FOOTER_ROWS:  # a sum shows only beside all the rows above it
            waiting = pd.concat([waiting, batch])
        else:
            yield without_subtotals(waiting, summaries)
            waiting = batch
    if waiting is None:
        raise InputError(f"{name} has a header but no rows. Give a file with a row for each case.")
    notes += [f"Skipped {counted(repeats, 'repeat')} of the header."] if repeats else []
    notes += [f"Skipped {counted(empty, 'empty row')}."] if empty else []
    last = without_subtotals(without_footer(waiting, notes), summaries)
    if summaries:
        notes.append(
            f"Skipped {counted(len(summaries), 'row')} of totals: {listing(dict.fromkeys(summaries), 3)}."
        )
    yield last
