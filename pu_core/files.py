"""The one way to save: a file appears whole or not at all."""

import io
import json
import re
import time
import uuid
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from pu_core.errors import InputError

Json = dict[str, Any]  # an object on its way to or from a file

_PAUSES = (0.02, 0.1, 0.3, 0.6, 1.0)  # seconds


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Report a failure to write as one that the user can mend."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}. Check that the folder exists and has free space."
        ) from error


def open_elsewhere(path: Path) -> InputError:
    return InputError(f"Cannot write {path}: it is open in another program, such as Excel. Close it there.")


def put_in_place(finished: Path, path: Path) -> None:
    """Windows replaces no file that is open, and a virus scanner or a reader may have it for a moment."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            finished.replace(path)
            return
        time.sleep(pause)
    try:
        finished.replace(path)
    except PermissionError as error:
        raise open_elsewhere(path) from error


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    with writing(path):
        try:
            with partial.open("wb") as file:
                yield file
            put_in_place(partial, path)
        finally:
            partial.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


def write_folder(folder: Path, files: dict[str, bytes]) -> None:
    """Write files, by their paths within `folder`, in their order."""
    for name, content in files.items():
        with writing(folder / name):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_bytes(folder / name, content)


def write_json(path: Path, value: Any) -> None:
    write_bytes(path, json.dumps(value, indent=1, allow_nan=False).encode())


def file_stem(text: str) -> str:
    """A name that is safe for a file on every system, and in a shell command.

    >>> file_stem("../nnPU on Kunden (März).csv"), file_stem("***")
    ('nnpu-on-kunden-märz-csv', 'pu-studio')
    """
    return "-".join(re.findall(r"\w+", text.lower()))[:60] or "pu-studio"


def zipped(files: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()
