"""The state of training after each epoch, so that an interrupted run need not repeat its work.

A resumed run starts from the top, and each epoch that has a file loads it instead of training. So every
method resumes, whatever it does between epochs. This module alone in its package needs no torch.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors import numpy as safetensors

from pu_core.files import write_bytes, writing

MAX_BYTES = 2 * 1024**3  # later epochs are not kept, and are trained again


@dataclass
class Checkpoints:
    folder: Path
    _epoch: int = 0
    _bytes: int = 0

    def next(self) -> dict[str, np.ndarray] | None:
        """Move on to the next epoch, and return its state if it was reached before."""
        self._epoch += 1
        try:
            content = self._path.read_bytes()
            self._bytes += len(content)
            return safetensors.load(content)
        except (OSError, SafetensorError):
            return None

    @property
    def has_room(self) -> bool:
        return self._bytes < MAX_BYTES

    def save(self, state: dict[str, np.ndarray]) -> None:
        content = safetensors.save(state)
        self._bytes += len(content)
        with writing(self.folder):
            self.folder.mkdir(exist_ok=True)
        write_bytes(self._path, content)

    @property
    def _path(self) -> Path:
        return self.folder / f"{self._epoch:07d}.safetensors"
