"""Which files of a folder count."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

_SYSTEM_FILES = {"__macosx", "thumbs.db", "desktop.ini"}


def is_hidden(name: str) -> bool:
    """Whether a file or folder is hidden, or left by an operating system, as a Mac's ._ files are."""
    return (name.startswith(".") and name not in (".", "..")) or name.lower() in _SYSTEM_FILES


def files_below(root: Path, may_enter: Callable[[Path], bool] = Path.is_dir) -> Iterator[Path]:
    """Links to folders are followed, but not in circles. Hidden folders are not entered."""
    visited = set()
    for folder, subfolders, names in os.walk(root, followlinks=True):
        visited.add(Path(folder).resolve())
        subfolders[:] = [
            name
            for name in subfolders
            if not is_hidden(name)
            and Path(folder, name).resolve() not in visited
            and may_enter(Path(folder, name))
        ]
        yield from (Path(folder, name) for name in names)
