"""The one reader: a file, as people save it, to a table of text cells."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any

import pandas as pd

from pu_core.errors import InputError, NoRows, counted, listing
from pu_core.io.tables.formats import open_grid
from pu_core.io.tables.grid import Grid, check_size
from pu_core.io.tables.normaliser import Normaliser
from pu_core.io.tables.options import AS_WRITTEN, ReadOptions, Spellings
from pu_core.io.tables.parquet import Partitions, folder_grid, partitions
from pu_core.io.tables.parts import SOURCE_FILE, like_first, parts_of
from pu_core.io.tables.references import RIS_RECORD
from pu_core.preparing.non_data import (
    FOOTER_ROWS,
    totals_note,
    without_descriptions,
    without_footer,
    without_subtotals,
)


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
    spellings: Spellings = ()
    codes: tuple[str, ...] = ()  # the columns that a schema declares as text, whatever they look like

    def as_list(self) -> "Table":
        """As if it had been read with NO_HEADER."""
        header = pd.DataFrame([self.cells.columns], columns=self.cells.columns, dtype="str")
        return replace(self, cells=pd.concat([header, self.cells], ignore_index=True))


Progress = Callable[[int], None]  # it is told how many rows have been read


def read_file(path: Path, progress: Progress | None = None, **reading: Any) -> Table:
    """A file, or a folder of Parquet files."""
    with _opened(path) as opened:
        return _read(opened, path.name, ReadOptions(**reading), progress)


def read_table(content: bytes, name: str, progress: Progress | None = None, **reading: Any) -> Table:
    """Read a file's bytes. `reading` holds fields of `ReadOptions`."""
    return _read(io.BytesIO(content), name, ReadOptions(**reading), progress)


def _read(file: IO[bytes] | Partitions, name: str, reading: ReadOptions, progress: Progress | None) -> Table:
    if isinstance(file, dict):
        return whole_table(folder_grid(file, whole=True), name, reading, [], progress)
    tables: list[Table] = []
    for part, content, is_one_of_several in parts_of(file, name):
        own = reading
        if is_one_of_several:  # only their headers can show that they belong together
            own = replace(reading, header_row=None, verbatim=True) if reading.is_list else reading
            own = replace(
                own, spellings=(*own.spellings, *(each for table in tables for each in table.spellings))
            )
        notes: list[str] = []
        tables.append(
            whole_table(open_grid(content, part, own, notes, whole=True), part, own, notes, progress)
        )
        check_size(name, rows=sum(len(table.cells) for table in tables), columns=tables[0].cells.shape[1])
    if len(tables) == 1:
        return replace(tables[0], name=name)
    whole = _stacked(tables, name)
    return whole.as_list() if reading.is_list else whole


def _stacked(tables: list[Table], name: str) -> Table:
    """Each part's places go on from those of the one before."""
    first, parts, start = tables[0], [], 0
    for table in tables:
        cells = like_first(table.cells, table.name, first.cells.columns, first.name)
        parts.append(
            cells.set_axis(cells.index + start).assign(**{SOURCE_FILE: cells.get(SOURCE_FILE, table.name)})
        )
        start += table.cells.index[-1] + 1
    cells = pd.concat(parts).fillna("")
    last = [column for column in (SOURCE_FILE, RIS_RECORD) if column in cells]
    sizes = listing((f"{table.name} ({len(table.cells):,})" for table in tables), 4).replace('"', "")
    notes = dict.fromkeys(
        [f"These files make one table: {sizes}.", *(note for table in tables for note in table.notes)]
    )
    spellings = tuple(dict(each for table in reversed(tables) for each in table.spellings).items())
    return Table(
        name, cells[[*cells.columns.drop(last), *last]], tuple(notes), spellings=spellings, codes=first.codes
    )


