"""From a file of delimited text, Excel or Parquet to rows of text cells, a batch at a time."""

import codecs
import csv
import datetime
import gzip
import io
import itertools
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
import pandas as pd

from pu_core.errors import InputError, listing
from pu_core.io.tables.cells import as_numbers
from pu_core.io.tables.names import find_column

MAX_BYTES = 1024**3
MAX_ROWS = 5_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 200_000_000
MAX_CELL_LENGTH = csv.field_size_limit()

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
# Those that are recognised; `ReadOptions` takes any that Python knows.
ENCODINGS = {
    "cp1252": "Western European Windows",
    "cp1250": "Central European Windows",
    "cp1251": "Cyrillic Windows",
    "cp1253": "Greek Windows",
    "cp1254": "Turkish Windows",
    "cp1255": "Hebrew Windows",
    "cp1256": "Arabic Windows",
    "cp932": "Japanese Windows",
    "gb18030": "Chinese (GB)",
    "cp949": "Korean Windows",
}
NO_HEADER = 0
_BATCH_CELLS = 3_000_000
_TOP_ROWS = 200
_TOP_CHARACTERS = 2_000_000
_BLOCK_BYTES = 1 << 22
_TELLING_BYTES = 4096


@dataclass(frozen=True)
class ReadOptions:
    """What a user may settle about a file. None leaves it to the reader."""

    decimal: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header_row: int | None = None  # from 1, or NO_HEADER
    sheet: str | None = None
    dates: str | None = None
    id: str | None = None  # a column that is never respelled


@dataclass(frozen=True)
class Grid:
    header: list[str]  # empty names, if there is none
    batches: Iterator[pd.DataFrame]  # the rows below it, with numbered columns
    separator: str = ""  # none in a format that has real numbers
    sheets: tuple[str, ...] = ()


def open_grid(file: IO[bytes], name: str, reading: ReadOptions, notes: list[str], whole: bool) -> Grid:
    """The limits on a table's size hold if it is to be kept `whole`."""
    signature = file.read(4)
    file.seek(0)
    if signature == b"PAR1":
        return _parquet(file, name, whole)
    if signature in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        return _excel(file, name, reading, notes)
    unpacked: Any = gzip.GzipFile(fileobj=file, mode="rb") if signature.startswith(b"\x1f\x8b") else file
    return _delimited(unpacked, name, reading, notes, whole)


def _check_size(name: str, size: int = 0, rows: int = 0, columns: int = 0) -> None:
    limits = {
        f"{MAX_BYTES / 1024**3:g} GB": size > MAX_BYTES,
        f"{MAX_ROWS:,} rows": rows > MAX_ROWS,
        f"{MAX_COLUMNS:,} columns": columns > MAX_COLUMNS,
        f"{MAX_CELLS:,} cells": rows * columns > MAX_CELLS,
    }
    for limit, passed in limits.items():
        if passed:
            raise InputError(f"{name} is over the limit of {limit}. Split it or sample it.")


def _survey(file: IO[bytes], name: str, whole: bool) -> tuple[bytes, int]:
    """Bytes that tell the encoding, and the number of lines."""
    size, lines, telling = 0, 0, b""
    try:
        while block := file.read(_BLOCK_BYTES):
            block += file.readline(_BLOCK_BYTES)
            if size == 0 and b"\0" in block[:100]:
                telling = block[:_TELLING_BYTES]
            elif len(telling) < _TELLING_BYTES and not block.isascii():
                accented = (line for line in block.splitlines() if not line.isascii())
                cells = re.split(rb"[,;\t]", b",".join(itertools.islice(accented, 2000)))
                telling += b"".join(cell + b"\n" for cell in cells if not cell.isascii())
            size, lines = size + len(block), lines + block.count(b"\n")
            if whole:
                _check_size(name, size, lines - 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name} is a damaged gzip file. Compress or download it again.") from error
    file.seek(0)
    return telling, lines


