"""Telling a table's format, and opening it as a grid."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePath
from typing import IO, Any

import pandas as pd

from pu_core.errors import InputError
from pu_core.io.tables.delimited import delimited_grid
from pu_core.io.tables.excel import excel_grid
from pu_core.io.tables.grid import Grid, check_size
from pu_core.io.tables.options import ReadOptions
from pu_core.io.tables.parquet import parquet_grid
from pu_core.io.tables.schemas import object_grid

MAX_JSON_BYTES = 256 * 1024**2
SQLITE, DUCKDB = "SQLite", "DuckDB"
_START_BYTES = 4096
_CHECKED_EVERY = 1000  # records
_DATABASES = {SQLITE: rb"SQLite format 3\0", DUCKDB: rb"(?s).{8}DUCK..\0\0"}
# Formats that are not read, by how they begin and how they are named.
_OTHERS = {
    "an ARFF file": (rb"(?i)(?:\s*%[^\n]*\n)*\s*@relation\s", (".arff",)),
    "a LIBSVM file": (rb"[+-]?[\d.]+(?: +\d+:[-+.\deE]+)+ *\r?\n", (".svm", ".libsvm", ".svmlight")),
    "a MATLAB file": (rb"MATLAB \d", (".mat",)),
    "an HDF5 file": (rb"\x89HDF", (".h5", ".hdf5")),
    "a file of R's": (rb"RD[XA]\d\n", (".rds", ".rdata", ".rda")),
    "an SPSS file": (rb"\$FL\d", (".sav",)),
    "a Stata file": (rb"<stata_dta>", (".dta",)),
    "a SAS file": (rb"HEADER RECORD\*", (".sas7bdat", ".xpt")),
    "an Arrow or Feather file": (rb"ARROW1", (".feather", ".arrow")),
    "a NumPy array": (rb"\x93NUMPY", (".npy",)),
    "a pickle, which could run code": (rb"\x80[\x02-\x05]", (".pkl", ".pickle", ".joblib")),
    "a PDF file": (rb"%PDF-", (".pdf",)),
}


def open_grid(file: IO[bytes], name: str, reading: ReadOptions, notes: list[str], whole: bool) -> Grid:
    """The limits on a table's size hold if it is to be kept `whole`."""
    start = file.read(_START_BYTES)
    file.seek(0)
    if start.startswith(b"PAR1"):
        return parquet_grid(file, name, whole)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return excel_grid(file, name, reading, notes)
    if kind := database_kind(start):
        raise InputError(
            f"{name} is a {kind} database. Give its path, and name a table or a query (--table)."
        )
    suffix = PurePath(name.lower().removesuffix(".gz")).suffix
    for other, (pattern, suffixes) in _OTHERS.items():
        if suffix in suffixes or re.match(pattern, start):
            raise InputError(f"{name} is {other}. That format is not read; save the table as CSV or Parquet.")
    unpacked: Any = gzip.GzipFile(fileobj=file, mode="rb") if start.startswith(b"\x1f\x8b") else file
    if suffix in (".json", ".jsonl", ".ndjson") or re.match(rb'\s*(?:\[\s*)?\{\s*"', start):
        return _json_grid(unpacked, name)
    return delimited_grid(unpacked, name, reading, notes, whole)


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
