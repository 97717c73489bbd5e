"""From a user's files to stored sources, and back to tables."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from pu_core.data.definition import Source
from pu_core.io.images.pictures import holds_pictures, is_image_name
from pu_core.io.sources import read_path, read_uploads
from pu_core.io.tables.formats import NO_HEADER, ReadOptions
from pu_core.io.tables.reader import Table, read_table
from pu_core.locations import ALL_PATHS, PathAllowlist
from pu_core.workspace.content import ContentStore

Uploads = list[tuple[str, bytes]]  # each file's name and content


@dataclass(frozen=True)
class Sources:
    content: ContentStore
    allowlist: PathAllowlist = ALL_PATHS

    def load(self, given: Path | Uploads, reading: ReadOptions) -> Source:
        """Read and store. A table's file is kept too, so that its reading options can be changed later."""
        if isinstance(given, Path):
            table = read_path(given, self.allowlist, **asdict(reading))
        else:
            table = read_uploads(given, **asdict(reading))
        if holds_pictures(table.cells):
            return self.store(table)
        file = self.allowlist.checked(given).read_bytes() if isinstance(given, Path) else given[0][1]
        return replace(self.store(table), file=self.content.add_file(file), reading=reading)

    def load_second(self, given: Path | Uploads, sheet: str | None = None) -> Source:
        """A file to attach. Whether it has a header shows only beside the table."""
        return self.load(given, ReadOptions(header_row=NO_HEADER, sheet=sheet))

    def load_several(self, given: Path | Uploads, sheet: str | None = None) -> list[Source]:
        """Files to attach: each by itself, unless they are single images, which make one set."""
        if isinstance(given, Path) or any(is_image_name(name) for name, _ in given):
            return [self.load_second(given, sheet)]
        return [self.load_second([upload], None if place else sheet) for place, upload in enumerate(given)]

    def store(self, table: Table) -> Source:
        return Source(
            table.name,
            self.content.add_table(table.cells),
            notes=table.notes,
            skipped=table.skipped,
            sheets=table.sheets,
            originals=None if table.originals is None else self.content.add_table(table.originals),
        )

    def reread(self, source: Source, reading: ReadOptions) -> Source:
        table = self.read(source, **asdict(reading))
        return replace(self.store(table), file=source.file, reading=reading)

    def table(self, source: Source) -> Table:
        originals = self.content.table(source.originals) if source.originals else None
        cells = self.content.table(source.table)
        return Table(source.name, cells, source.notes, source.skipped, source.sheets, originals)

    def read(self, source: Source, **reading: Any) -> Table:
        """The source under other reading options. Images have none."""
        if source.file is None:
            return self.table(source)
        return read_table(self.content.file(source.file), source.name, **reading)