def _encoding(telling: bytes, notes: list[str]) -> str:
    import chardet

    found = chardet.detect(
        telling, include_encodings=["utf-8", "utf-8-sig", "utf-16", "utf-16-le", *ENCODINGS]
    )
    # A few accents fit several code pages, of which the Western one is the commonest.
    encoding = codecs.lookup(found["encoding"] or "utf-8").name if found["confidence"] > 0.04 else "cp1252"
    if encoding in ENCODINGS:
        notes.append(f"Read as {ENCODINGS[encoding]} text. If letters look wrong, name the encoding.")
    return encoding


def _not_text(name: str, encoding: str | None) -> InputError:
    return InputError(f'{name} is not text in {encoding or "a known encoding"}. Save it as "CSV UTF-8".')


def _separator(text: str) -> str:
    import clevercsv

    lines = text[:200_000].splitlines()
    sample = "\n".join([line for line in lines[:-1] or lines if line.strip()][:100])
    dialect = clevercsv.Detector().detect(sample, delimiters=list(SEPARATORS))
    return dialect.delimiter if dialect and dialect.delimiter in SEPARATORS else ","


def _delimited(file: IO[bytes], name: str, reading: ReadOptions, notes: list[str], whole: bool) -> Grid:
    telling, lines = _survey(file, name, whole)
    try:
        stream = io.TextIOWrapper(
            file, reading.encoding or (_encoding(telling, notes) if telling else "utf-8")
        )
        start = stream.read(_TOP_CHARACTERS)
    except (UnicodeError, LookupError) as error:
        raise _not_text(name, reading.encoding) from error
    if "\0" in start:
        raise _not_text(name, reading.encoding)
    start = start.lstrip("\ufeff")
    if not start.strip():
        raise InputError(f"{name} is empty. Give a file with a header row and a row for each case.")
    separator = reading.separator or _separator(start)
    if separator != ",":
        notes.append(f"Columns are separated by {SEPARATORS[separator]}.")
    try:
        rows = csv.reader(io.StringIO(start), delimiter=separator, skipinitialspace=True)
        top = list(itertools.islice(rows, _TOP_ROWS))
    except csv.Error as error:
        raise _long_cell(name) from error
    header, skipped = _header(top, name, reading, notes)
    _check_size(name, rows=lines - 1 if whole else 0, columns=len(header))
    stream.seek(0)
    return Grid(header, _text_batches(stream, name, separator, len(header), skipped), separator)


def _text_batches(
    stream: IO[str], name: str, separator: str, width: int, skipped: int
) -> Iterator[pd.DataFrame]:
    def too_many(where: str) -> InputError:
        return InputError(
            f"{where} of {name} has more cells than the header. Put values that contain "
            f"{SEPARATORS[separator]} in double quotes, or name the extra columns."
        )

    options = {"dtype": "str", "na_filter": False, "skipinitialspace": True, "low_memory": False}
    try:
        # One spare column takes a separator at the end of each row.
        for batch in pd.read_csv(
            stream,
            sep=separator,
            names=range(width + 1),
            skiprows=skipped,
            skip_blank_lines=False,  # they count when rows are numbered
            chunksize=_BATCH_CELLS // (width + 10),
            **options,
        ):
            batch = _stripped(batch, name)
            overflow = (batch.pop(width) != "") | (not isinstance(batch.index, pd.RangeIndex))
            if overflow.any():
                raise too_many(f"The row {listing([separator.join(batch[overflow].iloc[0])])}")
            yield batch
    except UnicodeError as error:
        raise _not_text(name, "one encoding throughout") from error
    except pd.errors.ParserError as error:
        line = re.search(r"fields in line (\d+)", str(error))
        raise (too_many(f"Line {line[1]}") if line else _long_cell(name)) from error


def _long_cell(name: str) -> InputError:
    return InputError(
        f"{name} has a quotation mark that is never closed, or a cell over the limit of "
        f"{MAX_CELL_LENGTH:,} characters. Mend it, or save the table as CSV again."
    )


