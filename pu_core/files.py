"""The one way to save: a file appears whole or not at all."""

import json
import re
import uuid
from pathlib import Path
from typing import Any

from pu_core.errors import InputError


def write_bytes(path: Path, content: bytes) -> None:
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        try:
            partial.write_bytes(content)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}. Check that the folder exists and has free space."
        ) from error


def write_json(path: Path, value: Any) -> None:
    write_bytes(path, json.dumps(value, indent=1, allow_nan=False).encode())


def file_stem(text: str) -> str:
    """A name that is safe for a file on every system, and in a shell command.

    >>> file_stem("../nnPU on Kunden (März).csv"), file_stem("***")
    ('nnpu-on-kunden-märz-csv', 'pu-studio')
    """
    return "-".join(re.findall(r"\w+", text.lower()))[:60] or "pu-studio"
