"""What a cell means: missing, a number, or a category, however it was spelled."""

import numpy as np
import pandas as pd

MISSING = ("", "-", "--", "?", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "none", "null", "\\n")
YES = ("1", "true", "yes", "y")
NO = ("0", "false", "no", "n")

_SPACES = "[ \t\u00a0\u202f\u2009]"
_CURRENCY = "(?:us\\$|r\\$|[$€£¥₹]|usd|eur|gbp|chf)"
_PLAIN = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?"
_BY_DECIMAL_MARK = {
    ".": _PLAIN + r"|[+-]?[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}(?:\.\d*)?",
    ",": r"[+-]?(?:\d+,?\d*|,\d+)(?:e[+-]?\d+)?|[+-]?[1-9]\d{0,2}(?:\.\d{3})+(?:,\d*)?",
}


def _distinct(column: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """Each distinct cell once, in lower case and without wrapping, and each row's place among them."""
    places, values = pd.factorize(column.astype("str").fillna(""))
    text = pd.Series(values, dtype="str").str.replace(_SPACES + "+", " ", regex=True).str.lower()
    return places, text.str.strip(" '\"\r\n")


def as_keys(column: pd.Series) -> pd.Series:
    """Spell each cell so that cells which mean the same are equal; a missing one becomes "".

    >>> as_keys(pd.Series([" Yes", "YES", None, "N/A", "07", 7.0])).tolist()
    ['yes', 'yes', '', '', '7', '7']
    """
    places, text = _distinct(column)
    text = text.str.replace(r"^(-?)0*(\d+)(?:[.,]0{1,2})?$", r"\1\2", regex=True)
    text = text.mask(text.isin(MISSING), "")
    return pd.Series(text.array.take(places), index=column.index, name=column.name)


def as_key(value: object) -> str:
    return str(as_keys(pd.Series([value], dtype=object)).iloc[0])


def _bare(text: pd.Series) -> pd.Series:
    """Drop currency, percent signs and spaces between thousands, and put a minus first."""
    text = text.str.replace("\u2212", "-").str.replace(f" ?(?:{_CURRENCY}|%) ?", "", regex=True)
    text = text.str.replace(r"^\(([\d.,' ]+)\)$|^([\d.,' ]+)-$", r"-\1\2", regex=True)
    grouped = text.str.fullmatch("[+-]?\\d{1,3}(?:[ '\u2019]\\d{3})+(?:[.,]\\d*)?")
    return text.mask(grouped, text.str.replace("[ '\u2019]", "", regex=True))


def decimal_evidence(column: pd.Series) -> tuple[set[str], str | None]:
    """The decimal mark that a column of numbers proves, if any, and one cell that could use either.

    >>> decimal_evidence(pd.Series(["1,5", "1,234"])), decimal_evidence(pd.Series(["7", "1,234"]))
    (({','}, '1,234'), (set(), '1,234'))
    """
    text = _distinct(column)[1]
    text = _bare(text[~text.isin(MISSING)])
    point, comma = (text.str.fullmatch(_BY_DECIMAL_MARK[mark]) for mark in ".,")
    if not (point | comma).mean() > 0.5:
        return set(), None
    only_point, only_comma = (point & ~comma).sum(), (comma & ~point).sum()
    proven = {"." if only_point >= only_comma else ","} if only_point or only_comma else set()
    return proven, next(iter(text[point & comma & text.str.contains("[.,]")]), None)


def as_numbers(column: pd.Series, decimal: str | None = None) -> np.ndarray:
    """Read cells as numbers, with NaN for the missing and the unreadable. Yes and no count as 1 and 0.

    Without `decimal` the mark is the one that the column proves, or else a point.

    >>> as_numbers(pd.Series(["$1,200.50", "12%", "(3)", "?", "soon"])).tolist()
    [1200.5, 0.12, -3.0, nan, nan]
    """
    if pd.api.types.is_numeric_dtype(column):
        numbers = column.to_numpy(dtype=float, na_value=np.nan)
    else:
        decimal = decimal or next(iter(decimal_evidence(column)[0]), ".")
        places, text = _distinct(column)
        bare = _bare(text).mask(text.isin(YES), "1").mask(text.isin(NO), "0")
        bare = bare.where(bare.str.fullmatch(_BY_DECIMAL_MARK[decimal]), "nan")
        bare = bare.str.replace("," if decimal == "." else ".", "").str.replace(",", ".")
        # Shifting the exponent reads 7% as exactly the number that 0.07 is.
        bare = bare.mask(text.str.contains("%") & ~bare.str.contains("[en]"), bare + "e-2")
        numbers = bare.to_numpy(dtype=object).astype(float)[places]
    return np.where(np.isfinite(numbers), numbers, np.nan)


def unreadable(column: pd.Series, numbers: np.ndarray) -> pd.Series:
    """The cells that hold something, but no number."""
    gaps = column[np.isnan(numbers)]
    return gaps[(as_keys(gaps) != "").to_numpy()]


def holds_numbers(column: pd.Series, numbers: np.ndarray) -> bool:
    """Whether a column is one of numbers, allowing for a few bad cells or a word such as "unknown"."""
    if pd.api.types.is_numeric_dtype(column):
        return True
    good, bad = numbers[~np.isnan(numbers)], unreadable(column, numbers)
    if len(bad) == 0:
        return len(good) > 0
    if as_keys(column).isin(YES[1:] + NO[1:]).sum() > len(good) / 2:
        return False  # yes, no and maybe are categories
    few_cells = len(good) > len(bad) and len(bad) <= max(1, 0.02 * len(good))
    return few_cells or len(pd.unique(good)) >= 10 * bad.nunique()
