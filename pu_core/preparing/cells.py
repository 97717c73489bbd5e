"""What a cell means: missing, a number, or a category, however it was spelled."""

import math
import re
import unicodedata
from contextlib import suppress
from functools import lru_cache

import numpy as np
import pandas as pd

MISSING = frozenset(
    {"", "-", "--", "?", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "none", "null", "\\n"}
)
YES = ("1", "true", "yes", "y")
NO = ("0", "false", "no", "n")
# What a cell such as 1.200 would have meant in a column. Where nothing shows that, its decimal mark is kept.
THOUSANDS, THREE_DECIMALS = "thousands", "three decimals"

_SPACES = re.compile("[ \t\u00a0\u202f\u2009]+")
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_WHOLE = re.compile(r"^(-?)0*([0-9]+)(?:[.,]0{1,2})?$")
_SIGNS = re.compile(" ?(?:us\\$|r\\$|[$¢£¥\u20a0-\u20c0%]|usd|eur|gbp|chf) ?")  # of currencies, and percent
# A short word after any number, as in 12 kr, or before one with decimals, as in kr. 12,50.
_UNIT = re.compile(r"(?<=[\d)-]) ([^\W\d_]{1,3})\.?$|^([^\W\d_]{1,3})\.? (?=-?[\d.,' ]+[.,]\d\d$)")
_LIMIT = re.compile("^(?:[<>]=?|[≤≥]) ?")  # a laboratory's "<0.712"
_NEGATIVE = re.compile(r"^\(([\d.,' ]+)\)$|^([\d.,' ]+)-$")
_SPACED = re.compile("[+-]?\\d{1,3}(?:[ '\u2019]\\d{3})+(?:[.,]\\d*)?")
_PLAIN = {mark: rf"[+-]?(?:\d+[{mark}]?\d*|[{mark}]\d+)(?:[eE][+-]?\d+)?" for mark in ".,"}
_BY_DECIMAL_MARK = {
    ".": re.compile(_PLAIN["."] + r"|[+-]?[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}(?:\.\d*)?"),
    ",": re.compile(_PLAIN[","] + r"|[+-]?[1-9]\d{0,2}(?:\.\d{3})+(?:,\d*)?"),
}
_EITHER = r"[+-]?[1-9]\d{0,2}\.\d{3}"
_EVIDENCE_VALUES = 5000
_MANY_VALUES = 200
_MEASURED_VALUES = 10  # fewer distinct numbers with a unit or a limit are the names of classes


def distinct_cells(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Each row's place among the distinct cells, and those as text. The last stands for an absent cell."""
    places, values = pd.factorize(column.astype("str") if column.dtype == object else column)
    return places, values.astype("str").append(pd.Index([""], dtype="str"))


def tidy(cell: str) -> str:
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell).translate(_FULL_WIDTH)
    return _SPACES.sub(" ", cell).lower().strip(" '\"\r\n")


def _key(cell: str) -> str:
    text = tidy(cell)
    if text in MISSING:
        return ""
    return whole[1] + whole[2] if (whole := _WHOLE.match(text)) else text


def as_categories(column: pd.Series) -> pd.Categorical:
    if len(column) <= 20 and column.dtype == "str":  # pandas' own overhead would be most of the work
        cells = [_key(cell) if isinstance(cell, str) else "" for cell in column.array.tolist()]
        known = list(dict.fromkeys([*cells, ""]))
        return pd.Categorical.from_codes(
            list(map(known.index, cells)), dtype=_kind_of(tuple(known)), validate=False
        )
    places, values = distinct_cells(column)
    merged, keys = pd.factorize(pd.Index([_key(value) for value in values.tolist()], dtype="str"))
    return pd.Categorical.from_codes(merged[places], keys, validate=False)


@lru_cache(maxsize=1024)
def _kind_of(keys: tuple[str, ...]) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(pd.Index(keys, dtype="str"))


