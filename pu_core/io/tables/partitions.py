"""A folder of Parquet files as one table."""

from collections.abc import Iterator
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
    start = 0
    for path, columns in files.items():
        for cells in read_batches(path, notes, **reading) if has_rows(path) else ():
            yield cells.assign(**columns).set_axis(pd.RangeIndex(start, start + len(cells)))
            start += len(cells)
    if start == 0:
        raise InputError("The Parquet files hold no rows. Check the folder.")


def has_rows(path: Path) -> bool:
    """Writers leave empty partitions behind. One that cannot be opened is left to the reader to report."""
    from pyarrow import ArrowException, parquet

    with suppress(OSError, ArrowException):
        return parquet.read_metadata(path).num_rows > 0
    return True
