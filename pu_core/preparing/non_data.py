"""What a table holds beside its data: a user's codes for a missing value, units, totals and footnotes."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from .cells import NO, YES, as_key, as_keys, as_numbers
from .errors import counted, listing
from .ids import is_named_id
from .names import match_columns

FOOTER_ROWS = 20
_TOTALS = r"(?:grand |overall |sub-?)?totals?|(?:zwischen|gesamt)?summe|gesamt(?:ergebnis)?|totale|totaal"
_IN_A_PHRASE = rf"(?i:(?:{_TOTALS})(?:[: (].*)?|.* (?:sub-?)?total:?)"
_SURELY = rf"(?i:(?:{_TOTALS})(?: ?[:(].*)?)"  # "Total Energies" is a customer
_ALONE = rf"(?i)(?:{_TOTALS}|sum|average|mean):?"  # mid-table, the last three may be a category
_BRACKETED = r"[(\[].*[)\]]"
_FEWEST_SUMMED = 10
_SUMMED_COLUMNS = 50
_SUMMARY_ROWS = 5


def without_codes(cells: pd.DataFrame, codes: Iterable[str], id_column: str | None = None) -> pd.DataFrame:
    """Blank the cells that hold a code for a missing value. IDs stay as they are.

    >>> without_codes(pd.DataFrame({"age": ["31", "-1.0"], "ID": ["1", "-1"]}), ["-1"]).to_numpy().tolist()
    [['31', '1'], ['', '-1']]
    """
    if not (keys := list(map(as_key, codes))):
        return cells
    blanked = cells.copy(deep=False)
    ids = match_columns([id_column] if id_column else [], map(str, cells.columns)).values()
    for place, (name, column) in enumerate(cells.items()):
        if (
            str(name) not in ids
            and not is_named_id(str(name))
            and (coded := as_keys(column).isin(keys)).any()
        ):
            blanked.isetitem(place, column.astype("str").mask(coded, ""))
    return blanked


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
    """Drop rows anywhere that are named like totals, and lack a cell that every other row has.

    If the name has other words too, the row must lack two such cells, or hold the sum of those above it.
    """
    named = _named_like(cells, _IN_A_PHRASE)
    if not named.any() or 2 * named.sum() > len(cells):
        return cells
    blank = (cells == "").to_numpy()
    lacking = blank[:, ~blank[~named].any(axis=0)].sum(axis=1)
    totals = named & (lacking > np.where(_named_like(cells, _SURELY), 0, 1))
    start = 0  # of the rows that the next subtotal would add up
    for place in np.flatnonzero(named & (lacking > 0)).tolist():
        totals[place] |= _holds_a_sum(cells.iloc[start : place + 1], fewest=2)
        if totals[place]:
            start = place + 1
    skipped += [first or second for first, second in cells[totals].iloc[:, :2].to_numpy()]
    return cells[~totals]


def totals_note(skipped: list[str]) -> str:
    return f"Skipped {counted(len(skipped), 'row')} of totals: {listing(dict.fromkeys(skipped), 3)}."


def _named_like(cells: pd.DataFrame, pattern: str) -> np.ndarray:
    return np.any(
        [column.str.fullmatch(pattern).to_numpy() for _, column in cells.iloc[:, :2].items()], axis=0
    )


def without_footer(cells: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Drop totals at the end with any short rows below them, and lone footnotes."""
    filled_cells = (cells.tail(1000) != "").to_numpy()
    usually_filled = np.median(filled_cells.sum(axis=1))
    body = filled_cells[:-_SUMMARY_ROWS]
    end = len(cells)  # of the table, as far as the search from below has come
    passed = 0  # the full rows since then
    always = body.all(axis=0) & (len(body) >= _FEWEST_SUMMED)  # the columns that every case fills
    for place in range(end - 1, max(0, end - 1 - FOOTER_ROWS), -1):
        row = cells.iloc[place]
        filled = row[row != ""]
        once = (cells[filled.index[0]] == filled.iloc[0]).sum() == 1
        named = once and filled.head(1).str.fullmatch(_ALONE).all()
        lone_text = len(filled) == 1 and (" " in row.iloc[0] or row.iloc[0] == "```") and usually_filled > 2
        is_footnote = end == place + 1 and (lone_text or _is_summary(row, always))
        if (named and not passed) or is_footnote or _holds_a_sum(cells.iloc[: place + 1]):
            end, passed = place, 0
        elif passed or len(filled) > 2 or usually_filled <= 2:
            passed += 1  # a full row, which is no case only if it stands below a sum
        if passed == _SUMMARY_ROWS:
            break
    if end < len(cells):
        firsts = [next(filter(None, row)) for row in cells.iloc[end:].to_numpy()]
        notes.append(f"Skipped below the table: {listing(firsts)}.")
    return cells.iloc[:end]


def _is_summary(row: pd.Series, always: np.ndarray) -> bool:
    """Whether it is a word and some numbers, and lacks most of what every case has."""
    first, *others = row[row != ""]
    is_worded = not re.search(r"\d", first) and bool(others)
    is_hollow = (row[always] == "").sum() >= max(2, always.sum() / 2)
    return is_worded and is_hollow and not np.isnan(as_numbers(pd.Series(others, dtype="str"))).any()


def _holds_a_sum(cells: pd.DataFrame, fewest: int = _FEWEST_SUMMED) -> bool:
    """Whether a cell of the last row is the sum of those above it, whatever the row is called."""
    factor = 2 if fewest == _FEWEST_SUMMED else 1
    for _, column in cells.iloc[:, :_SUMMED_COLUMNS].items():
        *before, last = as_numbers(column.tail(50))
        if last > factor * np.nan_to_num(before).max(initial=0):  # a quick look spares reading it all
            above = np.nan_to_num(as_numbers(column)[:-1])
            many = np.count_nonzero(above) >= fewest
            if many and last > factor * above.max() and np.isclose(last, above.sum(), rtol=1e-3):
                return True
    return False