def as_keys(column: pd.Series) -> pd.Series:
    """Spell each cell so that cells which mean the same are equal; a missing one becomes "".

    >>> as_keys(pd.Series([" Yes", "YES", None, "N/A", "07", 7.0])).tolist()
    ['yes', 'yes', '', '', '7', '7']
    """
    keys = as_categories(column)
    return pd.Series(keys.categories.array.take(keys.codes), index=column.index, name=column.name)


def as_key(value: object) -> str:
    return _key(str(value))


def _bare(text: str) -> str:
    """Drop currency, units, limits and spaces between thousands, and put a minus first."""
    amount = _UNIT.sub("", _SIGNS.sub("", text.replace("\u2212", "-")))
    if amount == "-" and text != "-":  # the accountants' zero
        return "0"
    amount = _NEGATIVE.sub(r"-\1\2", _LIMIT.sub("", amount))
    return re.sub("[ '\u2019]", "", amount) if _SPACED.fullmatch(amount) else amount


def limits_in(column: pd.Series) -> pd.Series:
    """The cells that give only a limit, such as <0.712. They count as that number."""
    return column[column.astype("str").str.match("(?:[<>]=?|[≤≥]) ?[-.,0-9]+$")]


def stray_units(column: pd.Series) -> pd.Series:
    """The cells with a unit, as in "3 mio", if most have none. They count as their bare number."""
    if pd.api.types.is_numeric_dtype(column) or plain_numbers(column) is not None:
        return column[:0]
    texts = column.astype("str")
    with_unit = texts.str.fullmatch(r"[-+.,' 0-9]+ [^-+.,' 0-9%$€£]{1,3}\.?")
    return column[with_unit] if 2 * with_unit.sum() < (texts != "").sum() else column[:0]


