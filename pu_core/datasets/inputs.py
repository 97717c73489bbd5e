"""What a job's options name: DataFrames, files, or tables and queries of a database."""

import difflib
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, fields, replace
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

import numpy as np
import pandas as pd
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError
from tqdm import tqdm

from pu_core.data.related.events import RelatedTable
from pu_core.errors import InputError, listing
from pu_core.io.databases.addresses import Query, Request, is_url, refuse_connection_string
from pu_core.io.databases.connections import file_kind
from pu_core.io.sources import Given, NamedFrame, as_one_file, name_of, read_given, streamed, uploads_of
from pu_core.io.tables.options import NO_HEADER, ReadOptions
from pu_core.io.tables.parquet import partitions
from pu_core.io.tables.reader import Progress, Table
from pu_core.locations import ALL_PATHS, PathAllowlist

_SEPARATORS = {"tab": "\t", "space": " "}
T = TypeVar("T")


def _several(value: Any) -> list[Any]:
    if isinstance(value, Mapping):
        return [f"{key}={each}" for key, each in value.items()]
    return [] if value is None else list(value) if isinstance(value, list | tuple | set) else [value]


def _files(value: Any) -> list[Any]:
    """Of uploads, each is a file by itself. Numbers are the IDs of one list, and an empty list is none."""
    if isinstance(value, list | tuple | set) and value and all(isinstance(each, Real) for each in value):
        return [list(value)]
    if isinstance(value, pd.Series | pd.Index | np.ndarray) and not len(value):
        return []
    return [[each] if isinstance(each, tuple) else each for each in _several(value)]


Text = Annotated[str | None, BeforeValidator(lambda value: None if value is None else str(value))]
Texts = Annotated[tuple[str, ...], BeforeValidator(lambda value: list(map(str, _several(value))))]
Files = Annotated[tuple[Any, ...], BeforeValidator(_files)]


