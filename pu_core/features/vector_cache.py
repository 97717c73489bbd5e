"""Encoders' vectors, kept by the content that they were made from."""

import hashlib
import sqlite3
from collections.abc import Callable
from contextlib import closing

import numpy as np

from pu_core.errors import InputError
from pu_core.files import writing
from pu_core.locations import home

_BATCH = 64


def cached_vectors(
    identity: bytes,
    items: list[bytes],
    encode: Callable[[list[bytes]], np.ndarray],
    report: Callable[[int, int], None] | None,
) -> np.ndarray:
    """One row an item. Each batch is stored at once, so an interrupted call loses little."""
    keys = [hashlib.sha256(identity + item).digest() for item in items]
    try:
        with closing(_connect()) as cache:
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


def _connect() -> sqlite3.Connection:
    folder = home() / "cache"
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    cache = sqlite3.connect(folder / "vectors.sqlite", timeout=60)
    cache.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
    return cache
