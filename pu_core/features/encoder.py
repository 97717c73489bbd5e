"""A frozen pretrained encoder's vectors, cached by content.

The network itself runs in a child process, so that trees can learn from it without meeting torch.
"""

import hashlib
import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pu_core.errors import InputError
from pu_core.locations import home

DEFAULT_ENCODER = "facebook/dinov2-small"
ENCODER_SIDE = 112
_BATCH = 64
_IDLE_SECONDS = 30


class EncoderUnavailable(InputError):
    pass


@dataclass(frozen=True)
class Encoder:
    name: str  # on the Hugging Face hub, or a folder
    side: int = ENCODER_SIDE  # 0 for an encoder of text
    device: str = "auto"

    @classmethod
    def named(cls, name: str, side: int = 0, device: str = "auto") -> "Encoder":
        """A folder is named in full, since workers and saved models do not share the user's directory."""
        folder = Path(name).expanduser()
        return cls(str(folder.resolve()) if folder.is_dir() else name, side or ENCODER_SIDE, device)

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

    def vectors(self, pictures: list[bytes], report: Callable[[int, int], None] | None = None) -> np.ndarray:
        """One row a picture or UTF-8 text. `report` hears how many uncached ones are done, of how many."""
        identity = self._identity()
        keys = [hashlib.sha256(identity + picture).digest() for picture in pictures]
        try:
            with closing(_cache()) as cache:
                query = "SELECT vector FROM vectors WHERE key = ?"
                found = {key: row[0] for key in set(keys) if (row := cache.execute(query, (key,)).fetchone())}
                missing = [
                    pair for pair in dict(zip(keys, pictures, strict=True)).items() if pair[0] not in found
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
        return repr([self.name, self.side, *(path.stat().st_mtime_ns for path in weights)]).encode()

    def _encode(self, pictures: Any) -> np.ndarray:
        import loky

        child = loky.get_reusable_executor(1, timeout=_IDLE_SECONDS)
        try:
            return child.submit(_encode_here, self, self._identity(), list(pictures)).result()
        except loky.BrokenProcessPool as error:
            raise InputError(
                "The encoder's process died, perhaps out of memory. Try a smaller encoder."
            ) from error


def _encode_here(encoder: Encoder, identity: bytes, pictures: list[bytes]) -> np.ndarray:
    from pu_core.features.pretrained import encode, encode_texts

    if not encoder.side:
        return encode_texts(encoder.name, identity, encoder.device, [text.decode() for text in pictures])
    return encode(encoder.name, identity, encoder.side, encoder.device, pictures)


def _cache() -> sqlite3.Connection:
    folder = home() / "cache"
    folder.mkdir(parents=True, exist_ok=True)
    cache = sqlite3.connect(folder / "vectors.sqlite", timeout=60)
    cache.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
    return cache
