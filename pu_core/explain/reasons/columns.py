"""The columns that raise each row's score."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pu_core.data.columns import CATEGORY, DATE, NODE, TEXT
from pu_core.errors import listing
from pu_core.explain.importance import Score, importance_by, score_each
from pu_core.explain.reasons.words import raising_words
from pu_core.features.table import TablePreprocessor
from pu_core.preparing.cells import as_key, as_numbers
from pu_core.preparing.columns import NumberColumn, date_parts
from pu_core.scorers.combined import safe_logit

_MOST_COLUMNS = 40
_BATCH_ROWS = 20_000
_SMALLEST_PUSH = 0.01  # in logits
_FEW_VALUES = 2  # such a column of numbers is a yes or a no
_MANY_TIES = 0.1  # the share of rows with one value from which that is worth saying


@dataclass(frozen=True)
class ColumnReasons:
    preprocessor: TablePreprocessor
    score: Score
    # On a graph a row's score depends on its place: given the rows, this scores stacked variants of them.
    score_in_place: Callable[[pd.Index, np.ndarray], np.ndarray] | None = None

    def sentences(self, rows: pd.DataFrame, count: int) -> list[list[str]]:
        """For each row, the columns that raise its score most, in words."""
        preprocessor = self.preprocessor
        cells = preprocessor.select(rows)
        typed = preprocessor.typed(rows).set_axis(rows.index)
        places = self._candidates(typed)
        if not places:
            return [[] for _ in range(len(rows))]
        batches = (typed.iloc[start : start + _BATCH_ROWS] for start in range(0, len(typed), _BATCH_ROWS))
        pushes = np.vstack([self._pushes(batch, places) for batch in batches])
        order = np.argsort(-pushes, axis=1, kind="stable")[:, :count]
        texts = np.full(order.shape, "", dtype=object)
        for number, place in enumerate(places):
            at, ranks = np.nonzero((order == number) & (pushes[:, [number]] > _SMALLEST_PUSH))
            if len(at):
                texts[at, ranks] = self._in_words(place, cells.iloc[at, place])
        return [list(filter(None, own)) for own in texts.tolist()]

    def marked_words(self, row: pd.DataFrame) -> dict[str, list[str]]:
        """For each text column of one row, the words that raise its score."""
        preprocessor = self.preprocessor
        typed = preprocessor.typed(row).set_axis(row.index)
        places = [place for place, kind in enumerate(preprocessor.kinds.values()) if kind == TEXT]
        pushes = self._pushes(typed, places)[0] if places else []
        return {
            preprocessor.names[place]: self._words(place, typed.iloc[:, place])[0]
            if push > _SMALLEST_PUSH
            else []
            for place, push in zip(places, pushes, strict=True)
        }

    def _candidates(self, typed: pd.DataFrame) -> list[int]:
        names = self.preprocessor.names
        kinds = self.preprocessor.kinds
        strongest = names
        if len(names) > _MOST_COLUMNS:
            strongest = importance_by(self.score, self.preprocessor, typed).index[:_MOST_COLUMNS].tolist()
        return [names.index(name) for name in strongest if kinds[name] != NODE]

    def _pushes(self, typed: pd.DataFrame, places: list[int]) -> np.ndarray:
        """How much each row's logit would fall if one of these columns were typical instead."""
        score = partial(self.score_in_place, typed.index) if self.score_in_place else self.score
        prepared = self.preprocessor.transform(typed)
        typical = self.preprocessor.typical_prepared()
        variants = (np.where(self.preprocessor.sources == place, typical, prepared) for place in places)
        return safe_logit(score(prepared))[:, None] - safe_logit(np.column_stack(score_each(score, variants)))

    def _words(self, place: int, cells: pd.Series) -> list[list[str]]:
        return raising_words(self.score, self.preprocessor, self.preprocessor.columns[place], cells)

    def _in_words(self, place: int, cells: pd.Series) -> list[str]:
        column = self.preprocessor.columns[place]
        if self.preprocessor.kinds[column.name] != TEXT:
            return describe(column, cells)
        return [
            f"{column.name} has {listing(words)}" if words else f"{column.name} as a whole"
            for words in self._words(place, cells)
        ]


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
