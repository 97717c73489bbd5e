"""The .pumodel file: a ZIP of a JSON manifest and safetensors. Nothing in it is ever executed."""

import io
import json
import zipfile
from pathlib import Path

from pydantic_core import from_json, to_json
from safetensors import numpy as safetensors

from pu_core.errors import InputError
from pu_core.features.choosing import restore_preprocessor
from pu_core.files import zipped
from pu_core.scorers import Scorer, Weights
from pu_core.scorers.model import Model

FORMAT = 4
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
        **model.preprocessor.store(weights.add),
        "scorer": model.scorer.portable().store(weights),
    }
    text = to_json(manifest)
    from_json(text, allow_inf_nan=False)  # better no file than one that scores NaN
    return zipped({_MANIFEST: text, _WEIGHTS: safetensors.save(weights.arrays)})


def open_model(path: Path) -> Model:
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
    model = Model(
        restore_preprocessor(manifest, weights.arrays),
        Scorer.restore(manifest["scorer"], weights),
        float(manifest["threshold"]),
        bool(manifest["calibrated"]),
        manifest["id_column"],
        dict(manifest["origin"]),
    )
    if not 0 <= model.threshold <= 1:
        raise ValueError("the threshold is no score")
    # Parts that do not fit together fail here, and not halfway through a user's file.
    if not 0 <= model.scorer.score(model.preprocessor.trial_row())[0] <= 1:
        raise ValueError("the weights are not numbers")
    return model
