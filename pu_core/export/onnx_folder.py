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
from typing import Any

import numpy as np
import pandas as pd

from pu_core.data.columns import DATE, NUMBER, TEXT, typed
from pu_core.errors import InputError
from pu_core.features import TablePreprocessor
from pu_core.files import write_bytes
from pu_core.io.images.pictures import PICTURE
from pu_core.locations import PACKAGE
from pu_core.scorers.model import Model

TOLERANCE = 1e-4
_CHECKED_ROWS = 2000
_CHECKED_IMAGES = 50
_COPIED = (
    "errors",
    "io/tables/names",
    "io/tables/cells",
    "io/tables/dates",
    "io/images/pictures",
    "features/columns",
)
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


def no_onnx(model: Model) -> str | None:
    """Why this model cannot be exported, if it cannot."""
    if model.needs_edges:
        return "A graph model has no ONNX form: each score depends on other rows. Use its .pumodel file."
    if encoders := model.inputs.encoders():
        return (
            f"This model has no ONNX form, because it rests on the pretrained encoder {encoders[0].name}, "
            "which is not part of it. Use its .pumodel file, or train without the encoder."
        )
    return None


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


def _example_rows(model: Model) -> pd.DataFrame:
    """Rows made from the model's own record of its columns, for when no data is at hand."""
    rng = np.random.default_rng(0)
    if not isinstance(model.features, TablePreprocessor):
        return typed(rng.integers(256, size=(_CHECKED_IMAGES, 24, 24, 3), dtype=np.uint8))

    def values(column: Any) -> list[Any]:
        if column.kind == DATE:
            return [str(np.datetime64(int(day * 86400), "s")) for day in column.parts[0].knots]
        if column.kind == TEXT:
            return [" ".join(rng.choice(column.terms[:500] or ["a"], 9)) for _ in range(200)]
        return column.knots if column.kind == NUMBER else [*column.values, *list(column.rates)[:200]]

    return pd.DataFrame(
        {c.name: rng.choice([*map(str, values(c)), ""], _CHECKED_ROWS // 4) for c in model.features.columns}
    )


def export_onnx(model: Model, rows: pd.DataFrame | None = None) -> tuple[dict[str, bytes], float]:
    """The files by name, and the largest gap between their scores and the model's, which was small enough."""
    from pu_core.export.onnx_graph import onnx_bytes

    if why := no_onnx(model):
        raise InputError(why)
    data, python = (
        ("images/", '["a.png", "b.png"]') if model.takes_images else ("new.csv", 'pd.read_csv("new.csv")')
    )
    script = (PACKAGE / "export" / "standalone.py").read_text(encoding="utf-8")
    texts = {
        "preprocessing.json": json.dumps(
            {"threshold": model.threshold, "id_column": model.id_column, "features": model.features.to_json()}
        ),
        "preparing.py": _preparing_source(),
        "score.py": re.sub(r"from pu_core\S+ import", "from preparing import", script),
        "README.txt": _README.format(usage=USAGE.format(data=data), rows=python),
    }
    files = {"model.onnx": onnx_bytes(model.scorer, model.features.width)} | {
        name: text.encode() for name, text in texts.items()
    }
    rows = (
        _example_rows(model)
        if rows is None
        else model.features.select(rows.head(_CHECKED_IMAGES if model.takes_images else _CHECKED_ROWS))
    )
    gap = _largest_gap(files, model, rows)
    if not gap <= TOLERANCE:
        raise InputError(
            f"The ONNX form's scores were off by up to {gap:.2g}, so it is not offered. Use the .pumodel "
            "file."
        )
    return files, gap


def _largest_gap(files: dict[str, bytes], model: Model, rows: pd.DataFrame) -> float:
    """Run the script as its user will."""
    with tempfile.TemporaryDirectory() as name:
        folder, data = Path(name), Path(name, "data")
        for file, content in files.items():
            write_bytes(folder / file, content)
        if model.takes_images:
            data.mkdir()
            paths = [data / f"{number:05d}.png" for number in range(len(rows))]
            for path, picture in zip(paths, rows[PICTURE], strict=True):
                write_bytes(path, picture)
            expected = model.predict_proba(paths)[:, 1]
        else:
            separator = max(",;\t|", key="".join(rows.columns).count)  # the one that the script will find
            write_bytes(data, rows.to_csv(index=False, sep=separator).encode())
            expected = model.predict_proba(rows)[:, 1]
        child = subprocess.run(
            [sys.executable, "score.py", "data", "out.csv"], cwd=folder, capture_output=True, text=True
        )
        if child.returncode:
            cause = child.stderr.strip().rpartition("\n")[2]
            raise InputError(f"The ONNX form could not be checked ({cause}). Use the .pumodel file.")
        return float(np.abs(pd.read_csv(folder / "out.csv")["score"].to_numpy() - expected).max())
