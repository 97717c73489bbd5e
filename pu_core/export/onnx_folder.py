"""The ONNX export: the scorer, any encoder, the preprocessing, and the package that prepares rows."""

import json
import subprocess
import sys
import tempfile
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from pu_core.errors import InputError
from pu_core.features.encoder import TextEncoder
from pu_core.files import write_bytes, write_folder
from pu_core.locations import PACKAGE
from pu_core.scorers.model import Model

TOLERANCE = 1e-4
TOLERANCE_WITH_ENCODER = 1e-3
_ROWS_WITH_ENCODER = 100
_SCRIPT = '''"""Score without PU Studio, as README.txt describes."""

import sys
from functools import cache
from pathlib import Path

from preparing.scoring import ExportedModel, main

FOLDER = Path(__file__).parent


@cache
def _model():
    return ExportedModel(FOLDER)


def score(rows, edges=None):
    """A score from 0 to 1 for each raw row of a table, or each image file."""
    return _model().score(rows, edges)


if __name__ == "__main__":
    main(FOLDER, sys.argv[1:])
'''
_README = """This model scores without PU Studio.

{usage}

Or in Python, in this folder:

import pandas as pd
from score import score
scores = score({rows})

The package preparing/ turns raw rows into the input of model.onnx ("prepared", float32), by the numbers in
preprocessing.json{encoder}. The graph's output is "score". Scores are in the order of the rows.

score.py switches ONNX Runtime's telemetry off. A program that loads ONNX Runtime before it, or without it,
must set ORT_DISABLE_TELEMETRY=1 itself.
"""


def export_onnx(model: Model, rows: pd.DataFrame | None = None) -> tuple[dict[str, bytes], float]:
    """The files by path, and the largest gap between their scores and the model's, which was small enough."""
    from pu_core.export.onnx_graph import onnx_bytes
    from pu_core.preparing.scoring import PREPROCESSING, SCORER

    encoder = _encoder_files(model)
    stored = {
        "threshold": model.threshold,
        "id_column": model.id_column,
        "missing": model.missing_codes,
        "spellings": dict(model.reading.spellings),
    }
    texts = {
        PREPROCESSING: json.dumps(stored | model.preprocessor.store(np.ndarray.tolist)),
        "score.py": _SCRIPT,
        "requirements.txt": "\n".join([*_requirements(model), ""]),
        "README.txt": _readme(model),
    }
    files = {
        SCORER: onnx_bytes(model.scorer, model.preprocessor.width),
        **encoder,
        **{name: text.encode() for name, text in texts.items()},
        **{f"preparing/{path.name}": path.read_bytes() for path in (PACKAGE / "preparing").glob("*.py")},
    }
    gap = _largest_gap(files, model, rows.head(_ROWS_WITH_ENCODER) if encoder and rows is not None else rows)
    if not gap <= (TOLERANCE_WITH_ENCODER if encoder else TOLERANCE):
        raise InputError(
            f"The ONNX form's scores were off by up to {gap:.2g}, so it is not offered. Use the .pumodel "
            "file."
        )
    return files, gap


def _requirements(model: Model) -> list[str]:
    """All that the export needs installed."""
    packages = ["numpy", "pandas>=3", "pillow", "onnxruntime"]
    if model.needs_edges:
        packages.append("scipy")
    if any(isinstance(encoder, TextEncoder) for encoder in model.preprocessor.encoders()):
        packages.append("tokenizers")
    return packages


def usage(model: Model) -> str:
    data = "images/" if model.preprocessor.picture_columns else "new.csv"
    edges = " edges.csv" if model.needs_edges else ""
    return f"pip install -r requirements.txt\npython score.py {data} scores.csv{edges}"


def _readme(model: Model) -> str:
    rows = (
        '["a.png", "b.png"]'
        if model.preprocessor.picture_columns
        else 'pd.read_csv("new.csv", index_col=False)'
    )
    if model.needs_edges:
        rows += ', pd.read_csv("edges.csv")'
    encoders = model.preprocessor.encoders()
    credit = f" and with encoder.onnx, which is {encoders[0].name} under its own licence" if encoders else ""
    return _README.format(usage=usage(model), rows=rows, encoder=credit)


def _encoder_files(model: Model) -> dict[str, bytes]:
    from pu_core.preparing.encoders import NETWORK, TOKENIZER

    if not (encoders := model.preprocessor.encoders()):
        return {}
    if (folder := encoders[0].onnx_folder()) is None:  # all the columns of a model share one
        raise InputError(
            f"The encoder {encoders[0].name} could not be converted to ONNX. Use the .pumodel file, or train "
            "with another encoder."
        )
    return {name: (folder / name).read_bytes() for name in (NETWORK, TOKENIZER) if (folder / name).exists()}


def _largest_gap(files: dict[str, bytes], model: Model, rows: pd.DataFrame | None) -> float:
    """Run the script as its user will."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_folder(folder, files)
        trial, names = model.preprocessor.save_onnx_trial(rows, folder / "data", model.id_column)
        command = [sys.executable, "score.py", "data", "out.csv"]
        pairs = None
        if model.needs_edges:
            pairs = np.random.default_rng(0).integers(len(names), size=(2 * len(names), 2))
            edges = pd.DataFrame(np.array(names)[pairs], columns=["source", "target"])
            write_bytes(folder / "edges.csv", edges.to_csv(index=False).encode())
            command.append("edges.csv")
        with warnings.catch_warnings(action="ignore"):  # about the trial's rows and edges
            expected = replace(model, id_column=None).predict_proba(trial, pairs)[:, 1]
        child = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if child.returncode:
            cause = child.stderr.strip().rpartition("\n")[2]
            raise InputError(f"The ONNX form could not be checked ({cause}). Use the .pumodel file.")
        scored = pd.read_csv(folder / "out.csv")
        if "row" in scored:  # a trial row may look like a total, and be skipped
            expected = expected[scored["row"] - 1]
        return float(np.abs(scored["score"].to_numpy() - expected).max())
