"""The one reader: a delimited text file, as people save it, to a table of text cells."""

import csv
import gzip
import io
import itertools
import re
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from pu_core.data.cells import as_numbers, decimal_evidence, holds_numbers, unreadable
from pu_core.errors import InputError, counted, listing

MAX_BYTES = 1024**3
MAX_ROWS = 5_000_000
MAX_COLUMNS = 5_000

# Those that the dashboard offers; `read_table` takes any that Python knows.
ENCODINGS = {
    None: "Work it out",
    "cp1250": "Central European Windows",
    "cp1251": "Cyrillic Windows",
    "cp1253": "Greek Windows",
    "cp1254": "Turkish Windows",
    "cp932": "Japanese Windows",
    "gb18030": "Chinese (GB)",
    "mac_roman": "Western Macintosh",
}

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_OTHER_FORMATS = {b"PK\x03\x04": "an Excel or ZIP", b"\xd0\xcf\x11\xe0": "an Excel", b"PAR1": "a Parquet"}
_TOTALS = r"(?i)(?:grand |sub)?totals?:?|sum:?"


@dataclass(frozen=True)
class Table:
    """Cells as text, with numbers respelled the plain way, and notes on what was changed."""

    name: str
    cells: pd.DataFrame
    notes: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()  # in an image set, each file that was left out, and why


def read_file(path: Path, decimal: str | None = None, encoding: str | None = None) -> Table:
    try:
        path = path.expanduser()
        if not path.is_file():
            raise InputError(f"There is no file at {path}. Check the path; it must name a table or images.")
        _check_size(path.stat().st_size, path.name)
        content = path.read_bytes()
    except (OSError, RuntimeError) as error:
        raise InputError(f"Cannot open {path} ({error}). Check the path and your permissions.") from error
    return read_table(content, path.name, decimal, encoding)


def read_table(content: bytes, name: str, decimal: str | None = None, encoding: str | None = None) -> Table:
    """Read a CSV file's bytes. `decimal` and `encoding` settle what the file leaves open."""
    notes: list[str] = []
    text = _decode(_unpack(content, name), name, encoding, notes)
    if not text.strip():
        raise InputError(f"{name} is empty. Give a file with a header row and a row for each case.")
    separator = _separator(text)
    if separator != ",":
        notes.append(f"Columns are separated by {_SEPARATORS[separator]}.")
    cells = _name_columns(_split(text, separator, name, notes), name, notes)
    cells = _drop_non_data(cells, notes)
    if cells.empty:
        raise InputError(f"{name} has a header but no rows. Give a file with a row for each case.")
    return Table(name, _respell_numbers(cells, separator, decimal, notes), tuple(notes))


def _check_size(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name} is over the limit of {MAX_BYTES / 1024**3:g} GB. Split it or sample it.")


def _unpack(content: bytes, name: str) -> bytes:
    if content.startswith(b"\x1f\x8b"):
        try:
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_BYTES + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"{name} is a damaged gzip file. Compress or download it again.") from error
    _check_size(len(content), name)
    for signature, kind in _OTHER_FORMATS.items():
        if content.startswith(signature):
            raise InputError(f"{name} is {kind} file. Save the table as CSV, and load that.")
    return content


def _decode(content: bytes, name: str, encoding: str | None, notes: list[str]) -> str:
    import charset_normalizer

    # Code pages cannot be told apart from a few accents, so any but the Western one must be named.
    candidates = [encoding] if encoding else ["utf_8", "utf_16", "utf_16_le", "cp1252"]
    match = charset_normalizer.from_bytes(content, cp_isolation=candidates, threshold=1.0).best()
    if match is None or "\x00" in (text := str(match)):
        raise InputError(f'{name} is not text in {encoding or "a known encoding"}. Save it as "CSV UTF-8".')
    if match.encoding == "cp1252" and not encoding and not content.isascii():
        notes.append("Read as Western European Windows text. If letters look wrong, name the encoding.")
    return text.lstrip("\ufeff")


def _separator(text: str) -> str:
    import clevercsv

    lines = text[:200_000].splitlines()
    sample = "\n".join([line for line in lines[:-1] or lines if line.strip()][:100])
    dialect = clevercsv.Detector().detect(sample, delimiters=list(_SEPARATORS))
    return dialect.delimiter if dialect and dialect.delimiter in _SEPARATORS else ","