def read_batches(path: Path, notes: list[str], **reading: Any) -> Iterator[pd.DataFrame]:
    """A table of any length, in parts, indexed as in `Table`. `notes` is complete after the last."""
    with _opened(path) as opened:
        yield from file_batches(opened, path.name, ReadOptions(**reading), notes)


def file_batches(
    file: IO[bytes] | Partitions, name: str, reading: ReadOptions, notes: list[str]
) -> Iterator[pd.DataFrame]:
    if isinstance(file, dict):
        yield from in_batches(folder_grid(file, whole=False), name, reading, notes)
        return
    for part, content, is_one_of_several in parts_of(file, name):
        if is_one_of_several:  # they are within the limits of a whole table
            file.seek(0)
            table = _read(io.BytesIO(file.read()), name, reading, None)
            notes += table.notes
            yield table.cells
            return
        yield from in_batches(open_grid(content, part, reading, notes, whole=False), part, reading, notes)


def column_names(path: Path) -> list[str]:
    with path.open("rb") as file:
        return open_grid(file, path.name, ReadOptions(header_row=1), [], whole=False).header


def in_batches(grid: Grid, name: str, reading: ReadOptions, notes: list[str]) -> Iterator[pd.DataFrame]:
    normaliser = Normaliser(grid.separator, reading)
    for cells in _data_rows(grid, name, reading, notes, whole=False):
        yield normaliser.normalise(cells, *_declared(grid, cells))
    notes += normaliser.notes()


@contextmanager
def _opened(path: Path) -> Iterator[IO[bytes] | Partitions]:
    try:
        files = partitions(path.expanduser())
        if not (files or path.expanduser().is_file()):
            raise InputError(f"There is no file at {path}. Check the path; it must name a table or images.")
        file = io.BytesIO() if files else path.expanduser().open("rb")
    except (OSError, RuntimeError) as error:
        raise InputError(f"Cannot open {path} ({error}). Check the path and your permissions.") from error
    with file:
        yield files or file


def whole_table(
    grid: Grid, name: str, reading: ReadOptions, notes: list[str], progress: Progress | None = None
) -> Table:
    limited = replace(grid, batches=_within_limits(grid, name, progress))
    cells = pd.concat(_data_rows(limited, name, reading, notes, whole=True))
    numbers, texts = _declared(grid, cells)
    used = [
        bool(text.strip()) or (cells[column] != "").any()
        for text, column in zip(grid.header, cells, strict=True)
    ]
    cells = cells.loc[:, used]
    normaliser = Normaliser(grid.separator, reading)
    if not reading.is_list:
        cells = normaliser.normalise(cells, numbers, texts)
    codes = tuple(name for name in texts if (name, AS_WRITTEN) in normaliser.spellings())
    all_notes = (*notes, *normaliser.notes())
    table = Table(name, cells, all_notes, sheets=grid.sheets, spellings=normaliser.spellings(), codes=codes)
    return table.as_list() if reading.is_list and grid.has_schema else table


def _within_limits(grid: Grid, name: str, progress: Progress | None) -> Iterator[pd.DataFrame]:
    """A file is measured beforehand, but a query's result shows its size only as it comes."""
    n_rows = size = 0
    for batch in grid.batches:
        n_rows += len(batch)
        if grid.has_schema:
            size += sum(int(column.str.len().sum()) for _, column in batch.items())
        check_size(name, size, n_rows, len(grid.header))
        if progress:
            progress(n_rows)
        yield batch


def _declared(grid: Grid, cells: pd.DataFrame) -> tuple[list[str], list[str]]:
    """The columns whose type says that they hold numbers, and those whose type says that they do not."""
    numbers = cells.columns[sorted(grid.number_columns - grid.text_columns)].tolist()
    texts = cells.columns[sorted(grid.text_columns - grid.number_columns)].tolist()
    if not numbers:  # a file that has every column as text has no types to speak of
        return [], []
    if not grid.declares_text:
        return numbers, [name for name in texts if _holds_digits(cells[name])]
    return numbers, [name for name in texts if grid.has_date_type or not _holds_iso_dates(cells[name])]