def decimal_evidence(column: pd.Series) -> tuple[set[str], str | None]:
    """The decimal mark that a column of numbers proves, if any, and one cell that could use either.

    >>> decimal_evidence(pd.Series(["1,5", "1,234"])), decimal_evidence(pd.Series(["7", "1,234"]))
    (({','}, '1,234'), (set(), '1,234'))
    """
    if plain_numbers(column) is not None:
        if any("." in cell and not re.fullmatch(_EITHER, cell) for cell in column.array[:20].fillna("")):
            return {"."}, None
        n_pointed = column.str.contains(".", regex=False).sum()
        either = column.str.fullmatch(_EITHER)
        doubtful = column[either].iloc[0] if either.any() else None
        return ({"."} if either.sum() < n_pointed else set()), doubtful
    values = distinct_cells(column)[1]
    marked = values.str.contains("[.,]")
    samples = (values[: _EVIDENCE_VALUES // 10].tolist(), values[marked][:_EVIDENCE_VALUES].tolist())
    first, texts = ([_bare(text) for text in map(tidy, each) if text not in MISSING] for each in samples)
    point, comma = (_BY_DECIMAL_MARK[mark].fullmatch for mark in ".,")
    if 2 * sum(bool(point(text) or comma(text)) for text in first) <= len(first):
        return set(), None
    fits = [(bool(point(text)), bool(comma(text))) for text in texts]
    only_point, only_comma = fits.count((True, False)), fits.count((False, True))
    doubtful = texts[fits.index((True, True))] if (True, True) in fits else None
    if not (only_point or only_comma):
        return set(), doubtful
    return {"." if only_point >= only_comma else ","}, doubtful


def _number(cell: str, decimal: str) -> float:
    text = tidy(cell)
    if text in YES or text in NO:
        return float(text in YES)
    if not _BY_DECIMAL_MARK[decimal].fullmatch(bare := _bare(text)):
        return math.nan
    bare = bare.replace("," if decimal == "." else ".", "").replace(",", ".")
    # Shifting the exponent reads 7% as exactly the number that 0.07 is.
    return float(bare + "e-2" if "%" in text and "e" not in bare else bare)


def in_bulk(column: pd.Series, pattern: str, arrow_type: str) -> np.ndarray | None:
    """The values, if the first cells fit the pattern and Arrow can read all, which it does quickly."""
    if getattr(column.dtype, "storage", None) != "pyarrow":
        return None
    cells = column.array.__arrow_array__()
    if not all(map(re.compile(pattern).fullmatch, filter(None, cells[:10].to_pylist()))):
        return None
    with suppress(ValueError):  # most columns have no blank
        return np.array(cells.cast(arrow_type).to_numpy())
    from pyarrow import compute

    with suppress(ValueError):
        return np.array(compute.if_else(compute.equal(cells, ""), None, cells).cast(arrow_type))
    return None


def plain_numbers(column: pd.Series) -> np.ndarray | None:
    """The numbers, if every cell is blank or written as a program would."""
    numbers = in_bulk(column, _PLAIN["."], "float64")
    return None if numbers is None else np.where(np.isfinite(numbers), numbers, np.nan)


def as_numbers(column: pd.Series, decimal: str | None = None) -> np.ndarray:
    """Read cells as numbers, with NaN for the missing and the unreadable. Yes and no count as 1 and 0.

    Without `decimal` the mark is the one that the column proves, or else a point.

    >>> as_numbers(pd.Series(["$1,200.50", "12%", "(3)", "?", "soon"])).tolist()
    [1200.5, 0.12, -3.0, nan, nan]
    """
    if (is_typed := column.dtype == float) or pd.api.types.is_numeric_dtype(column):
        numbers = column.to_numpy() if is_typed else column.to_numpy(dtype=float, na_value=np.nan)
        return np.where(np.isfinite(numbers), numbers, np.nan)
    if decimal != "," and (quick := plain_numbers(column)) is not None:
        return quick
    places, values = distinct_cells(column)
    numbers = np.empty(len(values))
    plain = np.zeros(len(values), dtype=bool)
    if len(values) > _MANY_VALUES:
        plain = values.str.fullmatch(_PLAIN[decimal or "."])
    others = values[~plain].tolist()
    if decimal is None and any("," in text or text.count(".") > 1 for text in others):
        return as_numbers(column, next(iter(decimal_evidence(column)[0]), "."))
    if plain.any():
        texts = values[plain].str.replace(",", ".") if decimal == "," else values[plain]
        quickest = "float64[pyarrow]" if texts.dtype.storage == "pyarrow" else float
        numbers[plain] = texts.astype(quickest).to_numpy(dtype=float)
    numbers[~plain] = [_number(text, decimal or ".") for text in others]
    return np.where(np.isfinite(numbers), numbers, np.nan)[places]


def unreadable(column: pd.Series, values: np.ndarray) -> pd.Series:
    """The cells that hold something, but gave no number or date."""
    gaps = column[np.isnan(values)]
    return gaps[as_categories(gaps) != ""] if len(gaps) else gaps


def holds_numbers(column: pd.Series, numbers: np.ndarray) -> bool:
    """Whether a column is one of numbers, allowing for a few bad cells or a word such as "unknown"."""
    if pd.api.types.is_numeric_dtype(column):
        return True
    good = numbers[~np.isnan(numbers)]
    if plain_numbers(column) is not None:
        return len(good) > 0
    if len(good) and _are_classes(column[~np.isnan(numbers)]):
        return False
    if len(good) == 0 or len(bad := unreadable(column, numbers)) == 0:
        return len(good) > 0
    if np.isin(good, (0, 1)).mean() > 0.5 and as_keys(column).isin(YES[1:] + NO[1:]).sum() > len(good) / 2:
        return False  # yes, no and maybe are categories
    few_cells = len(good) > len(bad) and len(bad) <= max(1, 0.02 * len(good))
    return few_cells or len(pd.unique(good)) >= 10 * bad.nunique()


def _are_classes(readable: pd.Series) -> bool:
    """Whether cells such as ">3" or "36 mo" name a few classes, or their units differ."""
    values = distinct_cells(readable)[1][:_EVIDENCE_VALUES]
    texts = list(map(tidy, values[values.str.contains("[ <>≤≥]")].tolist()))
    units = [unit[1] or unit[2] for text in texts if (unit := _UNIT.search(_SIGNS.sub("", text)))]
    limits = sum(bool(_LIMIT.match(text)) for text in texts)
    is_few = len(values) - 1 - limits < _MEASURED_VALUES
    return len(set(units)) > 1 or (is_few and len(units) + limits > 0)
