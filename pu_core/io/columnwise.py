"""Work on each column of a table."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import pandas as pd

from pu_core.devices import threads

T = TypeVar("T")

_LONG_COLUMN = 50_000  # rows, from which Arrow and NumPy do most of the work, and so threads gain
_MOST_THREADS = 4  # each holds its own copies of a column


def each_column(work: Callable[[pd.Series], T], table: pd.DataFrame) -> dict[str, T]:
    """The results by the columns' names. Long columns are worked on side by side."""
    columns = dict(table.items())
    if len(table) < _LONG_COLUMN:
        return {name: work(column) for name, column in columns.items()}
    with ThreadPoolExecutor(min(threads(), _MOST_THREADS)) as pool:
        return dict(zip(columns, pool.map(work, columns.values()), strict=True))
