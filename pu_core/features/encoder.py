"""A frozen pretrained encoder's vectors, cached by content.

On a CPU it runs in ONNX Runtime. Torch converts it once, and runs it on a GPU, in a child process, so that
trees can learn from its vectors without meeting torch.
"""

import hashlib
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pandas as pd

from pu_core.data.columns import TEXT, kind_by_type
from pu_core.devices import may_have_gpu, probe_hardware, threads
from pu_core.errors import InputError
from pu_core.files import write_folder, writing
from pu_core.locations import home
from pu_core.preparing.columns import distinct_texts
from pu_core.preparing.pictures import PICTURE, as_picture, shown

if TYPE_CHECKING:
    from pu_core.features.pretrained import Pooled
    from pu_core.preparing.encoders import OnnxEncoder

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


T = TypeVar("T")
DEFAULT_ENCODER = "facebook/dinov2-small"
ENGLISH_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DOWNLOAD_MEGABYTES = {DEFAULT_ENCODER: 90, ENGLISH_ENCODER: 90, MULTILINGUAL_ENCODER: 480}
ENCODER_SIDE = 112
_IDLE_SECONDS = 30
_HUB_SWITCHES = ("HF_HUB_DISABLE_PROGRESS_BARS", "DISABLE_SAFETENSORS_CONVERSION")
_FINGERPRINT_VALUES = 16
_OUTCOME = "outcome.txt"  # written last, so that it marks a finished attempt to convert
_CONVERTED = b"converted"
_device = ContextVar("device", default="auto")


@dataclass(frozen=True)
class Encoder(ABC):
    """A network that turns each picture or text into a vector."""

    name: str  # on the Hugging Face hub, or a folder
    device: str = "auto"
    side: int = 0  # of the images; 0 for text
    commit: str | None = None  # on the hub; without one, whichever this computer has, or else the latest

    @abstractmethod
    def items(self, inputs: pd.DataFrame) -> list[bytes]:
        """What it encodes of these typed rows."""

    @abstractmethod
    def _reference_item(self) -> bytes: ...

    def download_notice(self) -> str | None:
        """What to tell the user before a download, if one is needed."""
        if self._revision() is not None:
            return None
        size = f" (about {DOWNLOAD_MEGABYTES[self.name]} MB)" if self.name in DOWNLOAD_MEGABYTES else ""
        return (
            f"The pretrained encoder {self.name}{size} will be downloaded from huggingface.co, once. "
            "Your data stays on this computer."
        )

    def vectors(self, items: list[bytes], report: Callable[[int, int], None] | None = None) -> np.ndarray:
        """One row an item. `report` hears how many uncached ones are done, of how many."""
        if report and self._revision() is None:
            report(0, len(items))
        return cached_vectors(self._identity(), items, self.uncached_vectors, report)

    def fingerprint(self) -> list[float]:
        """A model stores this in place of the encoder's weights."""
        return self.vectors([self._reference_item()])[0, :_FINGERPRINT_VALUES].tolist()

    def commit_in_use(self) -> str | None:
        """For a model to store, so that it keeps its encoder when the hub's changes. A folder has none."""
        return None if Path(self.name).is_dir() else self._revision()

    def unchanged_vectors(self, items: list[bytes], fingerprint: list[float], width: int) -> np.ndarray:
        """The vectors, if this is still the encoder that gave that fingerprint. An older model has none."""
        reference, vectors = np.split(self.vectors([self._reference_item(), *items]), [1])
        start = reference[0, : len(fingerprint)]
        tolerance = 0.02 * np.linalg.norm(fingerprint)
        if reference.shape[1] != width or np.linalg.norm(start - fingerprint) > tolerance:
            raise InputError(
                f"The encoder {self.name} is no longer the one that this model was trained with. "
                "Put the earlier one back, or train again."
            )
        return vectors

    def onnx_folder(self) -> Path | None:
        """The folder of its ONNX form, which is made on first use; None if it cannot be converted."""
        folder = home() / "cache" / "encoders" / hashlib.sha256(self._identity()).hexdigest()[:16]
        if not (folder / _OUTCOME).exists():
            _in_child(self._convert, folder)
        return folder if (folder / _OUTCOME).read_bytes() == _CONVERTED else None

    def uncached_vectors(self, items: list[bytes]) -> np.ndarray:
        device = _device.get() if self.device == "auto" else self.device
        if _is_cpu(device) and (folder := self.onnx_folder()):
            return _opened(folder).vectors(items)
        return _in_child(self._run, items, device)

    def _revision(self) -> str | None:
        """What tells these weights from others of the same name; None if they are not on this computer."""
        if Path(self.name).is_dir():
            return repr([path.stat().st_mtime_ns for path in sorted(Path(self.name).glob("*.safetensors"))])
        from huggingface_hub import try_to_load_from_cache

        try:
            config = try_to_load_from_cache(self.name, "config.json", revision=self.commit)
        except ValueError:
            return ""  # no hub name either, which loading it will say
        return Path(config).parent.name if isinstance(config, str) else None  # named after the commit

    def _identity(self) -> bytes:
        if self._revision() is None:
            _in_child(self._download)
        return repr([self.name, self.side, self._revision()]).encode()

    # In the child process

    def _load(self, device: str) -> "Pooled":
        from pu_core.features.pretrained import load

        return load(self.name, self.commit, self._revision(), self.side, device)

    def _download(self) -> None:
        self._load("cpu")

    def _run(self, items: list[bytes], device: str) -> np.ndarray:
        return self._load(device).vectors(items)

    def _convert(self, folder: Path) -> None:
        from pu_core.features.pretrained import converted

        files = converted(self._load("cpu"))
        write_folder(folder, {**(files or {}), _OUTCOME: _CONVERTED if files else b"not convertible"})


