"""The files of Stata, SPSS and SAS. A value with a label becomes that label, and a missing code a blank."""

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import IO, Any

import pandas as pd

from pu_core.errors import InputError
from pu_core.io.tables.grid import Grid, check_size
from pu_core.io.tables.schemas import frame_grid
from pu_core.preparing.ids import in_full

# By pyreadstat's reader: the program, how its files begin, and how they are named.
PROGRAMS = {
    "read_dta": ("Stata", rb"<stata_dta>", (".dta",)),
    "read_sav": ("SPSS", rb"\$FL\d", (".sav", ".zsav")),
    "read_por": ("SPSS", rb"(?s).{40}ASCII SPSS PORT", (".por",)),
    "read_sas7bdat": ("SAS", rb"\0{12}\xc2\xea\x81\x60", (".sas7bdat",)),
    "read_xport": ("SAS", rb"HEADER RECORD\*", (".xpt",)),
}
_BATCH_CELLS = 10_000_000
_XPORT_RECORD = 80  # bytes


def statistical_grid(file: IO[bytes], name: str, reader: str, whole: bool) -> Grid:
    import pyreadstat

    def read(**options: Any) -> tuple[pd.DataFrame, Any]:
        file.seek(0)
        try:
            return getattr(pyreadstat, reader)(file, **options)
        except (
            Exception
        ) as error:  # the C library, its decoding and its dates each have their own ways to fail
            raise InputError(
                f"{name} is a damaged {PROGRAMS[reader][0]} file ({error}). Save it again, or as CSV."
            ) from error

    about = read(metadataonly=True)[1]
    if reader == "read_xport" and file.seek(0, os.SEEK_END) % _XPORT_RECORD:  # it does not count its rows
        raise InputError(f"{name} is a damaged SAS file: its end is cut off. Save or download it again.")
    check_size(name, rows=(about.number_rows or 0) * whole, columns=about.number_columns)
    step = _BATCH_CELLS // max(1, about.number_columns)

    def part(start: int) -> tuple[Grid, int]:
        frame = read(row_offset=start, row_limit=step)[0]
        singles = [column for column, kind in about.readstat_variable_types.items() if kind == "float"]
        frame = frame.astype({column: "float32" for column in singles if frame[column].dtype == float})
        for column, labels in about.variable_value_labels.items():
            if column in frame and (named := frame[column].map(labels)).notna().any():
                frame[column] = named.fillna(in_full(frame[column].astype("str")))
        return frame_grid(frame, name), len(frame)

    first, n_first = part(0)

    def batches() -> Iterator[pd.DataFrame]:
        yield from first.batches
        start = n_rows = n_first
        while n_rows == step and start != about.number_rows:
            grid, n_rows = part(start)
            start += n_rows
            yield from grid.batches

    return replace(first, batches=batches())
