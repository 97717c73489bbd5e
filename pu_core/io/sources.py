"""From whatever a user hands over, a file, images or a query, to the reader for it."""

import io
import multiprocessing
import os
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
from PIL import Image

from pu_core.errors import InputError, listing, told_apart
from pu_core.io import text_sets
from pu_core.io.databases.addresses import Request, is_url
from pu_core.io.databases.reading import query_grid
from pu_core.io.file_sets import Files, folder_files, open_file, visible, zip_files
from pu_core.io.images import image_sets
from pu_core.io.tables.formats import start_of
from pu_core.io.tables.grid import check_size
from pu_core.io.tables.options import ReadOptions
from pu_core.io.tables.parquet import partitions
from pu_core.io.tables.parts import bundle_name, bundled, table_files
from pu_core.io.tables.reader import (
    Progress,
    Table,
    file_batches,
    in_batches,
    read_batches,
    read_file,
    read_table,
    whole_table,
)
from pu_core.io.tables.references import is_references
from pu_core.io.tables.schemas import frame_grid
from pu_core.locations import ALL_PATHS, PathAllowlist
from pu_core.preparing.pictures import PICTURE, holds_pictures, is_image_name, pictures_of


@dataclass(frozen=True, eq=False)
class NamedFrame:
    name: str
    frame: pd.DataFrame


Uploads = list[tuple[str, bytes]]  # each file's name and content
Given = Path | Uploads | Request | NamedFrame
Read = Callable[[list[str]], Iterable[pd.DataFrame]]  # it adds its notes to the list
_TEXTS_FOR_AN_IMAGE = 10
_WORTH_A_PROCESS = 32 * 1024**2  # bytes


def _from_files(files: Files, name: str) -> Table:
    """Images, unless there are only texts or far more of them. A text beside each image is its caption."""
    n_images = sum(map(is_image_name, files))
    n_texts = sum(map(text_sets.is_text_name, files))
    if n_texts > _TEXTS_FOR_AN_IMAGE * n_images:
        return text_sets.from_files(files, name)
    return image_sets.from_files(files, name)


def _from_zip(file: IO[bytes], name: str) -> Table | None:
    """None if it holds a table."""
    with zip_files(file, name) as files:
        return None if table_files(files) else _from_files(files, name)


def as_one_file(given: Given, allowlist: PathAllowlist = ALL_PATHS) -> Given:
    """Several tables, or a folder of them, as one upload. Anything else stays as it is."""
    if isinstance(given, Path):
        with _opening(given):
            path = allowlist.checked(given)
            tables = (
                table_files(folder_files(path, allowlist)) if path.is_dir() and not partitions(path) else {}
            )
            return [(path.resolve().name, bundled(tables, path.name))] if tables else given
    if not isinstance(given, list) or len(given) < 2:
        return given
    names = told_apart(name for name, _ in given)
    files: Files = {
        name: partial(io.BytesIO, content) for name, (_, content) in zip(names, given, strict=True)
    }
    if all(name.lower().endswith(".zip") for name, _ in given) or (
        is_file_set(given) and not table_files(files)
    ):
        return given
    if len(dict(given)) < len(given):  # a second download is often called as the first
        files = {
            f"{number}/{name}": partial(io.BytesIO, content) for number, (name, content) in enumerate(given)
        }
    if strangers := [name for name in files if name not in table_files(files)]:
        raise InputError(f"{listing(strangers)} cannot be a part of one table with the others. Leave it out.")
    return [(bundle_name(names), bundled(files, bundle_name(names)))]


@contextmanager
def _opening(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, RuntimeError) as error:
        raise InputError(f"Cannot open {path} ({error}). Check the path and your permissions.") from error


def uploads_of(paths: Iterable[Path], allowlist: PathAllowlist = ALL_PATHS) -> Uploads:
    uploads: Uploads = []
    for path in paths:
        with _opening(path):
            checked = allowlist.checked(path)
            check_size(path.name, checked.stat().st_size + sum(len(content) for _, content in uploads))
            uploads.append((path.name, checked.read_bytes()))
    return uploads