class Inputs(BaseModel):
    """The options of every job that reads data. Each is the keyword for a command's flag."""

    model_config = ConfigDict(frozen=True, extra="forbid", arbitrary_types_allowed=True, defer_build=True)

    data: Any
    table: Text = None
    query: Text = None
    no_header: bool = False
    missing: Texts = ()
    decimal: Literal[".", ","] | None = None
    encoding: Text = None
    dates: Literal["day-first", "month-first"] | None = None
    separator: Text = None
    header_row: int | None = None
    sheet: Text = None
    second_sheet: Text = None
    edges: Any = None
    events: Files = ()
    cutoff: Text = None
    exclude: Files = ()
    listed: Texts = ()
    match: Texts = ()
    allowlist: PathAllowlist = ALL_PATHS

    @classmethod
    def of(cls, data: Any, **options: Any) -> Self:
        try:
            return cls(data=data, **options)
        except ValidationError as error:
            fault = error.errors()[0]
            name = str(fault["loc"][0])
            if fault["type"] != "extra_forbidden":
                raise InputError(f"The option {name} cannot be used. {fault['msg']}.") from None
            likely = difflib.get_close_matches(name, cls.model_fields, 2)
            hint = f"Did you mean {' or '.join(likely)}?" if likely else "docs/reference.md lists them."
            raise InputError(f"There is no option {listing([name])} here. {hint}") from None

    def refuse(self, *names: str) -> None:
        """Options that a job would otherwise pass over."""
        if given := sorted(self.model_fields_set.intersection(names)):
            raise InputError(f"There is no option {listing(given)} here. docs/reference.md lists them.")

    @property
    def main(self) -> Given:
        return self.with_password(self._main)

    def second(self, value: Any, name: str) -> Given:
        """A file; DATABASE#NAME; beside a database, a table or a query; or a DataFrame called `name`."""
        return self.with_password(self._second(value, name))

    @property
    def paths(self) -> list[Path]:
        """Every file that is read."""
        paths = [each for each in self._everything if isinstance(each, Path)]
        paths += self._parts
        paths += [Path(query.database) for query in self.queries]
        return [*paths, *(file for path in paths for file in partitions(path))]

    @property
    def queries(self) -> list[Query]:
        """Everything that is read from a database."""
        return [each.query for each in self._everything if isinstance(each, Request)]

    @property
    def second_files(self) -> list[Any]:
        return [self.edges, *self.exclude, *self.events]

    @property
    def databases(self) -> list[Query]:
        """Those for which a password may be meant."""
        return self.queries

    def with_password(self, given: T) -> T:
        if not isinstance(given, Request):
            return given
        return given.with_variable(self._database.query if self._database else None, self.databases)

    @property
    def _database(self) -> Request | None:
        return self._main if self.data is not None and isinstance(self._main, Request) else None

    @property
    def _parts(self) -> list[Path]:
        """The files, if several make the table."""
        data = self.data if isinstance(self.data, list | tuple) else []
        is_paths = all(isinstance(each, str | os.PathLike) for each in data)
        return list(map(Path, data)) if is_paths and len(data) > 1 else []

    @cached_property
    def _main(self) -> Given:
        if self._parts:
            if any(is_database(os.fspath(each)) for each in self.data):
                raise InputError("Several files can make one table, but a database cannot be among them.")
            return as_one_file(uploads_of(self._parts, self.allowlist))
        data = self.data[0] if isinstance(self.data, list) and len(self.data) == 1 else None
        data = data if isinstance(data, str | os.PathLike) else self.data
        if not isinstance(data, str | os.PathLike):
            return _given(data, "DataFrame")
        text = os.fspath(data)
        if self.table and self.query:
            raise InputError("--table and --query both say what to read. Give one of them.")
        refuse_connection_string(text)
        is_query = self.table or self.query or is_database(text)
        return Request.of(text, self.table, self.query) if is_query else Path(text)

    def _second(self, value: Any, name: str) -> Given:
        if not isinstance(value, str):
            return _given(value, name)
        address, _, wanted = value.rpartition("#")
        if is_database(address) and not (is_url(address) and "@" in wanted and " " not in wanted):
            return Request.of(address).asking(wanted)
        if is_database(value):
            return Request.of(value)
        is_file = os.path.exists(os.path.expanduser(value))  # noqa: PTH110, PTH111 (Path's fail on long SQL)
        beside = self._database.asking(value) if self._database and not is_file else None
        if not (beside and beside.query.sql):
            refuse_connection_string(value)
        return beside or Path(value)

    @cached_property
    def _everything(self) -> list[Given]:
        return [self._main, *(self._second(each, "") for each in self.second_files if each is not None)]

    @property
    def reading(self) -> ReadOptions:
        if self.header_row is not None and self.header_row < 1:
            raise InputError(f"There is no row {self.header_row}. Count the header's row from 1.")
        if self.header_row and self.no_header:
            raise InputError("--header-row and --no-header contradict each other. Give one of them.")
        given: dict[str, Any] = {
            each.name: getattr(self, each.name, each.default) for each in fields(ReadOptions)
        }
        return replace(ReadOptions(**given), separator=_SEPARATORS.get(self.separator or "", self.separator))

    def read(self, reading: ReadOptions) -> Table:
        if isinstance(self.data, Table):
            return self.data
        with reading_progress() as progress:
            return read_given(self.main, self.allowlist, progress, **asdict(reading))

    def read_list(self, value: Any, name: str, sheet: str | None = None) -> Table:
        return read_given(self.second(value, name), self.allowlist, header_row=NO_HEADER, sheet=sheet)

    def read_edges(self) -> pd.DataFrame | None:
        return None if self.edges is None else self.read_list(self.edges, "edges", self.second_sheet).cells

    @property
    def event_tables(self) -> list[Given]:
        return [self.second(each, f"events {place or ''}".strip()) for place, each in enumerate(self.events)]

    def read_events(self, reading: ReadOptions) -> list[RelatedTable]:
        options = asdict(reading.beside(self.second_sheet))
        return [
            RelatedTable(name_of(each), streamed(each, [], allowlist=self.allowlist, **options))
            for each in self.event_tables
        ]


def _given(value: Any, name: str) -> Given:
    """Rows as Python holds them, or what is a `Given` already."""
    if isinstance(value, os.PathLike):
        return Path(value)
    if isinstance(value, Request | NamedFrame):
        return value
    if isinstance(value, list) and value and isinstance(value[0], tuple) and isinstance(value[0][-1], bytes):
        return value
    if isinstance(value, Table):
        return NamedFrame(value.name, value.cells)
    if isinstance(value, Mapping):
        value = [value]
    if isinstance(value, set | pd.Index):
        value = list(value)
    if not isinstance(value, pd.DataFrame | pd.Series | np.ndarray | list | tuple) or not len(value):
        raise InputError("There are no rows. Give a DataFrame, a list of dicts, or the path of a file.")
    return NamedFrame(
        name, pd.DataFrame(value.reset_index(drop=True) if isinstance(value, pd.Series) else value)
    )


def is_database(text: str) -> bool:
    return is_url(text) or file_kind(Path(os.path.expanduser(text))) is not None  # noqa: PTH111


@contextmanager
def reading_progress() -> Iterator[Progress]:
    """It shows only if reading takes a while."""
    with tqdm(desc="Reading", unit=" rows", unit_scale=True, leave=False, delay=2, mininterval=1) as bar:

        def show(n_rows: int) -> None:
            bar.update(n_rows - bar.n)

        yield show
