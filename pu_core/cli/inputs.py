"""What a command's arguments name: files, or tables and queries of a database."""

import argparse
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
from tqdm import tqdm

from pu_core.data.related.events import RelatedTable
from pu_core.errors import InputError
from pu_core.io.databases.addresses import Query, Request, is_url, refuse_connection_string
from pu_core.io.databases.connections import file_kind
from pu_core.io.sources import name_of, read_given, streamed
from pu_core.io.tables.options import NO_HEADER, ReadOptions
from pu_core.io.tables.parquet import partitions
from pu_core.io.tables.reader import Progress, Table

_SECOND_FILES = ("positives", "negatives", "loyal_file", "edges")
_SEPARATORS = {"tab": "\t", "space": " "}

T = TypeVar("T")


@dataclass(frozen=True)
class Inputs:
    arguments: argparse.Namespace

    @property
    def data(self) -> Path | Request:
        return self._with_password(self._data)

    def second(self, text: str) -> Path | Request:
        """A file; or DATABASE#NAME; or, beside a database, the name of a table or a query."""
        return self._with_password(self._second(text))

    @property
    def out_table(self) -> Request | None:
        """The table that takes the scores, if a database is named for it."""
        return self._with_password(self._out_table)

    @property
    def paths(self) -> list[Path]:
        """Every file that is read."""
        paths = [each if isinstance(each, Path) else Path(each.query.database) for each in self._given]
        return [*paths, *(file for path in paths for file in partitions(path))]

    @property
    def queries(self) -> list[Query]:
        """Everything that is read from a database."""
        return [each.query for each in self._given if isinstance(each, Request)]

    @cached_property
    def _data(self) -> Path | Request:
        text = self.arguments.data
        table = self.arguments.table
        sql = self.arguments.query
        if table and sql:
            raise InputError("--table and --query both say what to read. Give one of them.")
        refuse_connection_string(text)
        return Request.of(text, table, sql) if table or sql or is_database(text) else Path(text)

    def _second(self, text: str) -> Path | Request:
        address, _, wanted = text.rpartition("#")
        if is_database(address) and not (is_url(address) and "@" in wanted and " " not in wanted):
            return Request.of(address).asking(wanted)
        if is_database(text):
            return Request.of(text)
        is_file = os.path.exists(os.path.expanduser(text))  # noqa: PTH110, PTH111 (Path's fail on long SQL)
        beside = self._data.asking(text) if isinstance(self._data, Request) and not is_file else None
        if not (beside and beside.query.sql):
            refuse_connection_string(text)
        return beside or Path(text)

    @cached_property
    def _given(self) -> list[Path | Request]:
        options = vars(self.arguments)
        seconds = [*map(options.get, _SECOND_FILES), *options.get("exclude", []), *self.arguments.events]
        return [self._data, *map(self._second, filter(None, seconds))]

    @cached_property
    def _out_table(self) -> Request | None:
        if not (name := getattr(self.arguments, "out_table", None)):
            return None
        if self.arguments.out:
            return Request.of(self.arguments.out, name)
        data = self._data
        return replace(data, query=Query(data.query.database, name)) if isinstance(data, Request) else None

    def _with_password(self, given: T) -> T:
        if not isinstance(given, Request):
            return given
        data = self._data.query if isinstance(self._data, Request) else None
        written = [self._out_table.query] if self._out_table else []
        return given.with_variable(data, [*self.queries, *written])

    @property
    def reading(self) -> ReadOptions:
        arguments = self.arguments
        if arguments.header_row is not None and arguments.header_row < 1:
            raise InputError(f"There is no row {arguments.header_row}. Count the header's row from 1.")
        if arguments.header_row and arguments.no_header:
            raise InputError("--header-row and --no-header contradict each other. Give one of them.")
        given: dict[str, Any] = {
            each.name: getattr(arguments, each.name, each.default) for each in fields(ReadOptions)
        }
        given["separator"] = _SEPARATORS.get(arguments.separator, arguments.separator)
        given["missing"] = tuple(arguments.missing)
        return ReadOptions(**given)

    def table(self, reading: ReadOptions) -> Table:
        with reading_progress() as progress:
            return read_given(self.data, progress=progress, **asdict(reading))

    def listed(self, text: str, sheet: str | None = None) -> Table:
        return read_given(self.second(text), header_row=NO_HEADER, sheet=sheet)

    def edges(self) -> pd.DataFrame | None:
        edges = self.arguments.edges
        return None if edges is None else self.listed(edges, self.arguments.second_sheet).cells

    def events(self, reading: ReadOptions) -> list[RelatedTable]:
        options = asdict(reading.beside(self.arguments.second_sheet))
        given = map(self.second, self.arguments.events)
        return [RelatedTable(name_of(each), streamed(each, [], **options)) for each in given]


def is_database(text: str) -> bool:
    return is_url(text) or file_kind(Path(os.path.expanduser(text))) is not None  # noqa: PTH111


@contextmanager
def reading_progress() -> Iterator[Progress]:
    """It shows only if reading takes a while."""
    with tqdm(desc="Reading", unit=" rows", unit_scale=True, leave=False, delay=2, mininterval=1) as bar:

        def show(n_rows: int) -> None:
            bar.update(n_rows - bar.n)

        yield show
