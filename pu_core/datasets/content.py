"""Tables and files, each stored once under the hash of its content."""

import hashlib
import itertools
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import TypeAdapter

from pu_core.errors import InputError
from pu_core.files import put_in_place, write_bytes, write_json, writing
from pu_core.locations import code_stamp

if TYPE_CHECKING:
    import pandas as pd
    from pyarrow.parquet import ParquetFile

    from pu_core.data.dataset import TypedData
    from pu_core.data.spec import DataSpec

T = TypeVar("T")
FOLDERS = ("tables", "files")


@dataclass(frozen=True)
class ContentStore:
    root: Path

    def add_table(self, cells: "pd.DataFrame") -> str:
        """Store a table, and return its hash. Its index is kept if it has gaps."""
        return _add(_parquet(cells), self.table_path)

    def table(self, digest: str) -> "pd.DataFrame":
        import pyarrow
        from pyarrow import parquet

        return parquet.ParquetFile(pyarrow.BufferReader(self.table_bytes(digest))).read().to_pandas()

    def optional_table(self, digest: str | None) -> "pd.DataFrame | None":
        return self.table(digest) if digest else None

    def table_bytes(self, digest: str) -> bytes:
        return _checked(self.table_path(digest), digest)

    def has_table(self, digest: str) -> bool:
        with suppress(OSError):
            return _is_whole(self.table_path(digest), self.table_path(digest).stat().st_mtime_ns)
        return False

    def table_path(self, digest: str) -> Path:
        return self.root / "tables" / f"{digest}.parquet"

    def shape(self, digest: str) -> tuple[int, list[str]] | None:
        """A table's length and columns, without reading it; None if it is missing or damaged."""
        from pyarrow import parquet

        with suppress(OSError, ValueError), parquet.ParquetFile(self.table_path(digest)) as file:
            return file.metadata.num_rows, file.schema_arrow.names
        return None

    def add_batches(self, batches: "Iterable[pd.DataFrame]") -> str:
        """Store a table of text that may be too long to hold, and return its hash."""
        import pyarrow
        from pyarrow import parquet

        tables = (pyarrow.Table.from_pandas(cells, preserve_index=False) for cells in batches)
        first = next(tables)
        with writing(self.root), tempfile.TemporaryDirectory(dir=self.root) as folder:
            path = Path(folder, "table.parquet")
            with parquet.ParquetWriter(path, first.schema) as writer:
                for table in itertools.chain([first], tables):
                    writer.write_table(table)
            digest = _file_digest(path)
            if not _is_stored(self.table_path(digest), digest):
                put_in_place(path, self.table_path(digest))
        return digest

    def batches(self, digest: str) -> "Iterator[pd.DataFrame]":
        """A table as `add_batches` got it."""
        with self._open_long(digest) as file:
            for group in range(file.num_row_groups):
                yield file.read_row_group(group).to_pandas()

    def column(self, digest: str, name: str) -> "pd.Series":
        """One column of a table that may be too long to hold."""
        with self._open_long(digest, read_dictionary=[name]) as file:
            return file.read([name])[name].to_pandas()

    def _open_long(self, digest: str, **options: Any) -> "ParquetFile":
        from pyarrow import parquet

        if not self.table_path(digest).exists() or _file_digest(self.table_path(digest)) != digest:
            raise _damaged()
        return parquet.ParquetFile(self.table_path(digest), **options)

    def add_file(self, content: bytes) -> str:
        return _add(content, self._file_path)

    def file(self, digest: str) -> bytes:
        return _checked(self._file_path(digest), digest)

    def _file_path(self, digest: str) -> Path:
        return self.root / "files" / digest

    def paths(self) -> list[Path]:
        """All that is stored. Each one's `stem` is its hash."""
        return [path for folder in FOLDERS for path in (self.root / folder).iterdir()]

    def dataset(self, spec: "DataSpec", cells: "pd.DataFrame | None" = None) -> "TypedData":
        from pu_core.data.dataset import build_dataset

        cells = self.table(spec.table) if cells is None else cells
        return build_dataset(
            cells,
            spec,
            edges=self.optional_table(spec.edges),
            verdicts=self.verdicts_of(spec),
            audit=self.table(spec.audit) if spec.audit and self.has_table(spec.audit) else None,
        )

    def verdicts_of(self, spec: "DataSpec") -> "pd.DataFrame | None":
        if spec.verdicts and not self.has_table(spec.verdicts):
            raise InputError(
                "This run's copy of the verdicts is missing or damaged. The data set has them, so train "
                "again."
            )
        return self.optional_table(spec.verdicts)

    def cached(self, digest: str, inputs: object, kind: type[T], make: Callable[[], T]) -> T:
        """Something that is slow to find out about a table. It is kept beside that, and goes with it."""
        key = hashlib.sha256(repr((code_stamp(), kind.__name__, inputs)).encode()).hexdigest()[:16]
        path = self.table_path(digest).with_suffix(f".{key}")
        with suppress(OSError, ValueError):
            return TypeAdapter(kind).validate_json(path.read_bytes())
        made: Any = make()
        with suppress(InputError):  # a full disk only costs time
            write_json(path, asdict(made))
        return made


def table_digest(cells: "pd.DataFrame") -> str:
    """The hash under which a table is stored, here or in any other workspace."""
    return hashlib.sha256(_parquet(cells)).hexdigest()


def _parquet(cells: "pd.DataFrame") -> bytes:
    import pandas as pd

    return bytes(cells.to_parquet(index=not cells.index.equals(pd.RangeIndex(len(cells)))))


def _add(content: bytes, path_of: Callable[[str], Path]) -> str:
    digest = hashlib.sha256(content).hexdigest()
    if not _is_stored(path_of(digest), digest):
        write_bytes(path_of(digest), content)
    return digest


def _is_stored(path: Path, digest: str) -> bool:
    """A whole copy is not replaced, since another process may be reading it. It does count as new again."""
    with suppress(OSError):
        if _file_digest(path) == digest:
            os.utime(path)
            return True
    return False


@lru_cache(maxsize=256)
def _is_whole(path: Path, modified: int) -> bool:
    """Pages ask at every click. With `modified`, a changed file is read again."""
    return _file_digest(path) == path.stem


def _checked(path: Path, digest: str) -> bytes:
    content = path.read_bytes() if path.exists() else b""
    if hashlib.sha256(content).hexdigest() != digest:
        raise _damaged()
    return content


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _damaged() -> InputError:
    return InputError("The workspace's copy of this table is missing or damaged. Load the file again.")