@dataclass(frozen=True)
class ImageEncoder(Encoder):
    side: int = ENCODER_SIDE

    def items(self, inputs: pd.DataFrame) -> list[bytes]:
        return list(map(shown, inputs[PICTURE]))

    def _reference_item(self) -> bytes:
        return as_picture((np.arange(32 * 32 * 3).reshape(32, 32, 3) * 7 % 256).astype(np.uint8))


@dataclass(frozen=True)
class TextEncoder(Encoder):
    def items(self, inputs: pd.DataFrame) -> list[bytes]:
        columns = (column for _, column in inputs.items() if kind_by_type(column) == TEXT)
        return [text.encode() for column in columns for text in distinct_texts(column)[1]]

    def _reference_item(self) -> bytes:
        return b"a reference text, by which this encoder is known again"


@contextmanager
def encoding_on(device: str) -> Iterator[None]:
    """Set the device of the encoders that fitted preprocessors call, which themselves remember none."""
    token = _device.set(device)
    try:
        yield
    finally:
        _device.reset(token)


def full_name(name: str) -> str:
    """A folder is named in full, since workers and saved models do not share the user's directory."""
    folder = Path(name).expanduser()
    return str(folder.resolve()) if folder.is_dir() else name


@cache
def _is_cpu(device: str) -> bool:
    if device != "auto":
        return device == "cpu"
    return not may_have_gpu() or probe_hardware().resolve(device) == "cpu"


@lru_cache(maxsize=1)
def _opened(folder: Path) -> "OnnxEncoder":
    from pu_core.preparing.encoders import OnnxEncoder

    return OnnxEncoder(folder, threads())


def _in_child(work: Callable[..., T], *arguments: Any) -> T:
    import loky

    child = loky.get_reusable_executor(1, timeout=_IDLE_SECONDS, env=dict.fromkeys(_HUB_SWITCHES, "1"))
    try:
        return child.submit(work, *arguments).result()
    except (ImportError, OSError) as error:
        raise InputError(
            f"torch did not start ({error}). `pu-studio doctor` checks the installation."
        ) from error
    except loky.BrokenProcessPool as error:
        raise InputError(
            "The encoder's process died, perhaps out of memory. Try a smaller encoder."
        ) from error
