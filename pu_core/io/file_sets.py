"""The files of a folder or a ZIP, each of which is to become a row.

Nothing is ever unpacked to disk, and no original is opened for writing.
"""

import io
import os
import unicodedata
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO

import pandas as pd

from pu_core.errors import InputError
from pu_core.locations import PathAllowlist
from pu_core.preparing.folders import files_below, is_hidden

FILE = "file"
FOLDER = "folder"
NO_FOLDER = "(no folder)"
MAX_FILES = 200_000
MAX_UNPACKED_BYTES = 32 * 1024**3
MAX_FILE_BYTES = 1024**3
_UTF8_FLAG = 0x800

Files = dict[str, Callable[[], IO[bytes]]]  # a way to open each file, by its path with forward slashes


def folder_files(root: Path, allowlist: PathAllowlist) -> Files:
    files: Files = {}
    for path in files_below(root, allowlist.holds):
        files[path.relative_to(root).as_posix()] = partial(open_file, path, allowlist)
        check_count(len(files), root.name)
    return visible(files)


@contextmanager
def zip_files(file: IO[bytes], name: str, limit: int | None = None) -> Iterator[Files]:
    with open_archive(file, name, limit or MAX_UNPACKED_BYTES) as archive:

        def unpack(member: zipfile.ZipInfo) -> IO[bytes]:
            if member.file_size > MAX_FILE_BYTES:
                raise InputError(f"over the limit of {MAX_FILE_BYTES / 1024**3:g} GB")
            try:
                with archive.open(member) as packed:
                    return io.BytesIO(packed.read(member.file_size + 1))
            except Exception as error:  # each compression method has its own ways to fail
                raise InputError("damaged or encrypted in the ZIP") from error

        members = [member for member in archive.infolist() if not member.is_dir()]
        yield visible({_path_of(member): partial(unpack, member) for member in members})


def _path_of(member: zipfile.ZipInfo) -> str:
    """macOS writes names in UTF-8, with accents apart, and does not set the flag that says so."""
    path = member.filename
    if not member.flag_bits & _UTF8_FLAG:
        with suppress(UnicodeError):
            path = unicodedata.normalize("NFC", path.encode("cp437").decode())
    return path.replace("\\", "/")


def visible(files: Files) -> Files:
    """In order, and without hidden files and those that an operating system leaves."""
    return {path: files[path] for path in sorted(files) if not any(map(is_hidden, path.split("/")))}


def with_folders(paths: list[str]) -> pd.DataFrame:
    """Each file with its subfolder. A ZIP usually wraps everything in one folder, which is no class."""
    depth = len(os.path.commonprefix([path.split("/")[:-1] for path in paths]))  # noqa: RUF071
    folders = [(path.split("/")[depth:-1] or [NO_FOLDER])[0] for path in paths]
    return pd.DataFrame({FILE: paths, FOLDER: folders})


def open_archive(file: IO[bytes], name: str, limit: int) -> zipfile.ZipFile:
    try:
        archive = zipfile.ZipFile(file)
    except (zipfile.BadZipFile, ValueError, NotImplementedError, OSError) as error:
        raise InputError(f"{name} is damaged. Compress or download it again.") from error
    if sum(member.file_size for member in archive.infolist()) > limit:
        raise InputError(
            f"{name} unpacks to over the limit of {limit / 1024**3:g} GB. Give a folder instead."
        )
    return archive


def open_file(path: Path, allowlist: PathAllowlist) -> IO[bytes]:
    if not (allowlist.holds(path) and path.is_file()):  # opening a pipe would wait for ever
        raise InputError("not found")
    return path.open("rb")


def check_count(count: int, name: str) -> None:
    if count > MAX_FILES:
        raise InputError(f"{name} holds over {MAX_FILES:,} files, the limit. Choose a part of it.")
