"""Running a pretrained encoder in its ONNX form."""

import math
from pathlib import Path

import numpy as np
import onnxruntime

from .pictures import pixels

NETWORK = "encoder.onnx"
TOKENIZER = "tokenizer.json"
_BATCH = 16  # a larger one is slower for each item


def open_session(path: Path, threads: int = 0) -> onnxruntime.InferenceSession:
    # For Windows' own tracing, and for a runtime that loaded before its switch was set.
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Threads that spin while they wait would take the cores from whatever runs next.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


class OnnxEncoder:
    """A folder with the network and, for text, its tokenizer."""

    def __init__(self, folder: Path, threads: int = 0) -> None:
        self._session = open_session(folder / NETWORK, threads)
        self._tokenizer = None
        if (folder / TOKENIZER).exists():
            from tokenizers import Tokenizer

            self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))

    def vectors(self, items: list[bytes]) -> np.ndarray:
        """One row for each picture, or each text in UTF-8."""
        order = np.argsort([len(item) for item in items], kind="stable")  # like lengths need less padding
        n_batches = math.ceil(len(items) / _BATCH)
        batches = ([items[place] for place in places] for places in np.array_split(order, n_batches))
        vectors = [self._session.run(None, self._inputs(batch))[0] for batch in batches]
        return np.concatenate(vectors)[np.argsort(order)]

    def _inputs(self, items: list[bytes]) -> dict[str, np.ndarray]:
        if self._tokenizer is None:
            return {"pixels": pixels(items, self._session.get_inputs()[0].shape[1], 3)}
        encoded = self._tokenizer.encode_batch([item.decode() for item in items])
        return {
            "tokens": np.array([each.ids for each in encoded], dtype=np.int64),
            "mask": np.array([each.attention_mask for each in encoded], dtype=np.int64),
        }
