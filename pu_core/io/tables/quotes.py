"""A quotation mark at the start of a cell opens a quote, unless that would swallow whole rows."""

import csv
import io
import itertools
import re
from collections import deque
from collections.abc import Iterator
from typing import IO

_BLOCK_CHARACTERS = 1 << 20
_ROWS_AHEAD = 20
_TELLING_WIDTH = 4  # lines of prose seldom all have this many cells


class WithoutStrayQuotes(io.TextIOBase):
    """Delimited text, in which a cell that begins with a stray quotation mark is quoted as it should be."""

    def __init__(self, text: IO[str], separator: str) -> None:
        self._text, self._separator = text, separator
        self._ahead: deque[str] = deque()
        self._is_open = False
        self.last_line = ""
        mark = re.escape(separator)
        cell = rf' *+(?:"(?:[^"]++|"")*+"[^{mark}]*+|(?!")[^{mark}]*+)'
        self._opening = re.compile(rf'((?:{cell}{mark})*+) *"((?:[^"]++|"")*+)\Z')

    def read(self, size: int | None = -1) -> str:
        """Whole lines of about that size. pandas copies any surplus again at each call."""
        lines = [*self._ahead, *self._text.readlines(size if size and size > 0 else _BLOCK_CHARACTERS)]
        self._ahead = deque(lines)
        self.last_line = lines[-1] if lines else self.last_line
        if self._is_open or '"' in (block := "".join(lines)):
            return "".join(self._mended(len(lines)))
        self._ahead.clear()
        return block

    def _mended(self, count: int) -> Iterator[str]:
        for _ in range(count):
            line = self._ahead.popleft()
            if '"' in line:
                # A line inside a quote reads as if it began one.
                found = self._opening.match('"' * self._is_open + line)
                if found and not self._is_open and (mended := self._if_stray(*found.groups())):
                    line, found = mended, None
                self._is_open = bool(found)
            yield line

    def _if_stray(self, before: str, rest: str) -> str | None:
        """The line as a row of its own, if the lines that its quote would swallow are rows like it."""
        cell, mark, after = rest.rstrip("\n").partition(self._separator)
        mended = before + '"' + f'"{cell}'.replace('"', '""') + '"' + mark + after + "\n"
        self._ahead.extend(
            itertools.islice(iter(self._text.readline, ""), max(0, _ROWS_AHEAD - len(self._ahead)))
        )
        own, swallowed = self._cells(mended), []
        for line in filter(str.strip, itertools.islice(self._ahead, _ROWS_AHEAD)):
            swallowed.append(line)
            if '"' in line:
                break
        return (
            mended if swallowed and all(self._is_like(own, self._cells(each)) for each in swallowed) else None
        )

    def _cells(self, line: str) -> list[str]:
        try:
            return next(csv.reader([line], delimiter=self._separator))
        except csv.Error:
            return []

    def _is_like(self, row: list[str], other: list[str]) -> bool:
        if len(row) != len(other) or len(row) < 2:
            return False
        if self._separator == "\t":
            return True
        shapes = [re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "a", each[0])) for each in (row, other)]
        is_numbered_alike = shapes[0] == shapes[1] and "9" in shapes[0]
        is_prose = any(cell.startswith(" ") for cell in other)
        return is_numbered_alike or (len(row) >= _TELLING_WIDTH and not is_prose)
