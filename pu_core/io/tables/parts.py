"""Several files that are the parts of one table. They travel, and are stored, as one ZIP."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePath
from typing import IO

import pandas as pd

from pu_core.errors import InputError, listing, told_apart
from pu_core.io.file_sets import Files, open_archive, zip_files
from pu_core.io.tables import grid
from pu_core.io.tables.formats import TABLE_SUFFIXES, start_of
from pu_core.io.tables.references import RIS_RECORD, is_references
from pu_core.preparing.names import match_columns
from pu_core.preparing.pictures import is_image_name

SOURCE_FILE = "source file"
_MOST_PARTS = 1000
_MOST_README_FILES = 3
_TEXTS = (".txt", ".md")


def table_files(files: Files) -> Files:
    """Those of a folder or a ZIP that make a table; none if it is a set of images or of texts."""
    if any(map(is_image_name, files)):
        return {}
    tables = [path for path in files if PurePath(path.lower().removesuffix(".gz")).suffix in TABLE_SUFFIXES]
    texts = [path for path in files if path.lower().endswith(_TEXTS)]
    if 0 < len(texts) <= _MOST_PARTS:  # PubMed names its exports .txt, and so does Excel
        starts = {path: _start(files, path) for path in [*tables[:1], *texts]}
        headers = {
            path: set(re.findall(rb"\w+", start.lower().partition(b"\n")[0]))
            for path, start in starts.items()
        }
        first = headers[tables[0]] if tables else None
        tables += [path for path in texts if is_references(starts[path]) or headers[path] == first]
    texts = [path for path in texts if path not in tables]
    if len(files) == 1:  # a lone .txt file is a table, and another format is refused by its name
        return files
    is_table = len(texts) <= _MOST_README_FILES
    return {path: files[path] for path in files if is_table and path in tables}


def _start(files: Files, path: str) -> bytes:
    with suppress(InputError, OSError), files[path]() as file:
        return start_of(file)
    return b""


def bundled(files: Files, name: str) -> bytes:
    """The same files give the same bytes, so that loading them again finds their data set."""
    _check_count(files, name)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path in sorted(files):
            with files[path]() as file:
                archive.writestr(zipfile.ZipInfo(path), file.read(grid.MAX_BYTES + 1))
            grid.check_size(name, buffer.tell())
    return buffer.getvalue()


def bundle_name(names: list[str]) -> str:
    first, *others = sorted(names)
    return f"{first} and {others[0] if len(others) == 1 else f'{len(others)} more'}"


def _check_count(files: Files, name: str) -> None:
    if len(files) > _MOST_PARTS:
        raise InputError(f"{name} is over the limit of {_MOST_PARTS:,} files for one table. Join some first.")


def parts_of(file: IO[bytes], name: str) -> Iterator[tuple[str, IO[bytes], bool]]:
    """Each part's name and content, and whether there are several. Any file but a ZIP is its own part."""
    members: list[str] = []
    if file.read(4) == b"PK\x03\x04" and zipfile.is_zipfile(file):
        members = open_archive(file, name, grid.MAX_BYTES * 32).namelist()
    file.seek(0)
    if not members or {"[Content_Types].xml", "mimetype"} & {*members} or name.lower().endswith(".xlsx"):
        yield name, file, False
        return
    with zip_files(file, name, grid.MAX_BYTES) as files:
        if not (tables := table_files(files)):
            raise InputError(f"{name} holds no table, only {listing(files, 3)}. Give a CSV or Excel file.")
        _check_count(tables, name)
        for path, short in zip(tables, told_apart(PurePath(path).name for path in tables), strict=True):
            try:
                part = tables[path]()
            except InputError as error:
                raise InputError(f"In {name}, {path} is {error}. Unpack it, and give that file.") from error
            yield short, part, len(tables) > 1


def like_first(cells: pd.DataFrame, name: str, columns: pd.Index, first: str) -> pd.DataFrame:
    """A part under the first one's headings. Records have whichever fields their database gave."""
    if RIS_RECORD in cells and RIS_RECORD in columns:
        return cells
    found = match_columns(columns, cells)
    for owner, lacker, lacking in (
        (first, name, columns.difference(list(found), sort=False)),
        (name, first, cells.columns.difference(list(found.values()), sort=False)),
    ):
        if len(lacking):
            raise InputError(
                f"{lacker} lacks {listing(lacking)}, which {owner} has, so they are no parts of one table. "
                "Give the table alone, and the other as a second file."
            )
    return cells[list(found.values())].set_axis(columns, axis=1)
