"""Writing numbers and dates plainly, while the other columns are at hand to say how the file spells them."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pu_core.errors import InputError, OpenQuestion, listing
from pu_core.io.columnwise import each_column
from pu_core.io.tables.options import AS_WRITTEN, ReadOptions, Spellings
from pu_core.preparing.cells import (
    THOUSANDS,
    THREE_DECIMALS,
    as_numbers,
    decimal_evidence,
    holds_numbers,
    unreadable,
)
from pu_core.preparing.dates import (
    DAY_FIRST,
    MONTH_FIRST,
    clock_times,
    holds_dates,
    is_zoned,
    plain_dates,
    proven_orders,
    spelled_plainly,
)
from pu_core.preparing.ids import is_disguised_id, is_named_id
from pu_core.preparing.names import match_columns
from pu_core.preparing.non_data import without_codes

_TELLING_VALUES = 5
_TOP_CELLS = 5000
_MARKED = r"\d[.,]|[.,]\d"
_NO_ORDER = "dates"  # of those whose order of day and month was never in doubt


@dataclass
class Normaliser:
    """What one batch of a file settles holds for the later ones."""

    separator: str
    reading: ReadOptions
    _marks: dict[str, str] = field(default_factory=dict)  # each column's decimal mark
    _orders: set[str] = field(default_factory=set)  # of day and month, that some column proved
    _spellings: dict[str, str] = field(default_factory=dict)
    _settled: set[str] = field(default_factory=set)  # the columns of which it is known whether they stay text
    _examples: dict[str, dict[str, str]] = field(default_factory=dict)  # by noun, and then by column

    def normalise(
        self, cells: pd.DataFrame, typed_numbers: Collection[str] = (), typed_texts: Collection[str] = ()
    ) -> pd.DataFrame:
        """The file declares the columns in `typed_numbers` as numbers, and `typed_texts` as text."""
        cells = without_codes(cells, self.reading.missing, self.reading.id).copy(deep=False)
        if self.reading.verbatim:
            return cells
        others = cells.drop(columns=list(typed_numbers), errors="ignore")
        others = others.drop(columns=self._as_written(others, cells.columns[0], typed_texts))
        dated = [name for name in others if holds_dates(others[name])]
        changed = {"dates": self._dates(others[dated]), "numbers": self._numbers(others.drop(columns=dated))}
        for noun, columns in changed.items():
            for name, plain in columns.items():
                if name not in self._examples.get(noun, {}):
                    self._keep_example(noun, name, cells[name], plain)
                cells[name] = plain
        return cells

    def _as_written(self, cells: pd.DataFrame, first: str, typed_texts: Collection[str]) -> list[str]:
        """The columns that name rows, or that are text although they look like numbers or dates."""
        given = match_columns([self.reading.id] if self.reading.id else [], cells).values()
        earlier = self._earlier(cells)
        for name, column in cells.items():
            if name in self._settled:
                continue
            self._settled.add(name)
            if name in earlier:
                is_text = earlier[name] == AS_WRITTEN
            elif name in typed_texts:
                is_text = self._is_disguised_text(column)
            else:
                is_text = is_disguised_id(column, name == first)
            if is_text:
                self._spellings[name] = AS_WRITTEN
        kept = {*given, *(name for name, spelling in self._spellings.items() if spelling == AS_WRITTEN)}
        return [name for name in cells if name in kept or is_named_id(name)]

    def _is_disguised_text(self, column: pd.Series) -> bool:
        """A user who says how dates or decimals are written wants them read."""
        if holds_dates(column):
            return not self.reading.dates
        top = column[column != ""].head(_TOP_CELLS)
        if not (top.str.contains(r"\d").any() and holds_numbers(top, as_numbers(top))):
            return False
        return not (self.reading.decimal and _is_marked(top))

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
        proven = {name: set() if is_zoned(cells[name]) else proven_orders(cells[name]) for name in unusual}
        self._orders.update(*proven.values())
        in_file = self.reading.dates or (next(iter(self._orders)) if len(self._orders) == 1 else None)
        earlier = self._earlier(cells)
        respelled = {}
        for name, column in cells[unusual].items():
            order = in_file or (earlier[name] if earlier.get(name) in (DAY_FIRST, MONTH_FIRST) else None)
            clocks, offsets = clock_times(column, order)
            self._spellings[name] = next(iter(proven[name]), order) or self._spellings.get(name, _NO_ORDER)
            respelled[name] = (
                spelled_plainly(clocks, offsets).set_axis(column.index).mask(np.isnat(clocks), column)
            )
        return respelled

    def _detect_decimal_marks(self, cells: pd.DataFrame) -> None:
        unsettled = cells.drop(columns=list(self._marks), errors="ignore")
        found = each_column(lambda each: decimal_evidence(each) if _is_marked(each) else None, unsettled)
        evidence = {name: each for name, each in found.items() if each}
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
        self._detect_decimal_marks(cells)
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
        if earlier in (THOUSANDS, THREE_DECIMALS):
            return "." if ("." in cell) == (earlier == THREE_DECIMALS) else ","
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
        raise OpenQuestion(
            f"In the column {listing([column.name])}, {listing([cell])} could be a whole number or a "
            "decimal. Say which decimal mark the file uses (--decimal).",
            "decimal",
            {"A point, as in 1,234.5": ".", "A comma, as in 1.234,5": ","},
        )


def read_frame(frame: pd.DataFrame, reading: ReadOptions) -> tuple[pd.DataFrame, Spellings]:
    """A DataFrame with its columns of text read as those of a CSV file are, and how they were spelled."""
    texts = [name for name, column in frame.items() if pd.api.types.infer_dtype(column) == "string"]
    if not texts or frame.empty:
        return without_codes(frame, reading.missing, reading.id), ()
    cells = frame.assign(**{name: frame[name].astype("str").fillna("").str.strip() for name in texts})
    normaliser = Normaliser(",", reading)
    try:
        return normaliser.normalise(cells, frame.columns.drop(texts)), normaliser.spellings()
    except OpenQuestion as question:
        raise InputError(
            f"{str(question).partition('. Say which')[0]}. Convert that column with pandas first."
        ) from None


def _is_marked(column: pd.Series) -> bool:
    """Whether a digit stands beside a point or a comma. A column of digits alone is ruled out quickly."""
    if re.search(_MARKED, column.iloc[0]):
        return True
    return not column.str.isdigit().all() and _any_holds(column, _MARKED)


def _any_holds(column: pd.Series, pattern: str) -> bool:
    return bool(re.search(pattern, column.iloc[0]) or column.str.contains(pattern).any())


def _spelling(column: pd.Series, mark: str, doubtful: str | None) -> str:
    if _any_holds(column, rf"[{mark}]\d{{3}}"):
        return THREE_DECIMALS
    return THOUSANDS if doubtful else mark


def _may_group_thousands(column: pd.Series) -> bool:
    """Three digits follow every point. Beside 155, decimals are not so regular; nor are prices so fine."""
    texts = pd.Series(column.unique(), dtype="str")
    pointed = texts.str.contains(".", regex=False)
    whole = texts[~pointed].str.contains("[1-9]").any()
    return bool((whole and pointed.sum() >= _TELLING_VALUES) or texts.str.contains("€|EUR").any())
