"""The ONNX export: the graph, its preprocessing, and a script that needs nothing of this package.

The script's helpers are copies of the very modules that prepare rows here, so the two cannot drift apart.
"""

import ast
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from pu_core.errors import InputError
from pu_core.files import write_bytes
from pu_core.locations import PACKAGE
from pu_core.scorers.model import Model

TOLERANCE = 1e-4
_COPIED = (
    "errors",
    "io/tables/names",
    "io/tables/cells",
    "io/tables/dates",
    "io/images/pictures",
    "features/columns",
)
# The data that the script takes, on the command line and in Python.
_EXAMPLES = {
    "row": ("new.csv", 'pd.read_csv("new.csv", index_col=False)'),
    "image": ("images/", '["a.png", "b.png"]'),
}
USAGE = """pip install numpy "pandas>=3" pillow onnxruntime
python score.py {data} scores.csv"""
_README = """This model scores without PU Studio.

{usage}

Or in Python, in this folder:

import pandas as pd
from score import score
scores = score({rows})

score.py turns raw rows into the input of model.onnx ("prepared", float32) with preparing.py and
preprocessing.json. The graph's output is "score". Scores are in the order of the rows.
"""


def _preparing_source() -> str:
    modules = [ast.parse((PACKAGE / f"{name}.py").read_bytes()).body[1:] for name in _COPIED]
    own = [node for body in modules for node in body if not getattr(node, "module", "").startswith("pu_core")]
    imports = dict.fromkeys(
        ast.unparse(node) for node in own if isinstance(node, ast.Import | ast.ImportFrom)
    )
    rest = [ast.unparse(node) for node in own if not isinstance(node, ast.Import | ast.ImportFrom)]
    return (
        "\n\n".join(['"""How PU Studio reads cells and prepares them."""', "\n".join(imports), *rest]) + "\n"
    )


def export_onnx(model: Model, rows: pd.DataFrame | None = None) -> tuple[dict[str, bytes], float]:
    """The files by name, and the largest gap between their scores and the model's, which was small enough."""
    from pu_core.export.onnx_graph import onnx_bytes

    if why := model.preprocessor.no_onnx():
        raise InputError(why)
    data, python = _EXAMPLES[model.preprocessor.input_noun]
    script = (PACKAGE / "export" / "standalone.py").read_text(encoding="utf-8")
    texts = {
        "preprocessing.json": json.dumps(
            {
                "threshold": model.threshold,
                "id_column": model.id_column,
                "features": model.preprocessor.to_json(),
            }
        ),
        "preparing.py": _preparing_source(),
        "score.py": re.sub(r"from pu_core\S+ import", "from preparing import", script),
        "README.txt": _README.format(usage=USAGE.format(data=data), rows=python),
    }
    files = {"model.onnx": onnx_bytes(model.scorer, model.preprocessor.width)} | {
        name: text.encode() for name, text in texts.items()
    }
    gap = _largest_gap(files, model, rows)
    if not gap <= TOLERANCE:
        raise InputError(
            f"The ONNX form's scores were off by up to {gap:.2g}, so it is not offered. Use the .pumodel "
            "file."
        )
    return files, gap


def _largest_gap(files: dict[str, bytes], model: Model, rows: pd.DataFrame | None) -> float:
    """Run the script as its user will."""
    with tempfile.TemporaryDirectory() as name:
        folder, data = Path(name), Path(name, "data")
        for file, content in files.items():
            write_bytes(folder / file, content)
        expected = model.predict_proba(model.preprocessor.save_onnx_trial(rows, data))[:, 1]
        child = subprocess.run(
            [sys.executable, "score.py", "data", "out.csv"], cwd=folder, capture_output=True, text=True
        )
        if child.returncode:
            cause = child.stderr.strip().rpartition("\n")[2]
            raise InputError(f"The ONNX form could not be checked ({cause}). Use the .pumodel file.")
        return float(np.abs(pd.read_csv(folder / "out.csv")["score"].to_numpy() - expected).max())
