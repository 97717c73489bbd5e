"""Encoders' vectors, kept by the content that they were made from."""

import hashlib
import sqlite3
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, nullcontext
from pathlib import Path

import numpy as np

from pu_core.errors import InputError
from pu_core.files import writing
from pu_core.locations import home

_BATCH = 64
_WORTH_WAITING = 200  # items


def cached_vectors(
    identity: bytes,
    items: list[bytes],
    encode: Callable[[list[bytes]], np.ndarray],
    report: Callable[[int, int], None] | None,
) -> np.ndarray:
    """One row an item. Each batch is stored at once, so an interrupted call loses little."""
    keys = [hashlib.sha256(identity + item).digest() for item in items]
    try:
        with _turn(keys), closing(_connect()) as cache:
            query = "SELECT vector FROM vectors WHERE key = ?"
            found = {key: row[0] for key in set(keys) if (row := cache.execute(query, (key,)).fetchone())}
            missing = [pair for pair in dict(zip(keys, items, strict=True)).items() if pair[0] not in found]
            missing.sort(key=lambda pair: len(pair[1]))  # texts of like lengths need less padding
            for start in range(0, len(missing), _BATCH):
                if report:
                    report(start, len(missing))
                new_keys, batch = zip(*missing[start : start + _BATCH], strict=True)
                new = dict(zip(new_keys, map(np.ndarray.tobytes, encode(list(batch))), strict=True))
                with cache:
                    cache.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", new.items())
                found |= new
    except sqlite3.Error as error:
        raise InputError(
            f"Cannot use the cache in {home() / 'cache'} ({error}). Free some space, or delete it."
        ) from error
    return np.frombuffer(b"".join(found[key] for key in keys), dtype=np.float32).reshape(len(keys), -1)


def _turn(keys: list[bytes]) -> AbstractContextManager[object]:
    """A comparison's workers all ask for the same items. One encodes them, and the others then find them."""
    if len(keys) < _WORTH_WAITING:
        return nullcontext()
    from filelock import FileLock

    return FileLock(_folder() / f"encoding-{hashlib.sha256(b''.join(keys)).hexdigest()[:2]}.lock")


def _folder() -> Path:
    folder = home() / "cache"
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    return folder


def _connect() -> sqlite3.Connection:
    cache = sqlite3.connect(_folder() / "vectors.sqlite", timeout=60)
    cache.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
    return cache
