"""The .pumodel file: a ZIP of a JSON manifest and safetensors. Nothing in it is ever executed."""

import io
import json
import os
import zipfile
from pathlib import Path

import numpy as np
from safetensors import numpy as safetensors
from scipy import sparse

from pu_core.errors import InputError
from pu_core.explain.reasons import typical_row
from pu_core.features import Preprocessor, TablePreprocessor
from pu_core.features.smoothing import Smoothing
from pu_core.files import zipped
from pu_core.scorers import Scorer, Weights
from pu_core.scorers.model import Model

FORMAT = 2
MAX_UNPACKED_BYTES = 1024**3
_MANIFEST = "manifest.json"
_WEIGHTS = "weights.safetensors"


def model_bytes(model: Model) -> bytes:
    weights = Weights()
    manifest = {
        "format": FORMAT,
        "origin": model.origin,
        "threshold": model.threshold,
        "calibrated": model.calibrated,
        "id_column": model.id_column,
        "features": model.features.to_json(),
        "scorer": model.scorer.portable().store(weights),
    }
    if smoothing := model.smoothing:
        arrays = {name: weights.add(getattr(smoothing, name)) for name in ("directions", "centre")}
        manifest["smoothing"] = {"features": smoothing.features.to_json(), **arrays}
    return zipped(
        {
            _MANIFEST: json.dumps(manifest, allow_nan=False).encode(),
            _WEIGHTS: safetensors.save(weights.arrays),
        }
    )


def load_model(path: str | os.PathLike[str]) -> Model:
    """Open a .pumodel file.

    The model's `predict_proba` takes a raw DataFrame and returns scores of shape (rows, 2).
    """
    path = Path(path).expanduser()
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot open the model {path}: {error.strerror}. Check the path.") from error
    return read_model(content, path.name)


def read_model(content: bytes, name: str) -> Model:
    try:
        return _unpack(content, name)
    except InputError:
        raise
    except Exception as error:  # each of four parsers has its own ways to fail, and the remedy is the same
        raise InputError(
            f"{name} is damaged, or is not a PU Studio model. Download or copy the .pumodel file again."
        ) from error


def _unpack(content: bytes, name: str) -> Model:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"{name} unpacks to over 1 GB, the limit for a model. Check where it came from.")
        manifest = json.loads(archive.read(_MANIFEST))
        if manifest["format"] > FORMAT:
            raise InputError(f"{name} was saved by a newer PU Studio. Update PU Studio to open it.")
        weights = Weights(safetensors.load(archive.read(_WEIGHTS)))
    if smoothing := manifest.get("smoothing"):
        arrays = [weights.arrays[smoothing[name]] for name in ("directions", "centre")]
        smoothing = Smoothing(Preprocessor.restore(smoothing["features"]), *arrays)
    model = Model(
        Preprocessor.restore(manifest["features"]),
        Scorer.restore(manifest["scorer"], weights),
        float(manifest["threshold"]),
        bool(manifest["calibrated"]),
        manifest["id_column"],
        dict(manifest["origin"]),
        smoothing,
    )
    # Parts that do not fit together fail here, and not halfway through a user's file.
    if isinstance(model.inputs, TablePreprocessor) and not model.inputs.encoders():
        score = model.predict_proba(typical_row(model.inputs), sparse.csr_array((1, 1)))[0, 1]
    else:
        score = model.scorer.score(np.zeros((1, model.features.width), dtype=np.float32))[0]
    if not 0 <= score <= 1:
        raise ValueError("the weights are not numbers")
    return model