def _split(text: str, separator: str, name: str, notes: list[str]) -> pd.DataFrame:
    """Cut the text into cells, from the header row on."""
    stream = io.StringIO(text, newline=None)
    try:
        top = list(itertools.islice(csv.reader(stream, delimiter=separator, skipinitialspace=True), 200))
        header = _find_header(top)
        if len(top[header]) > MAX_COLUMNS:
            raise InputError(f"{name} has over {MAX_COLUMNS:,} columns, the limit. Remove some.")
        stream.seek(0)
        cells = pd.read_csv(
            stream,
            sep=separator,
            header=None,
            # One spare column takes a separator at the end of each row.
            names=range(len(top[header]) + 1),
            skiprows=header,
            nrows=MAX_ROWS + 2,
            dtype="str",
            na_filter=False,
            skipinitialspace=True,
        )
    except (csv.Error, pd.errors.ParserError) as error:
        if line := re.search(r"fields in line (\d+)", str(error)):
            raise _too_many_cells(f"Line {line[1]}", name, separator) from error
        raise InputError(
            f"{name} has a quotation mark that is never closed, or a cell of over "
            f"{csv.field_size_limit():,} characters. Mend it, or save the table as CSV again."
        ) from error
    if len(cells) > MAX_ROWS + 1:
        raise InputError(f"{name} has over {MAX_ROWS:,} rows, the limit. Split it or sample it.")
    cells = cells.fillna("").apply(lambda column: column.str.strip())
    if (overflow := cells.iloc[:, -1] != "").any():
        row = separator.join(cells[overflow].iloc[0])
        raise _too_many_cells(f"The row {listing([row])}", name, separator)
    if skipped := [separator.join(filter(None, row)) for row in top[:header] if any(row)]:
        notes.append(f"Skipped above the header: {listing(skipped, most=3)}.")
    return cells


def _too_many_cells(where: str, name: str, separator: str) -> InputError:
    return InputError(
        f"{where} of {name} has more cells than the header. Put values that contain "
        f"{_SEPARATORS[separator]} in double quotes, or name the extra columns."
    )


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


def _name_columns(cells: pd.DataFrame, name: str, notes: list[str]) -> pd.DataFrame:
    cells = cells.loc[:, (cells != "").any()]
    if cells.empty:
        return cells
    header = cells.iloc[0].str.replace(r"\s+", " ", regex=True)
    numbers = pd.to_numeric(header.str.replace(",", "."), errors="coerce").dropna()
    counting_up = numbers.is_monotonic_increasing and numbers.is_unique and (numbers % 1 == 0).all()
    if 2 * len(numbers) > len(header) and not counting_up:
        raise InputError(
            f"The first row of {name} holds values ({listing(header, most=4)}), not column names. "
            "Add a header row."
        )
    names = pd.Index([text or f"unnamed {place + 1}" for place, text in header.items()])
    if names.has_duplicates:
        repeated = listing(names[names.duplicated()].unique())
        raise InputError(f"More than one column of {name} is named {repeated}. Give each its own name.")
    repeats_header = (cells == cells.iloc[0]).all(axis=1)
    if repeats := int(repeats_header.sum()) - 1:
        notes.append(f"Skipped {counted(repeats, 'repeat')} of the header.")
    return cells[~repeats_header].set_axis(names, axis=1)


def _drop_non_data(cells: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Drop empty rows, and a totals row or a footnote at the end."""
    filled = (cells != "").sum(axis=1)
    if empty := int((filled == 0).sum()):
        notes.append(f"Skipped {counted(empty, 'empty row')}.")
    cells, filled = cells[filled > 0], filled[filled > 0]
    while len(cells) > 1:
        last = cells.iloc[-1]
        first_filled = last[last != ""].head(1)
        column = cells[first_filled.index[0]]
        totals = first_filled.str.fullmatch(_TOTALS).all() and (column == first_filled.iloc[0]).sum() == 1
        lone_sentence = filled.iloc[-1] == 1 and " " in last.iloc[0] and filled.median() > 2
        if not (totals or lone_sentence):
            break
        notes.append(f"Skipped below the table: {listing(first_filled)}.")
        cells, filled = cells.iloc[:-1], filled.iloc[:-1]
    return cells.reset_index(drop=True)


def _respell_numbers(
    cells: pd.DataFrame, separator: str, decimal: str | None, notes: list[str]
) -> pd.DataFrame:
    """Write numbers plainly while the whole file is at hand to say which mark is the decimal one."""
    marked = [name for name in cells if cells[name].str.contains(r"\d[.,]|[.,]\d").any()]
    evidence = {name: decimal_evidence(cells[name]) for name in marked}
    in_file = set().union(*(proven for proven, _ in evidence.values()))
    respelled = {}
    for name, (proven, doubtful) in evidence.items():
        if not proven and doubtful is None:
            continue
        mark = next(iter(proven), decimal) or _likely_mark(in_file, separator, name, str(doubtful))
        column = cells[name]
        if mark == "." and not column.str.contains(",").any():
            continue
        numbers = as_numbers(column, mark)
        if holds_numbers(column, numbers):
            plain = pd.Series(numbers).astype("str").str.removesuffix(".0")
            # An unreadable cell is marked, lest the other decimal mark make a number of it later.
            bad = unreadable(column, numbers)
            respelled[name] = plain.fillna(bad + " (?)").fillna("")
    if respelled:
        example = next(iter(respelled))
        row = (respelled[example] != cells[example]).idxmax()
        notes.append(
            f"Read the numbers in {listing(respelled)}; for example, {listing([cells[example][row]])} "
            f"is {respelled[example][row]}."
        )
    return cells.assign(**respelled)


def _likely_mark(in_file: set[str], separator: str, name: str, cell: str) -> str:
    if len(in_file) == 1:
        return next(iter(in_file))
    if separator == ";" and "," in cell:
        return ","
    if separator == "," or (separator != ";" and "." in cell):
        return "."
    raise InputError(
        f"In the column {listing([name])}, {listing([cell])} could be a whole number or a decimal. "
        'Say which decimal mark the file uses: under "Reading options", or with --decimal.'
    )
