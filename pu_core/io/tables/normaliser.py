"""Writing numbers and dates plainly, while the other columns are at hand to say how the file spells them."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pu_core.errors import InputError, listing
from pu_core.io.tables.options import ReadOptions, Spellings
from pu_core.preparing.cells import as_numbers, decimal_evidence, holds_numbers, unreadable
from pu_core.preparing.dates import DAY_FIRST, MONTH_FIRST, as_dates, holds_dates, plain_dates, proven_orders
from pu_core.preparing.ids import is_named_id
from pu_core.preparing.missing_codes import without_codes
from pu_core.preparing.names import match_columns

_TELLING_VALUES = 5
_MARKED = r"\d[.,]|[.,]\d"
# What a cell such as 1.200 would have meant in a column. Where nothing shows that, its decimal mark is kept.
_THOUSANDS, _THREE_DECIMALS = "thousands", "three decimals"


@dataclass
class Normaliser:
    """What one batch of a file settles holds for the later ones."""

    separator: str
    reading: ReadOptions
    _marks: dict[str, str] = field(default_factory=dict)  # each column's decimal mark
    _orders: set[str] = field(default_factory=set)  # of day and month, that some column proved
    _spellings: dict[str, str] = field(default_factory=dict)
    _examples: dict[str, dict[str, str]] = field(default_factory=dict)  # by noun, and then by column

    def normalise(self, cells: pd.DataFrame, typed_numbers: Collection[str] = ()) -> pd.DataFrame:
        """The columns in `typed_numbers` held real numbers, whose spelling is beyond doubt."""
        cells = without_codes(cells, self.reading.missing, self.reading.id).copy(deep=False)
        given = match_columns([self.reading.id] if self.reading.id else [], cells).values()
        others = cells.drop(columns=[name for name in cells if name in given or is_named_id(name)])
        others = others.drop(columns=list(typed_numbers), errors="ignore")
        dated = [name for name in others if holds_dates(others[name])]
        changed = {"dates": self._dates(others[dated]), "numbers": self._numbers(others.drop(columns=dated))}
        for noun, columns in changed.items():
            for name, plain in columns.items():
                if name not in self._examples.get(noun, {}):
                    self._keep_example(noun, name, cells[name], plain)
                cells[name] = plain
        return cells

    def notes(self) -> list[str]:
        return [
            f"Read the {noun} in {listing(examples)}; for example, {next(iter(examples.values()))}."
            for noun, examples in self._examples.items()
        ]

    def spellings(self) -> Spellings:
        return tuple(self._spellings.items())

    def _earlier(self, cells: pd.DataFrame) -> dict[str, str]:
        """How an earlier table spelled each of these columns."""
        earlier = dict(self.reading.spellings)
        return {column: earlier[name] for name, column in match_columns(earlier, cells).items()}

    def _keep_example(self, noun: str, name: str, column: pd.Series, plain: pd.Series) -> None:
        changed = plain[(plain != column) & (plain != "")].head(1000)
        if len(changed):
            row = (changed.str[5:7] != changed.str[8:10]).idxmax()  # 01/01 would not show a date's order
            self._examples.setdefault(noun, {})[name] = f"{listing([column[row]])} is {plain[row]}"

    def _dates(self, cells: pd.DataFrame) -> dict[str, pd.Series]:
        unusual = [name for name, column in cells.items() if plain_dates(column) is None]
        proven = {name: proven_orders(cells[name]) for name in unusual}
        self._orders.update(*proven.values())
        in_file = self.reading.dates or (next(iter(self._orders)) if len(self._orders) == 1 else None)
        earlier = self._earlier(cells)
        respelled = {}
        for name, column in cells[unusual].items():
            order = in_file or (earlier[name] if earlier.get(name) in (DAY_FIRST, MONTH_FIRST) else None)
            dates = as_dates(column, order)
            if order := next(iter(proven[name]), order):
                self._spellings[name] = order
            places, distinct = pd.factorize(dates, use_na_sentinel=False)
            texts = pd.Series(np.datetime_as_string(distinct), dtype="str").str.replace("T", " ")
            plain = pd.Series(texts.str.removesuffix(" 00:00:00").array.take(places), column.index)
            respelled[name] = plain.mask(np.isnat(dates), column)
        return respelled

    def _settle_decimal_marks(self, cells: pd.DataFrame) -> None:
        unsettled = (name for name in cells if name not in self._marks)
        marked = [name for name in unsettled if _any_holds(cells[name], _MARKED)]
        evidence = {name: decimal_evidence(cells[name]) for name in marked}
        # Where a format has real numbers, one column's text says nothing about another's.
        in_file = set().union(*(proven for proven, _ in evidence.values() if self.separator))
        earlier = self._earlier(cells)
        for name, (proven, doubtful) in evidence.items():
            mark = next(iter(proven), doubtful and self.reading.decimal)
            if doubtful and not mark:
                mark = self._likely_mark(in_file, cells[name], doubtful, earlier.get(name))
            if mark:
                self._marks[name] = mark
                self._spellings[name] = _spelling(cells[name], mark, doubtful)

    def _numbers(self, cells: pd.DataFrame) -> dict[str, pd.Series]:
        self._settle_decimal_marks(cells)
        respelled = {}
        for name, mark in self._marks.items():
            if name not in cells or (mark == "." and not cells[name].str.contains(",", regex=False).any()):
                continue
            column = cells[name]
            numbers = as_numbers(cells[name], mark)
            if holds_numbers(column, numbers):
                plain = pd.Series(numbers, column.index, "float64[pyarrow]").astype("large_string[pyarrow]")
                # An unreadable cell is marked, lest the other decimal mark make a number of it later.
                plain = plain.astype("str").mask(np.isnan(numbers))
                respelled[name] = plain.fillna(unreadable(column, numbers) + " (?)").fillna("")
        return respelled

    def _likely_mark(self, in_file: set[str], column: pd.Series, cell: str, earlier: str | None) -> str:
        if earlier in (_THOUSANDS, _THREE_DECIMALS):
            return "." if ("." in cell) == (earlier == _THREE_DECIMALS) else ","
        if earlier == "," and "." in cell:
            return ","
        if len(in_file) == 1:
            return next(iter(in_file))
        if self.separator == ";" and "," in cell:
            return ","
        if earlier in (".", ","):
            return earlier
        usual = self.separator == "," or (self.separator != ";" and "." in cell)
        if usual and not ("." in cell and _may_group_thousands(column)):
            return "."
        raise InputError(
            f"In the column {listing([column.name])}, {listing([cell])} could be a whole number or a "
            "decimal. Say which decimal mark the file uses (--decimal)."
        )


def _any_holds(column: pd.Series, pattern: str) -> bool:
    return bool(re.search(pattern, column.iloc[0]) or column.str.contains(pattern).any())


def _spelling(column: pd.Series, mark: str, doubtful: str | None) -> str:
    if _any_holds(column, rf"[{mark}]\d{{3}}"):
        return _THREE_DECIMALS
    return _THOUSANDS if doubtful else mark


def _may_group_thousands(column: pd.Series) -> bool:
    """Three digits follow every point. Beside 155, decimals are not so regular; nor are prices so fine."""
    texts = pd.Series(column.unique(), dtype="str")
    pointed = texts.str.contains(".", regex=False)
    whole = texts[~pointed].str.contains("[1-9]").any()
    return bool((whole and pointed.sum() >= _TELLING_VALUES) or texts.str.contains("€|EUR").any())
