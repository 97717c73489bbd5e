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
_BRACKETED = r"[(\[{].*[)\]}]"
_NUMBER = r"(?!\d+\. [A-Z])[^a-zA-Z]*\d(?:(?![a-zA-Z]{4}).)*"  # or a date, with no more than a unit beside it
_MOST_DESCRIPTIONS = 3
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


def unwrapped(cells: pd.DataFrame) -> pd.DataFrame:
    """Some exports write ="0003", to keep Excel off the zeros."""
    wrapped = [name for name, column in cells.items() if column.str.startswith('="').any()]
    cells = cells.copy(deep=False)
    for name in wrapped:
        cells[name] = cells[name].str.replace(r'^="([^"]*)"$', r"\1", regex=True)
    return cells


def without_descriptions(cells: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Drop the first rows while they describe the columns, as units or a survey's questions do."""
    below = cells.iloc[min(_MOST_DESCRIPTIONS, len(cells) // 3) : 50]
    for _ in range(_MOST_DESCRIPTIONS if len(cells.columns) > 1 else 0):
        first = cells.iloc[0][as_keys(cells.iloc[0]) != ""]
        if len(cells) < 3 or not _describes(first, below.drop(index=cells.index[:1], errors="ignore")):
            break
        notes.append(f"Skipped a row that describes the columns: {listing(first, most=3) or 'it is blank'}.")
        cells = cells.iloc[1:]
    return cells


def _describes(row: pd.Series, below: pd.DataFrame) -> bool:
    """Whether no cell is a value of its column, and some cannot be one."""
    misfits = []
    for name, cell in row.items():
        column = below[name][below[name] != ""]
        if re.fullmatch(_NUMBER, cell) or as_key(cell) in YES + NO or (column == cell).any():
            return False
        is_coded = column.str.contains(r"\d").mean() > 0.9
        if (
            (re.fullmatch(_BRACKETED, cell) and not column.str.fullmatch(_BRACKETED).any())
            or column.str.match(r"\W?\d").mean() > 0.9
            or (is_coded and not re.search(r"\d", cell))
        ):
            misfits.append(cell)
        elif is_coded and " " not in cell:  # an ID
            return False
    # A case may say "unknown" in several columns, beside its name.
    lacks_name = below.columns[0] not in row and (below.iloc[:, 0] != "").all()
    return len(misfits) == len(row) or len(set(misfits)) >= (1 if lacks_name else 3)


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
    """Drop totals at the end with any short rows below them, and remarks."""
    filled_cells = (cells.tail(1000) != "").to_numpy()
    last_rows = cells.tail(FOOTER_ROWS).to_numpy()  # at once, since each access costs by the column
    usually_filled = np.median(filled_cells.sum(axis=1))
    body = filled_cells[: max(len(filled_cells) - FOOTER_ROWS, (len(filled_cells) + 1) // 2)]
    end = len(cells)  # of the table, as far as the search from below has come
    passed = 0  # the full rows since then
    always = body.all(axis=0)  # the columns that every case fills
    summed = cells.iloc[:, :_SUMMED_COLUMNS]
    for place in range(end - 1, max(0, end - 1 - FOOTER_ROWS), -1):
        row = pd.Series(last_rows[place - len(cells)], cells.columns, dtype="str")
        filled = row[row != ""]
        once = (cells[filled.index[0]] == filled.iloc[0]).sum() == 1
        named = once and filled.head(1).str.fullmatch(_ALONE).all()
        is_footnote = end == place + 1 and _is_remark(row, always, len(filled_cells))
        if (named and not passed) or is_footnote or _holds_a_sum(summed.iloc[: place + 1]):
            end, passed = place, 0
        elif passed or len(filled) > 2 or usually_filled <= 2:
            passed += 1  # a full row, which is no case only if it stands below a sum
        if passed == _SUMMARY_ROWS:
            break
    if end < len(cells):
        firsts = [next(filter(None, row)) for row in cells.iloc[end:].to_numpy()]
        notes.append(f"Skipped below the table: {listing(firsts)}.")
    return cells.iloc[:end]


def _is_remark(row: pd.Series, always: np.ndarray, n_rows: int) -> bool:
    """Whether it is words, perhaps with some numbers, and lacks most of what every case has."""
    first, *others = row[row != ""]
    is_phrase = " " in first and row.iloc[0] == first
    is_worded = not re.search(r"\d", first) and n_rows >= _FEWEST_SUMMED + _SUMMARY_ROWS
    is_hollow = (row[always] == "").sum() >= max(2, always.sum() / 2)
    if not others or first.count(" ") >= 3:  # a sentence may hold the separator
        return is_hollow and (is_phrase or is_worded or not re.search(r"\w", first))
    return is_hollow and is_worded and not np.isnan(as_numbers(pd.Series(others, dtype="str"))).any()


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
