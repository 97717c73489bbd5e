"""A cell in words: its value, and how unusual that is."""

import re
from typing import Any

import numpy as np
import pandas as pd

from pu_core.data.columns import CATEGORY, DATE
from pu_core.preparing.cells import as_key, as_numbers
from pu_core.preparing.columns import NumberColumn, date_parts

_FEW_VALUES = 2  # such a column of numbers is a yes or a no
_MANY_TIES = 0.1  # the share of rows with one value from which that is worth saying


def describe(column: Any, cells: pd.Series) -> list[str]:
    """A sentence for each cell of a number, category or date column."""
    texts = [text if as_key(text) else "blank" for text in cells.astype("str").fillna("").tolist()]
    if column.kind == CATEGORY:
        shares = np.array(column.shares)[column.bins(cells)] if column.shares else np.full(len(cells), np.nan)
        is_own = column.bins(cells) < len(column.values)
        remarks = [
            _as_in(share) if own else ", a rare value" for share, own in zip(shares, is_own, strict=True)
        ]
    elif column.kind == DATE:
        remarks = _positions(column.parts[0], date_parts(cells)["days"].to_numpy(), "later", "earlier")
    else:
        texts = list(map(shortened, texts))
        remarks = _positions(column, as_numbers(cells), "higher", "lower")
        if not column.below:
            remarks = [f"; typical is {shortened(f'{column.typical:.10g}')}"] * len(texts)
    return [f"{column.name} is {text}{remark}" for text, remark in zip(texts, remarks, strict=True)]


def _percent(share: float) -> str:
    """Rounded down, so that "higher than" stays true."""
    return f"{int(100 * share + 1e-6)}%" if share >= 0.01 else "under 1%"


def _as_in(share: float) -> str:
    return "" if np.isnan(share) else f", as in {_percent(share)} of rows"


def _positions(column: NumberColumn, numbers: np.ndarray, more: str, less: str) -> list[str]:
    if not column.below:  # a model of format 1 or 2
        return [""] * len(numbers)
    knots, below, above = np.array(column.knots), np.array(column.below), np.array(column.above)
    # Between two knots, only the rows up to the lower one are surely lower, and those from the upper higher.
    under = np.searchsorted(knots, numbers, "right") - 1
    over = np.searchsorted(knots, numbers, "left")
    is_knot = under == over
    lower = np.where(is_knot, below[under], np.append(1 - above, 0)[under])
    higher = np.where(is_knot, above[under], np.append(1 - below, 0)[over])

    def remark(lower: float, higher: float) -> str:
        if len(knots) > _FEW_VALUES and max(lower, higher) >= 0.5:
            beyond = _percent(min(max(lower, higher), 0.99))
            return f", {more if lower > higher else less} than {beyond} of rows"
        tied = 1 - lower - higher
        return _as_in(tied) if len(knots) <= _FEW_VALUES or tied > _MANY_TIES else ", about average"

    return [
        "" if np.isnan(number) else remark(*shares)
        for number, *shares in zip(numbers, lower, higher, strict=True)
    ]


def shortened(number: str) -> str:
    """Cut a long tail of decimals, and the ".0" of a whole number. Any other cell stays as the user wrote it.

    >>> [shortened(text) for text in ("3.2450722", "-0.00037786", "1234.5678", "19.99", "1.234,50", "1.234")]
    ['3.25', '-0.000378', '1235', '19.99', '1.234,50', '1.234']
    >>> shortened("29.0")
    '29'
    """
    if re.fullmatch(r"-?\d+\.0", number):
        return number.removesuffix(".0")
    if not (match := re.fullmatch(r"(-?\d+)([.,])(\d{4,})", number)):
        return number
    value = float(f"{match[1]}.{match[3]}")
    short = np.format_float_positional(value, max(3, len(match[1].lstrip("-"))), fractional=False, trim="-")
    return short.replace(".", match[2])
