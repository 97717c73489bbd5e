"""A folder of Parquet files as one table."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pandas as pd

from pu_core.errors import InputError
from pu_core.io.tables.reader import read_batches


def partitions(folder: Path) -> dict[Path, dict[str, str]]:
    """Each file in order, with the columns that its folders name, as in region=north/."""
    found = {}
    for path in sorted(folder.rglob("*.parquet")) if folder.is_dir() else ():
        parts = path.relative_to(folder).parts
        if path.is_file() and not any(part.startswith((".", "_")) for part in parts):
            pairs = (unquote(part).split("=", 1) for part in parts[:-1] if "=" in part)
            found[path] = {
                name: "" if value == "__HIVE_DEFAULT_PARTITION__" else value for name, value in pairs
            }
    return found


def read_partitions(
    files: dict[Path, dict[str, str]], notes: list[str], **reading: Any
) -> Iterator[pd.DataFrame]:
    for path, start in first_rows(files).items():
        for cells in read_batches(path, notes, **reading):
            yield cells.assign(**files[path]).set_axis(cells.index + start)


def first_rows(paths: Iterable[Path]) -> dict[Path, int]:
    """How many rows lie before each file. Writers leave empty ones behind, which are passed over."""
    from pyarrow import ArrowException, parquet

    starts, start = {}, 0
    for path in paths:
        n_rows = 1  # a file that cannot be opened is left to the reader to report
        with suppress(OSError, ArrowException):
            n_rows = parquet.read_metadata(path).num_rows
        if n_rows:
            starts[path] = start
        start += n_rows
    if not starts:
        raise InputError("The Parquet files hold no rows. Check the folder.")
    return starts
