"""From a user's files and queries to stored sources, and back to tables."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from pu_core.data.definition import Attachment, DatasetDefinition, Purpose, Source
from pu_core.datasets.content import ContentStore
from pu_core.errors import InputError
from pu_core.io.databases.addresses import Query, Request
from pu_core.io.databases.reading import table_names
from pu_core.io.sources import (
    Given,
    NamedFrame,
    Uploads,
    as_one_file,
    given_batches,
    is_file_set,
    name_of,
    read_given,
)
from pu_core.io.tables.grid import check_events
from pu_core.io.tables.options import NO_HEADER, ReadOptions, WhichSheet
from pu_core.io.tables.reader import Progress, Table, read_table
from pu_core.io.text_sets import holds_texts
from pu_core.locations import ALL_PATHS, PathAllowlist
from pu_core.preparing.pictures import holds_pictures, is_image_name


@dataclass(frozen=True)
class Sources:
    content: ContentStore
    allowlist: PathAllowlist = ALL_PATHS
    progress: Progress | None = None

    def load(self, given: Given, reading: ReadOptions) -> Source:
        """Read and store. A table's file is kept too, so that its reading options can be changed later."""
        given = as_one_file(given, self.allowlist)
        table = self.peek(given, reading)
        if holds_pictures(table.cells) or (holds_texts(table.cells) and not isinstance(given, Request)):
            return self.store(table)
        source = replace(self.store(table), reading=reading)
        if isinstance(given, Request):
            return replace(source, query=given.query)
        if isinstance(given, NamedFrame):
            return source
        if isinstance(given, Path):
            path = self.allowlist.checked(given)
            return source if path.is_dir() else replace(source, file=self.content.add_file(path.read_bytes()))
        _, content = given[0]
        return replace(source, file=self.content.add_file(content))

    def store(self, table: Table) -> Source:
        return Source(
            table.name,
            self.content.add_table(table.cells),
            notes=table.notes,
            skipped=table.skipped,
            sheets=table.sheets,
            originals=None if table.originals is None else self.content.add_table(table.originals),
            spellings=table.spellings,
            codes=table.codes,
        )

    def load_second(self, given: Given, sheet: str | None = None) -> Source:
        """A file to attach. Whether it has a header shows only beside the table."""
        return self.load(given, ReadOptions(header_row=NO_HEADER, sheet=sheet))

    def load_events(self, given: Given, reading: ReadOptions) -> Source:
        """A related table, which may be far longer than the main one. Its file is not kept."""
        notes: list[str] = []
        given = as_one_file(given, self.allowlist)
        name = name_of(given)

        def within_limits(batches: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
            n_rows = 0
            for cells in batches:
                n_rows += len(cells)
                check_events(name, n_rows)
                if self.progress:
                    self.progress(n_rows)
                yield cells

        digest = self.content.add_batches(
            within_limits(given_batches(given, notes, self.allowlist, **asdict(reading)))
        )
        query = given.query if isinstance(given, Request) else None
        return Source(name, digest, reading=reading, notes=tuple(notes), query=query)

    def load_for(
        self, purpose: Purpose, given: Given, main: ReadOptions, sheet: str | None = None
    ) -> list[Source]:
        """Files to attach: each by itself, unless they are single images, which make one set."""
        parts = [given]
        if isinstance(given, list) and not any(is_image_name(name) for name, _ in given):
            parts = [[upload] for upload in given]
        sheets = [sheet, *[None] * (len(parts) - 1)]
        if purpose == Purpose.EVENTS:
            return [
                self.load_events(part, main.beside(each)) for part, each in zip(parts, sheets, strict=True)
            ]
        return list(map(self.load_second, parts, sheets))

    def refreshed(
        self, main: Source | None, attachments: Iterable[Attachment], request_for: Callable[[Query], Request]
    ) -> dict[Source, Source]:
        """Run every query again, and return the new source for each old one."""
        fresh = {}
        for purpose, old in [(None, main), *((each.purpose, each.source) for each in attachments)]:
            if old and old.query:
                load = self.load_events if purpose == Purpose.EVENTS else self.load
                fresh[old] = load(request_for(old.query), old.reading)
        return fresh

    def reread(self, source: Source, reading: ReadOptions) -> Source:
        if not source.file:  # a query's result; the options then count for its second files
            return replace(source, reading=reading)
        table = self.read(source, **asdict(reading))
        return replace(self.store(table), file=source.file, reading=reading)

    def table(self, source: Source, cells: pd.DataFrame | None = None) -> Table:
        """`cells` are the source's, if the caller has them already."""
        originals = self.content.table(source.originals) if source.originals else None
        return Table(
            source.name,
            self.content.table(source.table) if cells is None else cells,
            notes=source.notes,
            skipped=source.skipped,
            sheets=source.sheets,
            originals=originals,
        )

    def read(self, source: Source, **reading: Any) -> Table:
        """The source under other reading options. Without a file, only a list's header can be restored."""
        if source.file:
            return read_table(self.content.file(source.file), source.name, self.progress, **reading)
        table = self.table(source)
        if source.reading.is_list and not ReadOptions(**reading).is_list:
            return replace(table, cells=table.cells.iloc[1:].reset_index(drop=True))
        return table

    def peek(self, given: Given, reading: ReadOptions) -> Table:
        """Read without storing."""
        return read_given(given, self.allowlist, self.progress, **asdict(reading))

    def sheets_of(self, given: Given) -> tuple[str, ...]:
        if not Path(name_of(given)).suffix.lower().startswith(".xls"):
            return ()
        try:
            return self.peek(given, ReadOptions(header_row=NO_HEADER)).sheets
        except WhichSheet as question:
            return question.sheets
        except InputError:  # it is told when the file is used
            return ()

    def is_one_set(self, files: Uploads) -> bool:
        """Whether each file is a row: an image or a text."""
        return is_file_set(files)

    def tables_of(self, request: Request) -> list[str]:
        return table_names(request, self.allowlist)

    def first_rows(self, request: Request) -> pd.DataFrame:
        with closing(given_batches(request, [], self.allowlist)) as batches:
            return next(batches).head(100)


def with_sources(fresh: dict[Source, Source], definition: DatasetDefinition) -> DatasetDefinition:
    """The definition with the sources that `Sources.refreshed` gave."""
    edited = replace(definition, source=fresh.get(definition.source, definition.source))
    for old in (each for each in definition.attachments if each.source in fresh):
        new = replace(old, source=fresh[old.source], version=edited.source.version)
        edited = edited.without(old).with_attachment(new)
    return edited