def _stripped(batch: pd.DataFrame, name: str) -> pd.DataFrame:
    columns = {place: column.fillna("").str.strip() for place, column in batch.items()}
    if any(column.str.len().max() > MAX_CELL_LENGTH for column in columns.values()):
        raise _long_cell(name)
    return pd.DataFrame(columns)


def _header(top: list[list[str]], name: str, reading: ReadOptions, notes: list[str]) -> tuple[list[str], int]:
    """The columns' names, and how many rows lie above the data."""
    if reading.header_row == NO_HEADER:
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


def _excel(file: IO[bytes], name: str, reading: ReadOptions, notes: list[str]) -> Grid:
    from python_calamine import CalamineWorkbook

    try:
        if zipfile.is_zipfile(file):
            _check_size(name, sum(member.file_size for member in zipfile.ZipFile(file).infolist()))
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        wanted = (
            [find_column(reading.sheet, book.sheet_names, "sheet")] if reading.sheet else book.sheet_names
        )
        sheets = sorted(map(book.get_sheet_by_name, wanted), key=lambda each: -each.height * each.width)
        _check_size(name, rows=sheets[0].height, columns=sheets[0].width)
        rows = [list(map(_excel_text, row)) for row in sheets[0].to_python(skip_empty_area=False)]
    except InputError:
        raise
    except Exception as error:  # the ZIP, the XML and the old format each have their own ways to fail
        raise InputError(
            f"{name} is a damaged or protected Excel file, or another kind of ZIP. Save it again."
        ) from error
    if not rows:
        raise InputError(f"{name} is empty. Give a sheet with a header row and a row for each case.")
    if len(sheets) > 1 and 4 * sheets[1].height > sheets[0].height:
        raise WhichSheet(name, book.sheet_names)
    if len(book.sheet_names) > 1:
        notes.append(f"Read the sheet {listing([sheets[0].name])}, of {listing(book.sheet_names)}.")
    header, skipped = _header(rows[:_TOP_ROWS], name, reading, notes)
    cells = pd.DataFrame(rows[skipped:], columns=range(len(header)), dtype="str")
    return Grid(header, iter([_stripped(cells, name)]), sheets=tuple(book.sheet_names))


class WhichSheet(InputError):
    def __init__(self, name: str, sheets: list[str]) -> None:
        super().__init__(
            f"{name} has tables on several sheets: {listing(sheets, most=20)}. Choose one (--sheet, or "
            "--second-sheet for a second file)."
        )
        self.sheets = tuple(sheets)


def _excel_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell).removesuffix(" 00:00:00") if isinstance(cell, datetime.datetime) else str(cell)


def _parquet(file: IO[bytes], name: str, whole: bool) -> Grid:
    import pyarrow
    from pyarrow import parquet

    faults = (pyarrow.ArrowException, OSError, UnicodeError)
    damaged = InputError(f"{name} is a damaged Parquet file. Save or download it again.")
    try:
        source = parquet.ParquetFile(file)
        fields = [field for field in source.schema_arrow if not field.name.startswith("__index_level")]
    except faults as error:
        raise damaged from error
    if nested := [field.name for field in fields if pyarrow.types.is_nested(field.type)]:
        raise InputError(f"In {name}, {listing(nested)} holds lists or records. Flatten it, or leave it out.")
    names = [field.name for field in fields]
    _check_size(name, rows=source.metadata.num_rows if whole else 0, columns=len(names))

    def batches() -> Iterator[pd.DataFrame]:
        try:
            for batch in source.iter_batches(_BATCH_CELLS // (len(names) + 10), columns=names):
                texts = (pd.Series(column.cast(pyarrow.large_string()), dtype="str") for column in batch)
                yield _stripped(pd.DataFrame(dict(enumerate(texts))), name)
        except faults as error:
            raise damaged from error

    return Grid(names, batches())
