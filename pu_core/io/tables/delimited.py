"""Reading delimited text: its encoding, its separator and its rows."""

import codecs
import csv
import io
import itertools
import re
import zlib
from collections.abc import Iterator
from typing import IO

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
from pu_core.preparing.cells import as_numbers

ROW_NAMES = "row ID"
_TOP_CHARACTERS = 2_000_000
_BLOCK_BYTES = 1 << 22
_SAMPLE_LINES = 2000
# A lone £ or ñ fits several code pages. Beside these words, the Western one wins, as it should.
_PLAIN_WORDS = b"the name and the price"


def delimited_grid(file: IO[bytes], name: str, reading: ReadOptions, notes: list[str], whole: bool) -> Grid:
    sample, lines = _sample(file, name, whole)
    try:
        stream = io.TextIOWrapper(file, reading.encoding or _encoding(sample, notes))
        start = stream.read(_TOP_CHARACTERS)
    except (UnicodeError, LookupError) as error:
        raise _not_text(name, reading.encoding) from error
    if "\0" in start:
        raise _not_text(name, reading.encoding)
    start = start.lstrip("\ufeff")
    if not start.strip():
        raise InputError(f"{name} is empty. Give a file with a header row and a row for each case.")
    separator = reading.separator or _separator(start, reading)
    if separator != ",":
        notes.append(f"Columns are separated by {SEPARATORS[separator]}.")
    top = _top_rows(start, separator, name)
    header, skipped = header_of(top, name, reading, notes)
    if _has_row_names(header, top[skipped : -1 if len(start) == _TOP_CHARACTERS else None]):
        notes.append(f"The header names all columns but the first, which is read as {listing([ROW_NAMES])}.")
        header = [ROW_NAMES, *header]
    check_size(name, rows=lines - 1 if whole else 0, columns=len(header))
    stream.seek(0)
    return Grid(header, _text_batches(stream, name, separator, len(header), skipped), separator)


def _sample(file: IO[bytes], name: str, whole: bool) -> tuple[bytes, int]:
    """Bytes that tell the encoding, and the number of lines."""
    size = 0
    lines = 0
    sample = b""
    try:
        while block := file.read(_BLOCK_BYTES):
            block += file.readline(_BLOCK_BYTES)
            sample = sample or _encoding_sample(block)
            size += len(block)
            lines += max(block.count(b"\n"), block.count(b"\r"))
            if whole:
                check_size(name, size, lines - 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name} is a damaged gzip file. Compress or download it again.") from error
    file.seek(0)
    return sample, lines


def _encoding_sample(block: bytes) -> bytes:
    """Each cell with an accent, once. Thousands of plain cells would drown them."""
    if b"\0" in block[:100]:  # UTF-16
        return block
    if block.isascii():
        return b""
    lines = itertools.islice((line for line in block.splitlines() if not line.isascii()), _SAMPLE_LINES)
    cells = dict.fromkeys(cell for line in lines for cell in re.split(rb"[,;\t]", line) if not cell.isascii())
    return b"\n".join([*cells, _PLAIN_WORDS])


def _encoding(sample: bytes, notes: list[str]) -> str:
    import chardet

    candidates = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", *ENCODINGS]
    found = chardet.detect(
        sample, include_encodings=candidates, no_match_encoding="cp1252", empty_input_encoding="utf-8"
    )
    encoding = codecs.lookup(str(found["encoding"])).name
    if encoding in ENCODINGS:
        notes.append(f"Read as {ENCODINGS[encoding]} text. If letters look wrong, name the encoding.")
    return encoding


def decoded(content: bytes) -> str:
    """A whole small file."""
    return content.decode(_encoding(_encoding_sample(content), [])).removeprefix("\ufeff")


def _not_text(name: str, encoding: str | None) -> InputError:
    return InputError(f'{name} is not text in {encoding or "a known encoding"}. Save it as "CSV UTF-8".')


def _separator(text: str, reading: ReadOptions) -> str:
    import clevercsv

    lines = [line for line in text[:200_000].splitlines() if line.strip()]
    sample = (lines[:-1] or lines or [""])[:100]
    marks = [mark for mark in SEPARATORS if mark != " "]
    if not any(mark in sample[0] for mark in marks) and _is_spaced(sample, reading):
        return " "
    # A mark that no heading line has may still stand in every ID.
    named = [mark for mark in marks if mark in sample[0]]
    if len(named) == 1 and len({line.count(named[0]) for line in sample}) == 1:
        return named[0]
    dialect = clevercsv.Detector().detect("\n".join(sample), delimiters=marks)
    return dialect.delimiter if dialect and dialect.delimiter in marks else ","


def _is_spaced(lines: list[str], reading: ReadOptions) -> bool:
    """Whether spaces part each line alike, and set numbers apart. A list of full names is one column."""
    first, *rows = csv.reader(map(str.strip, lines), delimiter=" ", skipinitialspace=True)
    widths = {len(row) for row in rows}
    if len(widths) != 1 or not len(first) <= min(widths) <= len(first) + 1 or len(first) < 2:
        return False
    numbers = np.array(
        [~np.isnan(as_numbers(pd.Series(column, dtype="str"))) for column in zip(*rows, strict=True)]
    )
    return bool(numbers.all() if reading.is_list else (numbers.mean(axis=1) > 0.5).any())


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

    options = {"dtype": "str", "na_filter": False, "skipinitialspace": True, "low_memory": False}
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
            batch = stripped(batch, _open_quote(name))
            overflow = (batch.pop(width) != "") | (not isinstance(batch.index, pd.RangeIndex))
            if overflow.any():
                raise too_many(f"The row {listing([separator.join(batch[overflow].iloc[0])])}")
            yield batch
    except UnicodeError as error:
        raise _not_text(name, "one encoding throughout") from error
    except pd.errors.ParserError as error:
        line = re.search(r"fields in line (\d+)", str(error))
        raise (too_many(f"Line {line[1]}") if line else _open_quote(name)) from error
