"""Tables of scores, and their CSV and Excel forms."""

import io

import numpy as np
import pandas as pd

from pu_core.data.identity import place_heading_beside
from pu_core.errors import InputError
from pu_core.preparing.formulas import as_plain_text

LOYAL_HEADING = "loyal"
EXCEL_ROWS = 1_048_575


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


def table_bytes(table: pd.DataFrame, name: str) -> bytes:
    return excel_bytes(table) if name.lower().endswith(".xlsx") else csv_bytes(table)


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


def _plain_numbers(column: pd.Series) -> pd.Series:
    """A carried-along column of numbers should sort and add up, unless that would lose zeros or digits."""
    if (
        pd.api.types.is_numeric_dtype(column)
        or not column.str.fullmatch(r"(?:-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?)?").all()
    ):
        return column
    return pd.to_numeric(column)


def csv_bytes(table: pd.DataFrame, header: bool = True) -> bytes:
    """CSV in which no text can be taken for a formula."""
    safe = table.apply(lambda each: each if pd.api.types.is_numeric_dtype(each) else as_plain_text(each))
    safe.columns = as_plain_text(pd.Series(table.columns))
    return safe.to_csv(index=False, header=header, lineterminator="\n").encode()
