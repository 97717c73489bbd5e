"""Summarising events with DuckDB, which spills to disk what does not fit in memory."""

import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pu_core.data.columns import CATEGORY, NUMBER, kind_of, unreadable_warning
from pu_core.data.related.events import EventFilter, Events, RelatedTable
from pu_core.data.related.recipe import WINDOWS, Recipe
from pu_core.io.databases.connections import duckdb_connection
from pu_core.preparing.cells import as_keys, as_numbers, unreadable
from pu_core.preparing.ids import is_named_id

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_DAY = 86_400
_SAMPLE_ROWS = 50_000
_MOST_NUMBERS = 20
_MOST_CATEGORIES = 10
_MOST_VALUES = 10
_LEAST_SHARE = 0.01
_DECIMALS = 6  # so that the order in which threads add cannot show


def summarise(
    table: RelatedTable, recipe: Recipe, events: EventFilter, learn: bool
) -> tuple[Recipe, pd.DataFrame, list[str]]:
    """The features of each row, and warnings about cells that held no number.

    To `learn` is to fill in the recipe, from the events before the cut-off.
    """
    import pyarrow

    batches: Iterator[Events] = (batch for batch in map(events.before, table.batches()) if len(batch.cells))
    if learn:
        recipe, batches = _with_columns(recipe, batches)
    cases = events.cases
    with duckdb_connection(memory_limit="1GB", preserve_insertion_order=False) as connection:
        connection.register(
            "cases",
            pyarrow.table({"row": np.arange(len(cases.ids)), "key": cases.keys, "cutoff": cases.cutoffs}),
        )
        unread = _load(connection, recipe, batches)
        events.check(table)
        summary = _Summary(connection, len(cases.ids))
        if learn:
            shares = {name: summary.commonest(recipe.distinct.index(name)) for name in recipe.shares}
            recipe = replace(recipe, shares={name: values for name, values in shares.items() if values})
        features = {recipe.prefix + name: values for name, values in summary.features(recipe)}
    warnings = [
        unreadable_warning(name, NUMBER, cells.total(), cells) for name, cells in unread.items() if cells
    ]
    return recipe, pd.DataFrame(features, copy=False), warnings


def _with_columns(recipe: Recipe, batches: Iterator[Events]) -> tuple[Recipe, Iterator[Events]]:
    """Other dates are left out, since they may lie after the cut-off; so is free text."""
    seen: list[Events] = []
    while sum(len(each.cells) for each in seen) < _SAMPLE_ROWS and (batch := next(batches, None)):
        seen.append(batch)
    if not seen:
        return recipe, batches
    cells = pd.concat(each.cells for each in seen).head(_SAMPLE_ROWS).drop(columns=[recipe.id, recipe.time])
    counts = {name: as_keys(cells[name]).nunique() for name in sorted(cells)}
    kinds = {
        name: CATEGORY if is_named_id(name) else kind_of(cells[name]) for name in counts if counts[name] > 1
    }
    # An ID of the event itself would only count the events again.
    distinct = [name for name in kinds if kinds[name] == CATEGORY and counts[name] < len(cells)]
    distinct = distinct[:_MOST_CATEGORIES]
    repeating = [
        name for name in distinct if as_keys(cells[name]).value_counts(normalize=True).iloc[0] >= 0.05
    ]
    numbers = [name for name in kinds if kinds[name] == NUMBER][:_MOST_NUMBERS]
    recipe = replace(
        recipe, numbers=tuple(numbers), distinct=tuple(distinct), shares=dict.fromkeys(repeating, ())
    )
    return recipe, itertools.chain(seen, batches)