def _from_zips(uploads: Uploads) -> Table:
    """Each is a folder of one set."""
    files: Files = {}
    with ExitStack() as stack:
        for name, (_, content) in zip(told_apart(name for name, _ in uploads), uploads, strict=True):
            members = stack.enter_context(zip_files(io.BytesIO(content), name))
            files |= {f"{name}/{path}": opener for path, opener in members.items()}
        return _from_files(files, "Uploaded files")


_ARCHIVES: dict[str, Callable[[IO[bytes], str], Table | None]] = {
    ".zip": _from_zip,
    ".npz": image_sets.from_npz,
}


def read_given(
    given: Given, allowlist: PathAllowlist = ALL_PATHS, progress: Progress | None = None, **reading: Any
) -> Table:
    """`reading` holds fields of `ReadOptions`. Nothing outside the allowlist is opened."""
    given = as_one_file(given, allowlist)
    if isinstance(given, NamedFrame):
        if holds_pictures(given.frame):
            return Table(given.name, given.frame.reset_index(drop=True))
        grid = frame_grid(given.frame, given.name)
        table = whole_table(grid, given.name, options := ReadOptions(**reading), [], progress)
        if options.is_list and not any(isinstance(name, str) for name in given.frame.columns):
            return replace(table, cells=table.cells[1:].reset_index(drop=True))  # 0 and 1 are no names
        return table
    if isinstance(given, Request):
        with query_grid(given, allowlist) as grid:
            return whole_table(grid, given.query.name, ReadOptions(**reading), [], progress)
    if isinstance(given, Path):
        return read_path(given, allowlist, progress, **reading)
    return read_uploads(given, progress, **reading)


def given_batches(
    given: Given, notes: list[str], allowlist: PathAllowlist = ALL_PATHS, **reading: Any
) -> Generator[pd.DataFrame, None, None]:
    """A table of any length, as `read_batches` gives it."""
    options, given = ReadOptions(**reading), as_one_file(given, allowlist)
    if isinstance(given, NamedFrame):
        yield from in_batches(frame_grid(given.frame, given.name), given.name, options, notes)
    elif isinstance(given, Request):
        with query_grid(given, allowlist) as grid:
            yield from in_batches(grid, given.query.name, options, notes)
    elif isinstance(given, Path):
        yield from read_batches(_checked_table(given, allowlist), notes, **reading)
    else:
        name, content = given[0]
        yield from file_batches(io.BytesIO(content), name, options, notes)


def streamed(given: Given, notes: list[str], **reading: Any) -> Iterable[pd.DataFrame]:
    """`given_batches` for a command. A large file is read by a process of its own."""
    read: Read = partial(given_batches, given, **reading)
    files = [given, *partitions(given)] if isinstance(given, Path) else []
    size = sum(path.stat().st_size for path in files if path.is_file())
    return prefetch(read, notes) if size > _WORTH_A_PROCESS else read(notes)


def prefetch(read: Read, notes: list[str]) -> Iterator[pd.DataFrame]:
    """Read in another process, while this one works on the last batch.

    A thread would gain nothing: parsing text holds the interpreter's lock.
    """
    context = multiprocessing.get_context("spawn")
    inbox, outbox = context.Pipe(duplex=False)
    reader = context.Process(target=_send_batches, args=(read, outbox), daemon=True)
    reader.start()
    outbox.close()
    try:
        while isinstance(message := inbox.recv(), pd.DataFrame):
            yield message
    except (EOFError, OSError) as error:
        raise InputError("Reading stopped midway, perhaps for lack of memory. Try again.") from error
    finally:
        reader.kill()
        reader.join()
        inbox.close()
    if isinstance(message, InputError):
        raise message
    notes += message


def _send_batches(read: Read, outbox: Any) -> None:
    notes: list[str] = []
    with suppress(BrokenPipeError, KeyboardInterrupt):  # nobody waits any more
        try:
            for cells in read(notes):
                outbox.send(cells)
            outbox.send(notes)
        except InputError as error:
            outbox.send(InputError(str(error)))


def name_of(given: Given) -> str:
    if isinstance(given, Request):
        return given.query.name
    if isinstance(given, Path | NamedFrame):
        return given.name
    return given[0][0]


