"""Writing numbers and dates plainly, while the other columns are at hand to say how the file spells them."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pu_core.errors import InputError, listing
from pu_core.io.tables.cells import as_numbers, decimal_evidence, holds_numbers, unreadable
from pu_core.io.tables.dates import as_dates, holds_dates, proven_orders
from pu_core.io.tables.formats import ReadOptions
from pu_core.io.tables.ids import is_named_id
from pu_core.io.tables.names import match_columns

_TELLING_VALUES = 5


@dataclass
class Normaliser:
    """What one batch of a file settles holds for the later ones."""

    separator: str
    reading: ReadOptions
    _marks: dict[str, str] = field(default_factory=dict)
    _orders: set[str] = field(default_factory=set)
    _examples: dict[str, dict[str, str]] = field(default_factory=dict)

    def normalise(self, cells: pd.DataFrame) -> pd.DataFrame:
        given = match_columns([self.reading.id] if self.reading.id else [], cells).values()
        others = cells.drop(columns=[name for name in cells if name in given or is_named_id(name)])
        dated = [name for name in others if holds_dates(others[name])]
        changed = {"dates": self._dates(others[dated]), "numbers": self._numbers(others.drop(columns=dated))}
        cells = cells.copy(deep=False)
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

    def _keep_example(self, noun: str, name: str, column: pd.Series, plain: pd.Series) -> None:
        changed = plain[(plain != column) & (plain != "")].head(1000)
        if len(changed):
            row = (changed.str[5:7] != changed.str[8:10]).idxmax()  # 01/01 would not show a date's order
            self._examples.setdefault(noun, {})[name] = f"{listing([column[row]])} is {plain[row]}"

    def _dates(self, cells: pd.DataFrame) -> dict[str, pd.Series]:
        self._orders.update(*(proven_orders(column) for _, column in cells.items()))
        order = self.reading.dates or (next(iter(self._orders)) if len(self._orders) == 1 else None)
        respelled = {}
        for name, column in cells.items():
            dates = as_dates(column, order)
            places, distinct = pd.factorize(dates, use_na_sentinel=False)
            texts = pd.Series(np.datetime_as_string(distinct), dtype="str").str.replace("T", " ")
            plain = pd.Series(texts.str.removesuffix(" 00:00:00").array.take(places), column.index)
            respelled[name] = plain.mask(np.isnat(dates), column)
        return respelled

    def _numbers(self, cells: pd.DataFrame) -> dict[str, pd.Series]:
        marked = [
            n
            for n in cells
            if n not in self._marks and pd.Series(cells[n].unique()).str.contains(r"\d[.,]|[.,]\d").any()
        ]
        evidence = {name: decimal_evidence(cells[name]) for name in marked}
        # Where a format has real numbers, one column's text says nothing about another's.
        in_file = set().union(*(proven for proven, _ in evidence.values() if self.separator))
        for name, (proven, doubtful) in evidence.items():
            if mark := next(iter(proven), doubtful and self.reading.decimal):
                self._marks[name] = mark
            elif doubtful:
                self._marks[name] = self._likely_mark(in_file, cells[name], doubtful)
        respelled = {}
        for name, mark in self._marks.items():
            if name not in cells or (mark == "." and not cells[name].str.contains(",", regex=False).any()):
                continue
            column, numbers = cells[name], as_numbers(cells[name], mark)
            if holds_numbers(column, numbers):
                plain = pd.Series(numbers, column.index, "float64[pyarrow]").astype("large_string[pyarrow]")
                # An unreadable cell is marked, lest the other decimal mark make a number of it later.
                plain = plain.astype("str").mask(np.isnan(numbers))
                respelled[name] = plain.fillna(unreadable(column, numbers) + " (?)").fillna("")
        return respelled

    def _likely_mark(self, in_file: set[str], column: pd.Series, cell: str) -> str:
        if len(in_file) == 1:
            return next(iter(in_file))
        if self.separator == ";" and "," in cell:
            return ","
        usual = self.separator == "," or (self.separator != ";" and "." in cell)
        if usual and not ("." in cell and _may_group_thousands(column)):
            return "."
        raise InputError(
            f"In the column {listing([column.name])}, {listing([cell])} could be a whole number or a "
            "decimal. Say which decimal mark the file uses (--decimal)."
        )


def _may_group_thousands(column: pd.Series) -> bool:
    """Three digits follow every point. Beside 155, decimals are not so regular; nor are prices so fine."""
    texts = pd.Series(column.unique(), dtype="str")
    pointed = texts.str.contains(".", regex=False)
    whole = texts[~pointed].str.contains("[1-9]").any()
    return bool((whole and pointed.sum() >= _TELLING_VALUES) or texts.str.contains("€|EUR").any())
