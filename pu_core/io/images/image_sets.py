"""Image sets as tables: a row for each image, with its name, its folder or labels, and its picture."""

import os
import posixpath
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import compress
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd

from pu_core.errors import InputError, counted, listing
from pu_core.io.file_sets import FILE, FOLDER, Files, check_count, open_archive, open_file, with_folders
from pu_core.io.tables.reader import Table, read_table
from pu_core.io.text_sets import TEXT_SUFFIXES
from pu_core.locations import PathAllowlist
from pu_core.preparing.pictures import (
    PICTURE,
    SUFFIXES,
    format_and_size,
    is_image_name,
    pictures_of,
    read_picture,
    with_one_scale,
)

MAX_ARRAY_BYTES = 4 * 1024**3


def from_files(files: Files, name: str) -> Table:
    """Each image with the folder that it is in or, if a CSV file lists most of them, with its row."""
    images = [path for path in files if is_image_name(path)]
    if not images:
        endings = listing([*SUFFIXES, *TEXT_SUFFIXES], most=20)
        raise InputError(f"{name} holds no images and no texts. They must end in {endings}.")
    for path in (path for path in files if path.lower().endswith(".csv")):
        try:
            with files[path]() as file:
                manifest = read_table(file.read(), path)
        except (InputError, OSError):
            continue  # it is reported below, with the other files that are no images
        if (column := manifest_column(manifest.cells)) and 2 * len(manifest.cells) > len(images):
            table = _listed_in(manifest, files, posixpath.dirname(path))
            named = {_base_name(each) for each in manifest.cells[column]}
            unlisted = [f"{each}: not listed in {path}" for each in images if _base_name(each) not in named]
            return replace(table, name=name, skipped=(*table.skipped, *unlisted))

    table = _with_pictures(with_folders(images), [files[path] for path in images], name)
    others = [f"{path}: not an image file" for path in files if not is_image_name(path)]
    return replace(table, skipped=(*table.skipped, *others))


def _base_name(path: str) -> str:
    return posixpath.basename(path.replace("\\", "/")).lower()


def manifest_column(cells: pd.DataFrame) -> str | None:
    """The column of a table that names image files, if there is one."""
    likely = cells.columns[[any(map(is_image_name, top)) for top in cells.head(20).to_numpy().T]]
    return next((name for name in likely if cells[name].head(200).map(is_image_name).mean() > 0.9), None)


def from_manifest(manifest: Table, folder: Path, allowlist: PathAllowlist) -> Table | None:
    """The images that a table lists, relative to `folder`; None if it lists none that exist."""
    column = manifest_column(manifest.cells)
    paths = [folder / name.replace("\\", "/") for name in manifest.cells[column]] if column else []
    if not any(os.path.isfile(path) and allowlist.holds(path) for path in paths):  # noqa: PTH113
        return None
    return _from_rows(manifest, [partial(open_file, path, allowlist) for path in paths])


def _listed_in(manifest: Table, files: Files, folder: str) -> Table:
    by_base: dict[str, list[str]] = {}
    for path in files:
        by_base.setdefault(_base_name(path), []).append(path)

    def find(listed: str) -> IO[bytes]:
        path = posixpath.normpath(posixpath.join(folder, listed.replace("\\", "/")))
        alike = [path] if path in files else by_base.get(_base_name(path), [])
        if len(alike) != 1:
            raise InputError("more than one file has this name" if alike else "not found")
        return files[alike[0]]()

    return _from_rows(
        manifest, [partial(find, name) for name in manifest.cells[manifest_column(manifest.cells)]]
    )


def _from_rows(manifest: Table, openers: list[Callable[[], IO[bytes]]]) -> Table:
    taken = {name: f"{name} (listed)" for name in (FILE, FOLDER, PICTURE)}
    cells = manifest.cells.rename(columns=taken | {manifest_column(manifest.cells): FILE})
    table = _with_pictures(cells, openers, manifest.name)
    return replace(table, notes=(f"The images are those that {manifest.name} lists.", *manifest.notes))


def _with_pictures(cells: pd.DataFrame, openers: list[Callable[[], IO[bytes]]], name: str) -> Table:
    def read(opener: Callable[[], IO[bytes]]) -> tuple[bytes, str, float] | str:
        try:
            with opener() as file:
                return read_picture(file), *format_and_size(file)
        except InputError as error:
            return str(error)
        except OSError as error:
            return str(error.strerror).lower()

    check_count(len(cells), name)
    # Pillow warns of sizes and metadata, which are checked or unused. Threads must not set the filter.
    with warnings.catch_warnings(action="ignore"), ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as threads:
        outcomes = list(threads.map(read, openers))
    skipped = [
        f"{file}: {why}" for file, why in zip(cells[FILE], outcomes, strict=True) if isinstance(why, str)
    ]
    if len(skipped) == len(cells):
        raise InputError(f"No image in {name} could be read: {listing(skipped, most=3)}. Check the files.")
    readable = [not isinstance(outcome, str) for outcome in outcomes]
    found = pd.DataFrame(list(compress(outcomes, readable)), columns=[PICTURE, "file format", "size"])
    cells = cells[readable].reset_index(drop=True).assign(**{PICTURE: found.pop(PICTURE)})
    return Table(name, with_one_scale(cells), skipped=tuple(skipped), originals=found)


def from_npz(file: IO[bytes], name: str) -> Table:
    """Each stack of images, with the lists of its length: x_train goes with y_train, as the column y."""
    open_archive(file, name, MAX_ARRAY_BYTES).close()
    try:
        file.seek(0)
        arrays = {key: np.asarray(array) for key, array in np.load(file, allow_pickle=False).items()}
    except Exception as error:  # the ZIP, the header and the data each have their own ways to fail
        raise InputError(f"{name} is damaged, or holds Python objects. Save plain arrays in it.") from error
    stacks = {key: array for key, array in arrays.items() if array.ndim in (3, 4) and array.size}
    if not stacks or any(stack.dtype.kind not in "buif" for stack in stacks.values()):
        raise InputError(f"{name} holds no images. Save them as numbers of shape (images, height, width).")
    check_count(sum(map(len, stacks.values())), name)

    parts = []
    for key, stack in stacks.items():
        suffix = key[key.rfind("_") :] if "_" in key and len(stacks) > 1 else ""
        labels = {
            other.removesuffix(suffix): array.ravel().astype(str)
            for other, array in arrays.items()
            if array.shape in ((len(stack),), (len(stack), 1)) and other.endswith(suffix)
        }
        files = [f"{key}/{number}" for number in range(len(stack))]
        pictures = pd.Series(pictures_of(stack), dtype=object)
        parts.append(pd.DataFrame({FILE: files, **(labels or {FOLDER: key}), PICTURE: pictures}))
    return Table(name, with_one_scale(pd.concat(parts, ignore_index=True).fillna("")))


def innermost_folders(files: pd.Series) -> pd.Series:
    """
    >>> innermost_folders(pd.Series(["positive/plate 3/a.png", "b.png"])).tolist()
    ['plate 3', '']
    """
    return files.str.replace("\\", "/").str.split("/").str[-2].fillna("")


def skipped_warning(table: Table) -> list[str]:
    if not table.skipped:
        return []
    return [f"Skipped {counted(len(table.skipped), 'file')}. {'; '.join(table.skipped[:50])}."]
