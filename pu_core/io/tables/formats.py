"""Telling a table's format, and opening it as a grid."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath
from typing import IO, Any

import pandas as pd

from pu_core.errors import InputError
from pu_core.io.tables.delimited import delimited_grid, not_text, open_text
from pu_core.io.tables.excel import excel_grid
from pu_core.io.tables.grid import Grid, check_size
from pu_core.io.tables.options import ReadOptions
from pu_core.io.tables.parquet import parquet_grid
from pu_core.io.tables.references import is_references, reference_grid
from pu_core.io.tables.schemas import object_grid
from pu_core.io.tables.statistical import PROGRAMS, statistical_grid

MAX_JSON_BYTES = 256 * 1024**2
SQLITE, DUCKDB = "SQLite", "DuckDB"
_START_BYTES = 4096
_CHECKED_EVERY = 1000  # records
_DATABASES = {SQLITE: rb"SQLite format 3\0", DUCKDB: rb"(?s).{8}DUCK..\0\0"}
_REFERENCES = (".ris", ".nbib")
_JSON = (".json", ".jsonl", ".ndjson")
TABLE_SUFFIXES = {
    *(".csv", ".tsv", ".tab", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet", *_JSON, *_REFERENCES),
    *(suffix for _, _, suffixes in PROGRAMS.values() for suffix in suffixes),
}
_AS_TABLE, _AS_RIS, _UNPACKED = (
    "save the table as CSV or Parquet",
    "export the records as RIS",
    "unpack it first",
)
# Formats that are not read: how each begins, how it is named, and what to do instead.
_OTHERS = {
    "a BibTeX file": (rb"(?m)^@[A-Za-z]+ *\{[^,\n]*,\s*\n?\s*[\w-]+ *=", (".bib", ".bibtex"), _AS_RIS),
    "Web of Science's tagged text": (rb"^FN [^\n]*\n\s*VR |^PT [A-Z]\s*\nAU ", (".ciw", ".isi"), _AS_RIS),
    "an EndNote file": (rb"^\s*%0 \w|<source-app name=.EndNote", (".enw", ".enl", ".enlx"), _AS_RIS),
    "a Concordance load file": (rb"^[^\n]*(?:\xfe|\xc3\xbe)(?:\x14|\xc2?\xb6)", (), "export it as CSV"),
    "an ARFF file": (rb"(?i)^(?:\s*%[^\n]*\n)*\s*@relation\s", (".arff",), _AS_TABLE),
    "a LIBSVM file": (
        rb"^[+-]?[\d.]+(?: +\d+:[-+.\deE]+)+ *\r?\n",
        (".svm", ".libsvm", ".svmlight"),
        _AS_TABLE,
    ),
    "a MATLAB file": (rb"^MATLAB \d", (".mat",), _AS_TABLE),
    "an HDF5 file": (rb"^\x89HDF", (".h5", ".hdf5"), _AS_TABLE),
    "a file of R's": (rb"^RD[XA]\d\n", (".rds", ".rdata", ".rda"), _AS_TABLE),
    "an Arrow or Feather file": (rb"^ARROW1", (".feather", ".arrow"), _AS_TABLE),
    "an Avro or ORC file": (rb"^Obj\x01", (".avro", ".orc"), _AS_TABLE),
    "a NumPy array": (rb"^\x93NUMPY", (".npy",), _AS_TABLE),
    "a pickle, which could run code": (rb"^\x80[\x02-\x05]", (".pkl", ".pickle", ".joblib"), _AS_TABLE),
    "an Access database": (rb"^.{1,4}Standard (?:Jet|ACE) DB", (".mdb", ".accdb"), _AS_TABLE),
    "a dBase file or a shapefile": (rb"(?!)", (".dbf", ".shp"), _AS_TABLE),
    "a Numbers file": (rb"(?!)", (".numbers",), "export it to Excel"),
    "a document": (rb"^\{\\rtf", (".doc", ".docx", ".odt", ".rtf", ".pptx"), _AS_TABLE),
    "a PDF file": (rb"^%PDF-", (".pdf",), _AS_TABLE),
    "an XML or HTML file": (
        rb"(?i)^\s*<(?:\?xml|!doctype|html|table)",
        (".xml", ".html", ".htm"),
        f"{_AS_TABLE}, or {_AS_RIS}",
    ),
    "an archive other than ZIP or gzip": (
        rb"^(?:7z\xbc\xaf|Rar!\x1a|BZh\d1AY|\xfd7zXZ)",
        (".7z", ".rar", ".tar", ".tgz", ".bz2", ".xz", ".zst"),
        _UNPACKED,
    ),
}


def open_grid(file: IO[bytes], name: str, reading: ReadOptions, notes: list[str], whole: bool) -> Grid:
    """The limits on a table's size hold if it is to be kept `whole`."""
    raw = file.read(_START_BYTES)
    file.seek(0)
    if raw.startswith(b"PAR1"):
        return parquet_grid(file, name, whole)
    if kind := database_kind(raw):
        raise InputError(
            f"{name} is a {kind} database. Give its path, and name a table or a query (--table)."
        )
    suffix = PurePath(name.lower().removesuffix(".gz")).suffix
    unpacked: Any = gzip.GzipFile(fileobj=file, mode="rb") if raw.startswith(b"\x1f\x8b") else file
    start = start_of(file)
    for other, (pattern, suffixes, remedy) in _OTHERS.items():
        if suffix in suffixes or re.search(pattern, start):
            raise InputError(f"{name} is {other}. That format is not read; {remedy}.")
    if raw.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return excel_grid(file, name, reading, notes)
    for reader, (_, pattern, suffixes) in PROGRAMS.items():
        if suffix in suffixes or re.match(pattern, raw):
            return statistical_grid(unpacked, name, reader, whole)
    if suffix in _JSON or re.match(rb'\s*(?:\[\s*)?\{\s*"', start):
        return _json_grid(unpacked, name)
    if suffix in _REFERENCES or is_references(start):
        try:
            return reference_grid(open_text(unpacked, name, reading, notes, whole=False)[0], name)
        except UnicodeError as error:
            raise not_text(name, "one encoding throughout") from error
    return delimited_grid(unpacked, name, reading, notes, whole)