def _holds_iso_dates(column: pd.Series) -> bool:
    return bool(column[column != ""].str.match(r"\d{4}-\d\d-\d\d(?:[ T]\d|$)").mean() > 0.9)


def _holds_digits(column: pd.Series) -> bool:
    return bool(column.str.fullmatch(r"\d*").all() and (column != "").any())


def _column_names(header: pd.Series, name: str, reading: ReadOptions) -> pd.Index:
    if reading.no_header and not header.any():
        return pd.Index([str(place + 1) for place in range(len(header))])
    named = header[header != ""]
    numbers = pd.to_numeric(named.str.replace(",", "."), errors="coerce").dropna()
    counting_up = numbers.is_monotonic_increasing and numbers.is_unique and (numbers % 1 == 0).all()
    if 2 * len(numbers) > len(named) and not counting_up and reading.header_row is None:
        raise InputError(
            f"The first row of {name} holds values ({listing(named, most=4)}), not column names. "
            "Add a header row, or say that it has none (--no-header)."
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
        rows = rows[(cells[column].loc[rows] == text).to_numpy()]
        if len(rows) == 0:
            break
    return rows


@dataclass
class _Skipped:
    """A tally of the rows that were no data."""

    n_empty: int = 0
    n_headers: int = 0
    totals: list[str] = field(default_factory=list)  # what each row of totals was called


def _named_batches(grid: Grid, name: str, reading: ReadOptions, skipped: _Skipped) -> Iterator[pd.DataFrame]:
    """The batches under their columns' names, without empty rows and repeats of the header."""
    header = pd.Series(grid.header, dtype="str").str.strip()
    names = _column_names(header, name, replace(reading, header_row=1) if grid.has_schema else reading)
    start = 0
    for batch in grid.batches:
        batch.index = pd.RangeIndex(start, start + len(batch))
        start += len(batch)
        empty = _matching(batch, [""] * len(header))
        headers = _matching(batch, header.tolist()).difference(empty)
        headers = headers[:0] if grid.has_schema else headers
        skipped.n_empty += len(empty)
        skipped.n_headers += len(headers)
        if len(empty) or len(headers):
            batch = batch.drop(empty.union(headers))
        yield batch.set_axis(names, axis=1)


def _data_rows(
    grid: Grid, name: str, reading: ReadOptions, notes: list[str], whole: bool
) -> Iterator[pd.DataFrame]:
    """The named batches without units, totals and footnotes. Each is held back, since it may be the last."""
    skipped = _Skipped()
    batches = _named_batches(grid, name, reading, skipped)
    held = next((batch for batch in batches if not batch.empty), None)
    if held is None:
        raise NoRows(f"{name} has a header but no rows. Give a table with a row for each case.")
    if not (grid.has_schema or reading.is_list):
        held = without_descriptions(held, notes)
    for batch in batches:
        if whole or len(batch) < FOOTER_ROWS:  # a sum shows only beside all the rows above it
            held = pd.concat([held, batch])
        else:
            yield held if grid.has_schema else without_subtotals(held, skipped.totals)
            held = batch

    if skipped.n_headers:
        notes.append(f"Skipped {counted(skipped.n_headers, 'repeat')} of the header.")
    if skipped.n_empty:
        notes.append(f"Skipped {counted(skipped.n_empty, 'empty row')}.")
    if not grid.has_schema:
        last = held.index[-1]
        held = without_subtotals(without_footer(held, notes), skipped.totals)
        if last in held.index and grid.ends_mid_row():
            raise InputError(
                f"{name} ends in the middle of the row {listing(held.iloc[-1, :1])}, so the rest of it may "
                "be lost. Copy or export it again. If it is whole, complete or delete that row."
            )
    if skipped.totals:
        notes.append(totals_note(skipped.totals))
    yield held
