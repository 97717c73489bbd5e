"""A frozen pretrained encoder's vectors, cached by content.

The network itself runs in a child process, so that trees can learn from it without meeting torch.
"""

import hashlib
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pu_core.data.columns import TEXT, kind_by_type
from pu_core.errors import InputError
from pu_core.features.columns import distinct_texts
from pu_core.io.images.pictures import PICTURE
from pu_core.locations import home

DEFAULT_ENCODER = "facebook/dinov2-small"
ENCODER_SIDE = 112
_BATCH = 64
_IDLE_SECONDS = 30


@dataclass(frozen=True)
class Encoder(ABC):
    """A network that turns each picture or text into a vector."""

    name: str  # on the Hugging Face hub, or a folder
    device: str = "auto"

    @abstractmethod
    def items(self, inputs: pd.DataFrame) -> list[bytes]:
        """What it encodes of these typed rows."""

    @abstractmethod
    def _run(self, identity: bytes, items: list[bytes]) -> np.ndarray:
        """In the child process."""

    @property
    def _size(self) -> int:
        """The size at which it looks at an item, if that can be chosen."""
        return 0

    def download_notice(self) -> str | None:
        """What to tell the user before a download, if one is needed."""
        from huggingface_hub import try_to_load_from_cache

        try:
            if Path(self.name).is_dir() or isinstance(try_to_load_from_cache(self.name, "config.json"), str):
                return None
        except ValueError:
            return None  # no hub name either, which loading it will say
        size = " (about 90 MB)" if self.name == DEFAULT_ENCODER else ""
        return (
            f"The pretrained encoder {self.name}{size} will be downloaded from huggingface.co, once. "
            "Your data stays on this computer."
        )

    def vectors(self, items: list[bytes], report: Callable[[int, int], None] | None = None) -> np.ndarray:
        """One row an item. `report` hears how many uncached ones are done, of how many."""
        identity = self._identity()
        keys = [hashlib.sha256(identity + item).digest() for item in items]
        try:
            with closing(_cache()) as cache:
                query = "SELECT vector FROM vectors WHERE key = ?"
                found = {key: row[0] for key in set(keys) if (row := cache.execute(query, (key,)).fetchone())}
                missing = [
                    pair for pair in dict(zip(keys, items, strict=True)).items() if pair[0] not in found
                ]
                for start in range(0, len(missing), _BATCH):
                    if report:
                        report(start, len(missing))
                    new_keys, batch = zip(*missing[start : start + _BATCH], strict=True)
                    new = dict(zip(new_keys, map(np.ndarray.tobytes, self._encode(batch)), strict=True))
                    with cache:
                        cache.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", new.items())
                    found |= new
        except (sqlite3.Error, OSError) as error:
            raise InputError(
                f"Cannot use the cache in {home() / 'cache'} ({error}). Free some space, or delete it."
            ) from error
        return np.frombuffer(b"".join(found[key] for key in keys), dtype=np.float32).reshape(len(keys), -1)

    def _identity(self) -> bytes:
        weights = sorted(Path(self.name).glob("*.safetensors")) if Path(self.name).is_absolute() else []
        return repr([self.name, self._size, *(path.stat().st_mtime_ns for path in weights)]).encode()

    def _encode(self, items: Any) -> np.ndarray:
        import loky

        child = loky.get_reusable_executor(1, timeout=_IDLE_SECONDS)
        try:
            return child.submit(self._run, self._identity(), list(items)).result()
        except loky.BrokenProcessPool as error:
            raise InputError(
                "The encoder's process died, perhaps out of memory. Try a smaller encoder."
            ) from error


@dataclass(frozen=True)
class ImageEncoder(Encoder):
    side: int = ENCODER_SIDE

    def items(self, inputs: pd.DataFrame) -> list[bytes]:
        return inputs[PICTURE].tolist()

    def _run(self, identity: bytes, items: list[bytes]) -> np.ndarray:
        from pu_core.features.pretrained import encode

        return encode(self.name, identity, self.side, self.device, items)

    @property
    def _size(self) -> int:
        return self.side


@dataclass(frozen=True)
class TextEncoder(Encoder):
    def items(self, inputs: pd.DataFrame) -> list[bytes]:
        columns = (column for _, column in inputs.items() if kind_by_type(column) == TEXT)
        return [text.encode() for column in columns for text in distinct_texts(column)[1]]

    def _run(self, identity: bytes, items: list[bytes]) -> np.ndarray:
        from pu_core.features.pretrained import encode_texts

        return encode_texts(self.name, identity, self.device, [text.decode() for text in items])


def full_name(name: str) -> str:
    """A folder is named in full, since workers and saved models do not share the user's directory."""
    folder = Path(name).expanduser()
    return str(folder.resolve()) if folder.is_dir() else name


def _cache() -> sqlite3.Connection:
    folder = home() / "cache"
    folder.mkdir(parents=True, exist_ok=True)
    cache = sqlite3.connect(folder / "vectors.sqlite", timeout=60)
    cache.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
    return cache