def start_of(file: IO[bytes]) -> bytes:
    """Its first bytes, in which text looks the same in UTF-8 and in UTF-16."""
    start = file.read(_START_BYTES)
    file.seek(0)
    with suppress(zlib.error):  # most files are no gzip
        start = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(start, _START_BYTES)
    return re.sub(rb"^(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)|\0", b"", start)


def database_kind(start: bytes) -> str | None:
    return next((kind for kind, pattern in _DATABASES.items() if re.match(pattern, start)), None)


def _json_grid(file: IO[bytes], name: str) -> Grid:
    """A list of records, a record a line, or the layouts that pandas writes."""
    try:
        content = file.read(MAX_JSON_BYTES + 1)
        if len(content) > MAX_JSON_BYTES:
            raise InputError(f"{name} is over the limit of 256 MB for JSON. Save it as CSV or Parquet.")
        if re.search(rb"\}[ \r]*\n\s*\{", content):
            stored = _within_limits((json.loads(line) for line in io.BytesIO(content) if line.strip()), name)
        else:
            stored = json.loads(content)
        table = _json_table(stored, name)
    except InputError:
        raise
    except (ValueError, TypeError, AttributeError, RecursionError, OSError, EOFError, zlib.error) as error:
        raise InputError(
            f"{name} is no table in JSON ({error}). Give a list of records, one for each case."
        ) from error
    check_size(name, rows=len(table), columns=table.shape[1])
    return replace(object_grid(list(map(str, table)), [table.to_numpy().tolist()], name), declares_text=False)


def _json_table(stored: Any, name: str) -> pd.DataFrame:
    if isinstance(stored, list):
        return pd.DataFrame(_within_limits(stored, name), dtype=object)
    if isinstance(stored.get("data"), list):
        return pd.DataFrame(_within_limits(stored["data"], name), columns=stored.get("columns"), dtype=object)
    parts = [each for each in stored.values() if isinstance(each, list | dict)]
    if not parts:
        return _json_table([stored], name)
    rows = {key for each in parts for key in (each if isinstance(each, dict) else range(len(each)))}
    check_size(name, rows=len(rows), columns=len(stored))
    return pd.DataFrame(stored, dtype=object)


def _within_limits(records: Iterable[Any], name: str) -> list[Any]:
    """A table has a cell for every key in every record, so a small file can unfold into a vast one."""
    kept = []
    keys: set[object] = set()
    for record in records:
        kept.append(record)
        if isinstance(record, list | dict):
            keys.update(record if isinstance(record, dict) else range(len(record)))
        if len(kept) % _CHECKED_EVERY == 0:
            check_size(name, rows=len(kept), columns=len(keys))
    check_size(name, rows=len(kept), columns=len(keys))
    return kept
