"""Tables of scores, and their CSV and Excel forms."""

import codecs
import io
import itertools
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd

from pu_core.data.identity import place_heading_beside
from pu_core.errors import InputError
from pu_core.files import replacing
from pu_core.preparing.formulas import as_plain_text

LOYAL_HEADING = "loyal"
EXCEL_ROWS = 1_048_575
_NOT_WRITTEN = (
    *(".xls", ".xlsm", ".xlsb", ".ods", ".json", ".jsonl", ".ndjson", ".gz", ".bz2", ".xz", ".zip"),
    *(".feather", ".arrow", ".db", ".sqlite", ".duckdb", ".pkl", ".dta", ".sav", ".html", ".pdf"),
    *(".ris", ".nbib", ".bib"),
)


def score_table(names: pd.Series, scores: np.ndarray, predicted: np.ndarray) -> pd.DataFrame:
    heading = f"{names.name} (ID)" if names.name in ("score", "predicted") else names.name
    return pd.DataFrame({heading: names.array, "score": scores, "predicted": predicted.astype(int)})


def with_places(table: pd.DataFrame, places: np.ndarray, id_column: str) -> pd.DataFrame:
    """Where IDs repeat, a last column tells the rows apart."""
    return table.assign(**{place_heading_beside(id_column): places})


def with_loyal(table: pd.DataFrame, loyal: np.ndarray) -> pd.DataFrame:
    """The loyal are no targets, whatever their scores."""
    marks = pd.DataFrame({LOYAL_HEADING: loyal.astype(int)}, table.index)
    return with_columns(table.assign(predicted=table["predicted"].where(~loyal, 0)), marks)


def check_top(top: int | None) -> None:
    if top is not None and top < 1:
        raise InputError(f"The top {top} rows were asked for. Ask for 1 or more.")


def best_first(table: pd.DataFrame, top: int | None = None) -> pd.DataFrame:
    """Sort by score; ties stay in input order."""
    check_top(top)
    return table.sort_values("score", ascending=False, kind="stable").iloc[:top]


def with_columns(table: pd.DataFrame, *others: pd.DataFrame) -> pd.DataFrame:
    """Tables side by side. A name that is taken gets a suffix."""
    for other in others:
        taken = {name: f"{name} (2)" for name in other if name in table}
        table = pd.concat([table, other.rename(columns=taken)], axis=1)
    return table


def check_format(path: Path) -> None:
    """Any other name gets a CSV file."""
    if path.suffix.lower() in _NOT_WRITTEN:
        raise InputError(
            f"Tables are not saved as {path.suffix}. End the name in .csv, .tsv, .xlsx or .parquet."
        )


def write_tables(tables: Iterable[pd.DataFrame], path: Path) -> None:
    """The parts of one table, in the format that the file's name says."""
    suffix = path.suffix.lower()
    with replacing(path) as file:
        if suffix == ".xlsx":
            file.write(excel_bytes(pd.concat(tables)))
        elif suffix in (".parquet", ".pq"):
            _write_parquet(iter(tables), file)
        else:
            for table in tables:
                file.write(csv_bytes(table, file.tell() == 0, "\t" if suffix == ".tsv" else ","))


def _write_parquet(tables: Iterator[pd.DataFrame], file: IO[bytes]) -> None:
    import pyarrow
    from pyarrow import parquet

    typed = (table.astype(dict.fromkeys(table.columns[table.dtypes == "object"], "str")) for table in tables)
    parts = (pyarrow.Table.from_pandas(table, preserve_index=False) for table in typed)
    first = next(parts)
    with parquet.ParquetWriter(file, first.schema) as writer:
        for part in itertools.chain([first], parts):
            writer.write_table(part)


def file_bytes(table: pd.DataFrame, name: str) -> bytes:
    """A download. Without the mark before a CSV file, Excel on Windows reads Müller as MÃ¼ller."""
    return excel_bytes(table) if name.endswith(".xlsx") else codecs.BOM_UTF8 + csv_bytes(table)


def csv_bytes(table: pd.DataFrame, header: bool = True, separator: str = ",") -> bytes:
    """CSV in which no text can be taken for a formula."""
    safe = table.apply(lambda each: each if pd.api.types.is_numeric_dtype(each) else as_plain_text(each))
    safe.columns = as_plain_text(pd.Series(table.columns))
    return safe.to_csv(index=False, header=header, sep=separator, lineterminator="\n").encode()


def excel_bytes(table: pd.DataFrame) -> bytes:
    """Text is stored as text, so IDs keep their zeros and nothing is a formula or a link."""
    import xlsxwriter

    if len(table) > EXCEL_ROWS:
        raise InputError(
            f"An Excel sheet holds {EXCEL_ROWS:,} rows, and these are {len(table):,}. Save them as CSV."
        )
    buffer = io.BytesIO()
    options = {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}
    with xlsxwriter.Workbook(buffer, options) as book:
        sheet = book.add_worksheet("Scores")
        for place, (name, column) in enumerate(table.items()):
            sheet.write_string(0, place, str(name), book.add_format({"bold": True}))
            values = _plain_numbers(column) if place else column
            for row, value in enumerate(values.tolist(), start=1):
                if pd.notna(value) and value != "":
                    write = sheet.write_string if isinstance(value, str) else sheet.write_number
                    write(row, place, value)
        sheet.freeze_panes(1, 1)
        sheet.autofit()
    return buffer.getvalue()


def with_numbers(table: pd.DataFrame, texts: Collection[str] = ()) -> pd.DataFrame:
    """For pandas: whole IDs and plain numbers as numbers, unless their column came as `texts`."""
    typed = table.copy(deep=False)
    for place, (name, column) in enumerate(table.items()):
        if name in texts or not pd.api.types.is_string_dtype(column) or not (column != "").any():
            continue
        if place:
            typed[name] = _plain_numbers(column)
        elif column.str.fullmatch(r"0|[1-9][0-9]*").all():
            with suppress(OverflowError, ValueError):
                typed[name] = np.array(column.tolist(), dtype=np.int64)
    return typed


def _plain_numbers(column: pd.Series) -> pd.Series:
    """A carried-along column of numbers should sort and add up, unless that would lose zeros or digits."""
    if (
        pd.api.types.is_numeric_dtype(column)
        or not column.str.fullmatch(r"(?:-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?)?").all()
    ):
        return column
    return pd.to_numeric(column)