def _load(
    connection: "DuckDBPyConnection", recipe: Recipe, batches: Iterator[Events]
) -> dict[str, Counter[str]]:
    """Returns the cells of each column of numbers that held none.

    The SQL names columns by their numbers, so that no text of the user's is part of it.
    """
    import pyarrow

    numbers = {f"n{place}": name for place, name in enumerate(recipe.numbers)}
    values = {f"v{place}": name for place, name in enumerate(recipe.distinct)}
    types = {"row": "INTEGER", "age": "DOUBLE"} | dict.fromkeys(numbers, "DOUBLE")
    reads = ["cases.row", f"(cutoff - time) / {_DAY}", *numbers]
    for column, name in values.items():
        types[column] = "VARCHAR" if name in recipe.shares else "UBIGINT"
        read = f"{column}::VARCHAR" if name in recipe.shares else f"hash(lower({column}))"
        reads.append(f"CASE WHEN {column} <> '' THEN {read} END")
    connection.execute(f"CREATE TABLE past ({', '.join(map(' '.join, types.items()))})")
    unread: dict[str, Counter[str]] = {name: Counter() for name in recipe.numbers}
    for cells, keys, times in batches:
        typed = {column: as_numbers(cells[name]) for column, name in numbers.items()}
        for column, name in numbers.items():
            unread[name].update(unreadable(cells[name], typed[column]).value_counts().to_dict())
        for column, name in values.items():
            typed[column] = as_keys(cells[name]).array if name in recipe.shares else cells[name].array
        connection.register(
            "batch", pyarrow.Table.from_pandas(pd.DataFrame({"key": keys, "time": times, **typed}))
        )
        early = "batch JOIN cases USING (key) WHERE time < cutoff"
        connection.execute(f"INSERT INTO past SELECT {', '.join(reads)} FROM {early}")
    return unread


@dataclass(frozen=True)
class _Summary:
    """Queries of the table `past`, which has each row's events before its cut-off and their age in days."""

    connection: "DuckDBPyConnection"
    n_rows: int

    def commonest(self, place: int) -> tuple[str, ...]:
        counts = self.connection.execute(
            f"SELECT v{place}, count(*) / (SELECT count(*) FROM past) AS share FROM past "
            f"WHERE v{place} IS NOT NULL GROUP BY 1 HAVING min(row) < max(row) "  # no one row's own value
            f"ORDER BY share DESC, 1 LIMIT {_MOST_VALUES}"
        ).fetchall()
        return tuple(value for value, share in counts if share >= _LEAST_SHARE)

    def features(self, recipe: Recipe) -> Iterator[tuple[str, np.ndarray]]:
        last, first = self._by_row(["min(age)", "max(age)"], absent=np.nan)
        yield "days since the last event", last
        yield "days since the first event", first
        counts = self._by_window("count(*)")
        yield from _named("events", counts)
        for place, name in enumerate(recipe.numbers):
            sums = self._by_window(f"fsum(n{place})")
            filled = self._by_window(f"count(n{place})")
            yield from _named(name, sums)
            yield from _named(f"average {name}", _ratios(sums, filled))
        for place, name in enumerate(recipe.distinct):
            latest = (
                f"(SELECT row, min(age) AS age FROM past WHERE v{place} IS NOT NULL GROUP BY row, v{place})"
            )
            yield from _named(f"different {name} values", self._by_window("count(*)", latest))
            for value in recipe.shares.get(name, ()):
                hits = self._by_window("count(*)", f"(SELECT * FROM past WHERE v{place} = ?)", value)
                yield from _named(f"share of {name} “{value}”", _ratios(hits, counts))

    def _by_window(self, aggregate: str, source: str = "past", *parameters: str) -> list[np.ndarray]:
        aggregates = [f"{aggregate} FILTER (age <= {days})" if days else aggregate for days in WINDOWS]
        return self._by_row(aggregates, source, *parameters)

    def _by_row(
        self, aggregates: list[str], source: str = "past", *parameters: str, absent: float = 0.0
    ) -> list[np.ndarray]:
        selected = ", ".join(f"coalesce({each}, 0) AS a{place}" for place, each in enumerate(aggregates))
        found = self.connection.execute(f"SELECT row, {selected} FROM {source} GROUP BY row", parameters)
        rows, *columns = found.fetchnumpy().values()
        spread = np.full((len(columns), self.n_rows), absent)
        spread[:, rows] = columns
        return list(spread.round(_DECIMALS, out=spread))


def _named(what: str, by_window: list[np.ndarray]) -> Iterator[tuple[str, np.ndarray]]:
    return ((f"{what} {words}", values) for words, values in zip(WINDOWS.values(), by_window, strict=True))


def _ratios(parts: list[np.ndarray], wholes: list[np.ndarray]) -> list[np.ndarray]:
    return [
        (part / np.where(whole, whole, np.nan)).round(_DECIMALS)
        for part, whole in zip(parts, wholes, strict=True)
    ]
