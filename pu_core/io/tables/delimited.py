"""Reading delimited text: its encoding, its separator and its rows."""

import codecs
import csv
import io
import itertools
import re
import zlib
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
import pandas as pd

from pu_core.errors import InputError, listing
from pu_core.io.tables.grid import (
    MAX_CELL_LENGTH,
    TOP_ROWS,
    Grid,
    batch_rows,
    check_size,
    header_of,
    stripped,
)
from pu_core.io.tables.options import ENCODINGS, SEPARATORS, ReadOptions
from pu_core.io.tables.quotes import WithoutStrayQuotes
from pu_core.preparing.cells import as_numbers
from pu_core.preparing.non_data import unwrapped

ROW_NAMES = "row ID"
_TOP_CHARACTERS = 2_000_000
_BLOCK_BYTES = 1 << 22
_TELLING_ROWS = 20  # so many full rows were written by a program, which leaves out no cell


def open_text(
    file: IO[bytes], name: str, reading: ReadOptions, notes: list[str], whole: bool
) -> tuple[IO[str], int]:
    """The text, and its number of lines."""
    sample, lines = _sample(file, name, whole)
    try:
        return io.TextIOWrapper(file, reading.encoding or _encoding(sample, notes)), lines
    except LookupError as error:
        raise not_text(name, reading.encoding) from error


def delimited_grid(file: IO[bytes], name: str, reading: ReadOptions, notes: list[str], whole: bool) -> Grid:
    stream, lines = open_text(file, name, reading, notes, whole)
    try:
        start = stream.read(_TOP_CHARACTERS)
    except UnicodeError as error:
        raise not_text(name, reading.encoding) from error
    if "\0" in start:
        raise not_text(name, reading.encoding)
    start = start.lstrip("\ufeff")
    if not start.strip():
        raise InputError(f"{name} is empty. Give a file with a header row and a row for each case.")
    separator = reading.separator or _separator(start, reading)
    if separator != ",":
        notes.append(f"Columns are separated by {SEPARATORS[separator]}.")
    top = _top_rows(WithoutStrayQuotes(io.StringIO(start), separator).read(), separator, name)
    header, skipped = header_of(top, name, reading, notes)
    if _has_row_names(header, top[skipped : -1 if len(top) < lines else None]):
        notes.append(f"The header names all columns but the first, which is read as {listing([ROW_NAMES])}.")
        header = [ROW_NAMES, *header]
    check_size(name, rows=lines - 1 if whole else 0, columns=len(header))
    stream.seek(0)
    mended: Any = WithoutStrayQuotes(stream, separator)
    widths = [len(row) for row in top[skipped:-1] if any(row)]
    is_regular = len(widths) >= _TELLING_ROWS and min(widths) >= len(header)

    def ends_mid_row() -> bool:
        # With an odd number of quotation marks, the line only ends a cell of several lines.
        is_unended = not mended.last_line.endswith("\n") and mended.last_line.count('"') % 2 == 0
        return is_regular and is_unended and _is_short(mended.last_line, separator, name, len(header))

    batches = _text_batches(mended, name, separator, len(header), skipped)
    return Grid(header, batches, separator, ends_mid_row=ends_mid_row)


def _is_short(line: str, separator: str, name: str, width: int) -> bool:
    return any(any(map(str.strip, row)) and len(row) < width for row in _top_rows(line, separator, name))


def _sample(file: IO[bytes], name: str, whole: bool) -> tuple[bytes, int]:
    """The first block that can tell an encoding, as plain ASCII cannot, and the number of lines."""
    size = 0
    lines = 0
    sample = b""
    try:
        while block := file.read(_BLOCK_BYTES):
            block += file.readline(_BLOCK_BYTES)
            sample = block if sample.isascii() and b"\0" not in sample else sample
            size += len(block)
            lines += max(block.count(b"\n"), block.count(b"\r"))
            if whole:
                check_size(name, size, lines - 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name} is a damaged gzip file. Compress or download it again.") from error
    file.seek(0)
    return sample, lines


def _encoding(content: bytes, notes: list[str]) -> str:
    import chardet

    candidates = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", *ENCODINGS]
    found = chardet.detect(content, include_encodings=candidates, max_bytes=len(content) + 1)
    encoding = codecs.lookup(found["encoding"] or "utf-8").name
    if encoding in ENCODINGS:
        words = re.findall(r"\w*[^\x00-\x7f]\w*", content.decode(encoding, "replace"))
        notes.append(
            f"Read as {ENCODINGS[encoding]} text, as in {listing(list(dict.fromkeys(words))[:3])}. If that "
            "looks wrong, name the encoding (--encoding)."
        )
    return encoding


