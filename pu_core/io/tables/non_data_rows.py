"""Rows of a table that are no cases: units, totals and footnotes."""

import re

import numpy as np
import pandas as pd

from pu_core.errors import listing
from pu_core.io.tables.cells import NO, YES, as_key, as_keys, as_numbers

FOOTER_ROWS = 20
_TOTALS = r"(?:grand |overall |sub-?)?totals?|(?:zwischen|gesamt)?summe|gesamt(?:ergebnis)?|totale|totaal"
_IN_A_PHRASE = rf"(?i:(?:{_TOTALS})(?:[: (].*)?|.* (?:sub-?)?total:?)"
_ALONE = rf"(?i)(?:{_TOTALS}|sum|average|mean):?"  # mid-table, the last three may be a category
_BRACKETED = r"[(\[].*[)\]]"
_FEWEST_SUMMED = 10
_SUMMED_COLUMNS = 50


def without_units(cells: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Drop a first row that holds only dashes, and words in brackets or above a column of numbers."""
    first = cells.iloc[0][as_keys(cells.iloc[0]) != ""]
    if len(cells) < 3 or len(cells.columns) < 2 or first.str.contains(r"^[^a-zA-Z]*\d").any():
        return cells
    for name, unit in first.items():
        below = cells[name].iloc[1:50][lambda column: column != ""]
        bracketed = re.fullmatch(_BRACKETED, unit) and not below.str.fullmatch(_BRACKETED).any()
        above_numbers = as_key(unit) not in YES + NO and below.str.match(r"\W?\d").mean() > 0.9
        if not (bracketed or above_numbers):
            return cells
    notes.append(f"Skipped a row of units: {listing(first, most=3) or 'none is given'}.")
    return cells.iloc[1:]


def without_subtotals(cells: pd.DataFrame, skipped: list[str]) -> pd.DataFrame:
    """Drop rows anywhere that are named like totals, and lack a cell that every other row has."""
    named = np.zeros(len(cells), dtype=bool)
    for _, column in cells.iloc[:, :2].items():
        named |= column.str.fullmatch(_IN_A_PHRASE).to_numpy()
    if not named.any() or 2 * named.sum() > len(cells):
        return cells
    blank = (cells == "").to_numpy()
    totals = named & blank[:, ~blank[~named].any(axis=0)].any(axis=1)
    skipped += [first or second for first, second in cells[totals].iloc[:, :2].to_numpy()]
    return cells[~totals]


def without_footer(cells: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Drop totals at the end with any short rows below them, and lone footnotes."""
    usually_filled, end = (cells.tail(1000) != "").sum(axis=1).median(), len(cells)
    for place in range(end - 1, max(0, end - 1 - FOOTER_ROWS), -1):
        row = cells.iloc[place]
        filled = row[row != ""]
        once = (cells[filled.index[0]] == filled.iloc[0]).sum() == 1
        named = once and filled.head(1).str.fullmatch(_ALONE).all()
        lone_text = len(filled) == 1 and (" " in row.iloc[0] or row.iloc[0] == "```") and usually_filled > 2
        if named or (lone_text and end == place + 1) or _holds_a_sum(cells.iloc[: place + 1]):
            end = place
        elif len(filled) > 2 or usually_filled <= 2:
            break
    if end < len(cells):
        firsts = [next(filter(None, row)) for row in cells.iloc[end:].to_numpy()]
        notes.append(f"Skipped below the table: {listing(firsts)}.")
    return cells.iloc[:end]


def _holds_a_sum(cells: pd.DataFrame) -> bool:
    """Whether a cell of the last row is the sum of those above it, whatever the row is called."""
    for _, column in cells.iloc[:, :_SUMMED_COLUMNS].items():
        *before, last = as_numbers(column.tail(50))
        if last > 2 * np.nan_to_num(before).max():  # a quick look spares reading the whole column
            above = np.nan_to_num(as_numbers(column)[:-1])
            many = np.count_nonzero(above) >= _FEWEST_SUMMED
            if many and last > 2 * above.max() and np.isclose(last, above.sum(), rtol=1e-3):
                return True
    return False