def _checked_table(path: Path, allowlist: PathAllowlist) -> Path:
    """A folder's files may be links that lead out of it."""
    path = allowlist.checked(path)
    for file in partitions(path):
        allowlist.checked(file)
    return path


def read_path(
    path: Path, allowlist: PathAllowlist = ALL_PATHS, progress: Progress | None = None, **reading: Any
) -> Table:
    table = read_file_set(path, allowlist) or read_file(_checked_table(path, allowlist), progress, **reading)
    if holds_pictures(table.cells) or text_sets.holds_texts(table.cells):
        return table
    return image_sets.from_manifest(table, path.expanduser().parent, allowlist) or table


def read_file_set(path: Path, allowlist: PathAllowlist = ALL_PATHS) -> Table | None:
    """A folder, an archive or one image; None for a table."""
    with _opening(path):
        path = allowlist.checked(path)
        if path.is_dir():
            is_table = partitions(path) and not any(map(is_image_name, path.rglob("*")))
            return None if is_table else _from_files(folder_files(path, allowlist), path.resolve().name)
        if path.is_file() and (read_archive := _ARCHIVES.get(path.suffix.lower())):
            with path.open("rb") as file:
                return read_archive(file, path.name)
    if is_image_name(path):
        return image_sets.from_files({path.name: partial(open_file, path, allowlist)}, path.name)
    return None


def is_file_set(files: Uploads) -> bool:
    """Whether each file is a row. A lone .txt file is a table."""
    names = [name for name, _ in files]
    are_texts = len(names) > 1 and all(map(text_sets.is_text_name, names))
    return any(map(is_image_name, names)) or (
        are_texts and not is_references(start_of(io.BytesIO(files[0][1])))
    )


def read_uploads(files: Uploads, progress: Progress | None = None, **reading: Any) -> Table:
    """One table or archive, or any number of images or texts."""
    if is_file_set(files):
        if len(dict(files)) < len(files):
            raise InputError(
                "Two of these files have the same name. Upload them as a ZIP, with their folders."
            )
        return _from_files(
            visible({name: partial(io.BytesIO, data) for name, data in files}), "Uploaded files"
        )
    if len(files) > 1:
        return _from_zips(files)
    name, content = files[0]
    read_archive = _ARCHIVES.get(Path(name).suffix.lower())
    return (read_archive and read_archive(io.BytesIO(content), name)) or read_table(
        content, name, progress, **reading
    )


def need_images(table: Table) -> Table:
    if not holds_pictures(table.cells):
        raise InputError(
            f"{table.name} is a table, but images are needed here. Give a folder or a ZIP of them."
        )
    return table


def read_images(path: str | os.PathLike[str]) -> pd.DataFrame:
    """Read an image set, for `fit` and `predict_proba`.

    Parameters
    ----------
    path : str or path
        A folder, a ZIP, an .npz of arrays, or a CSV file that lists images.

    Returns
    -------
    DataFrame
        A row for each readable image, with its `file`, its `folder` or labels, and its `picture`.

    Warns
    -----
    UserWarning
        If files were skipped. It lists them.
    """
    if is_url(str(path)):  # it may hold a password, and so is not repeated
        raise InputError("Images cannot be read from a URL. Give a folder or a ZIP file.")
    table = need_images(read_path(Path(path)))
    for message in image_sets.skipped_warning(table):
        warnings.warn(message, stacklevel=2)
    return table.cells


def as_pictures(rows: Any) -> pd.DataFrame | None:
    """An estimator's X as a table of pictures; None if it is not images."""
    if isinstance(rows, pd.DataFrame):
        return rows[[PICTURE]].reset_index(drop=True) if holds_pictures(rows) else None
    if isinstance(rows, str | os.PathLike):
        return read_images(rows)[[PICTURE]]
    if getattr(rows, "ndim", 0) > 2:
        rows = np.asarray(rows)
    elif isinstance(rows, list | tuple | pd.Series) and len(rows):
        first = next(iter(rows))
        if not (isinstance(first, Image.Image) or is_image_name(first) or np.ndim(first) > 1):
            return None
    else:
        return None
    return pd.DataFrame({PICTURE: pd.Series(pictures_of(rows), dtype=object)})