def decoded(content: bytes) -> str:
    """A whole small file."""
    return content.decode(_encoding(content, [])).removeprefix("\ufeff")


def not_text(name: str, encoding: str | None) -> InputError:
    return InputError(f'{name} is not text in {encoding or "a known encoding"}. Save it as "CSV UTF-8".')


def _separator(text: str, reading: ReadOptions) -> str:
    import clevercsv

    lines = [line for line in text[:200_000].splitlines() if line.strip()]
    sample = (lines[:-1] or lines or [""])[:100]
    marks = [mark for mark in SEPARATORS if mark != " "]
    # The matcher splits a list at spaces, once it has seen that they are no part of the IDs.
    if not reading.is_list and not any(mark in sample[0] for mark in marks) and _is_spaced(sample):
        return " "
    # A mark that no heading line has may still stand in every ID.
    named = [mark for mark in marks if mark in sample[0]]
    if len(named) == 1 and len({line.count(named[0]) for line in sample}) == 1:
        return named[0]
    dialect = clevercsv.Detector().detect("\n".join(sample), delimiters=marks)
    return dialect.delimiter if dialect and dialect.delimiter in marks else ","


def _is_spaced(lines: list[str]) -> bool:
    """Whether spaces part each line alike, and set numbers apart. A list of full names is one column."""
    first, *rows = csv.reader(map(str.strip, lines), delimiter=" ", skipinitialspace=True)
    widths = {len(row) for row in rows}
    if len(widths) != 1 or not len(first) <= min(widths) <= len(first) + 1 or len(first) < 2:
        return False
    numbers = np.array(
        [~np.isnan(as_numbers(pd.Series(column, dtype="str"))) for column in zip(*rows, strict=True)]
    )
    return bool((numbers.mean(axis=1) > 0.5).any())


def _top_rows(text: str, separator: str, name: str) -> list[list[str]]:
    lines = map(str.strip, io.StringIO(text)) if separator == " " else io.StringIO(text)
    try:
        return list(itertools.islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), TOP_ROWS))
    except csv.Error as error:
        raise _open_quote(name) from error


def _open_quote(name: str) -> InputError:
    return InputError(
        f"{name} has a quotation mark that is never closed, or a cell over the limit of "
        f"{MAX_CELL_LENGTH:,} characters. Mend it, or save the table as CSV again."
    )


def _has_row_names(header: list[str], rows: list[list[str]]) -> bool:
    """R writes no heading above its rows' names."""
    rows = [row for row in rows if any(row)]
    is_longer = all(len(row) == len(header) + 1 for row in rows) and any(row[-1].strip() for row in rows)
    return is_longer and len({row[0] for row in rows}) == len(rows) > 1


def _text_batches(
    stream: IO[str], name: str, separator: str, width: int, skipped: int
) -> Iterator[pd.DataFrame]:
    def too_many(where: str) -> InputError:
        return InputError(
            f"{where} of {name} has more cells than the header. Put values that contain "
            f"{SEPARATORS[separator]} in double quotes, or name the extra columns."
        )

    # As Arrow's own type, cells are read without becoming Python objects first.
    options = {
        "dtype": "large_string[pyarrow]",
        "na_filter": False,
        "skipinitialspace": True,
        "low_memory": False,
    }
    try:
        # One spare column takes a separator at the end of each row.
        for batch in pd.read_csv(
            stream,
            sep=r"\s+" if separator == " " else separator,
            names=range(width + 1),
            skiprows=skipped,
            skip_blank_lines=False,  # they count when rows are numbered
            chunksize=batch_rows(width),
            **options,
        ):
            batch = unwrapped(stripped(batch, _open_quote(name)))
            overflow = (batch.pop(width) != "") | (not isinstance(batch.index, pd.RangeIndex))
            if overflow.any():
                raise too_many(f"The row {listing([separator.join(batch[overflow].iloc[0])])}")
            yield batch
    except UnicodeError as error:
        raise not_text(name, "one encoding throughout") from error
    except pd.errors.ParserError as error:
        line = re.search(r"fields in line (\d+)", str(error))
        raise (too_many(f"Line {line[1]}") if line else _open_quote(name)) from error
