"""The files that commands write: checked before the work, and never at the cost of another file."""

import os
import zipfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pu_core.data.attachments.matching import UNMATCHED_COLUMNS
from pu_core.errors import InputError
from pu_core.export.score_file import check_format
from pu_core.files import open_elsewhere
from pu_core.io.tables.reader import column_names
from pu_core.io.tables.references import OUR_NOTE
from pu_core.preparing.score_columns import is_score_file

_START_BYTES = 4096


@dataclass(frozen=True)
class FileKind:
    name: str
    recognises: Callable[[Path], bool]
    is_table: bool = False


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_START_BYTES)


def _is_model(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return "weights.safetensors" in archive.namelist()


MODEL = FileKind("model", _is_model)
SCORES = FileKind("file of scores", lambda path: is_score_file(column_names(path)), is_table=True)
UNMATCHED = FileKind(
    "file of unmatched IDs", lambda path: column_names(path) == UNMATCHED_COLUMNS, is_table=True
)
RECORDS = FileKind("RIS file of PU Studio's", lambda path: f"N1  - {OUR_NOTE}".encode() in _start_of(path))
SETTINGS = FileKind("file of settings", lambda path: b'"pu_studio":' in _start_of(path))
REPORT = FileKind(
    "report", lambda path: _start_of(path).startswith(b'<!doctype html><html lang="en"><head><meta')
)


def is_ris(path: Path | None) -> bool:
    return path is not None and path.suffix.lower() == ".ris"


def check_outputs(
    outputs: Iterable[tuple[Path | None, FileKind]], inputs: Iterable[Path | None] = ()
) -> None:
    """Refuse now what would otherwise fail, or destroy a file, after all the work."""
    taken = [Path(os.path.realpath(os.path.expanduser(path))) for path in inputs if path]  # noqa: PTH111
    for path, kind in outputs:
        if path is None:
            continue
        _check_writable(path)
        if kind.is_table:
            check_format(path)
        if any(_is_same(path, other) for other in taken):
            raise InputError(f"{path} is named twice, and would be overwritten. Save under another name.")
        if not _may_replace(path, kind):
            raise InputError(
                f"{path} exists and is no {kind.name}, so it is not overwritten. Save under another name."
            )
        taken.append(path.resolve())


def _check_writable(path: Path) -> None:
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"Cannot write {path}. Name a file in a folder that exists.")
    if not os.access(path.parent, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise InputError(f"Cannot write {path}: it is read-only. Save somewhere else.")
    try:
        if path.is_file():
            path.open("r+b").close()
    except PermissionError:
        raise open_elsewhere(path) from None


def _is_same(path: Path, other: Path) -> bool:
    """Another spelling of a name, or a link, is the same file."""
    return path.resolve() == other or (path.exists() and other.exists() and path.samefile(other))


def _may_replace(path: Path, kind: FileKind) -> bool:
    """Programs make empty files to reserve a name, so those may go."""
    with suppress(InputError, OSError, zipfile.BadZipFile):
        return not path.exists() or path.stat().st_size == 0 or kind.recognises(path)
    return False
