"""Reading a Parquet file, or a folder of them as one table."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO
from urllib.parse import unquote

import pandas as pd

from pu_core.errors import InputError, listing
from pu_core.io.tables.grid import Grid, batch_rows, check_size
from pu_core.io.tables.schemas import arrow_grid, unfolded_bytes

Partitions = dict[Path, dict[str, str]]  # each file, with the columns that its folders name


def parquet_grid(file: IO[bytes] | Path, name: str, whole: bool) -> Grid:
    from pyarrow import dataset, fs, types

    source = (str(file.absolute()), fs.LocalFileSystem()) if isinstance(file, Path) else (file,)
    with _undamaged(name):
        plain = dataset.ParquetFileFormat().make_fragment(*source)
        fields = [field for field in plain.physical_schema if not field.name.startswith("__index_level")]
        names = [field.name for field in fields]
        metadata = plain.metadata
        check_size(name, rows=metadata.num_rows if whole else 0, columns=len(names))
        # As dictionaries, repeated texts can be measured before they are unfolded.
        folded = [field.name for field in fields if not types.is_primitive(field.type)]
        fragment = dataset.ParquetFileFormat(dictionary_columns=folded).make_fragment(*source)
        # Arrow's threads would call back into a Python file while the interpreter ends.
        options = {"batch_size": batch_rows(len(names)), "use_threads": False, "batch_readahead": 0}
        if whole:
            size = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
            check_size(name, size // 2)  # a number takes more room there than as text
            texts = fragment.to_batches(columns=folded, **options) if folded else ()
            check_size(name, sum(map(unfolded_bytes, texts)))
        scanner = fragment.scanner(columns=names, **options)
        grid = arrow_grid(scanner.projected_schema, scanner.to_batches(), name)

    def batches() -> Iterator[pd.DataFrame]:
        with _undamaged(name):
            yield from grid.batches

    return replace(grid, batches=batches())


def folder_grid(files: Partitions, whole: bool) -> Grid:
    first, *others = first_rows(files)
    grid = parquet_grid(first, first.name, whole)
    header = list(dict.fromkeys([*grid.header, *files[first]]))

    def batches() -> Iterator[pd.DataFrame]:
        for path in (first, *others):
            part = grid if path == first else parquet_grid(path, path.name, whole)
            if lacking := [name for name in header if name not in (*part.header, *files[path])]:
                raise InputError(
                    f"{path.name} lacks {listing(lacking)}, which {first.name} has. Move it away."
                )
            for cells in part.batches:
                named = cells.set_axis(part.header, axis=1).assign(**files[path])
                yield named[header].set_axis(range(len(header)), axis=1)

    return replace(grid, header=header, batches=batches())


@contextmanager
def _undamaged(name: str) -> Iterator[None]:
    import pyarrow

    try:
        yield
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"{name} is a damaged Parquet file. Save or download it again.") from error


def partitions(folder: Path) -> Partitions:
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


def first_rows(paths: Iterable[Path]) -> dict[Path, int]:
    """How many rows lie before each file. Writers leave empty ones behind, which are passed over."""
    from pyarrow import ArrowException, parquet

    starts = {}
    start = 0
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
