"""Score with model.onnx:  python score.py DATA scores.csv

DATA is a CSV file in UTF-8 with its header in the first row or, for a model of images, a folder of them.
"""

import json
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd

from pu_core.data.names import find_column
from pu_core.data.pictures import as_picture, is_image_name, pixels
from pu_core.features.columns import prepare, restore_column

FOLDER = Path(__file__).parent


def score(rows: pd.DataFrame | list[Path]) -> np.ndarray:
    """A score from 0 to 1 for each raw row of a table, or each image file."""
    features = json.loads((FOLDER / "preprocessing.json").read_bytes())["features"]
    if isinstance(rows, pd.DataFrame):
        columns = [restore_column(column) for column in features["columns"]]
        named = {column.name: rows[find_column(column.name, rows.columns)] for column in columns}
        prepared = prepare(columns, pd.DataFrame(named))
    else:
        values = pixels([as_picture(path) for path in rows], features["side"], len(features["means"]))
        prepared = ((values - np.array(features["means"])) / features["spread"]).astype(np.float32)
    session = onnxruntime.InferenceSession(FOLDER / "model.onnx", providers=["CPUExecutionProvider"])
    batches = np.array_split(prepared.reshape(len(rows), -1), 1 + len(rows) // 500)
    return np.concatenate([session.run(None, {"prepared": batch})[0] for batch in batches])


def main(data: Path, out: Path) -> None:
    threshold = json.loads((FOLDER / "preprocessing.json").read_bytes())["threshold"]
    if data.is_dir():
        scores = score(files := sorted(filter(is_image_name, data.rglob("*"))))
        table = pd.DataFrame({"file": [path.resolve() for path in files]})
    else:
        header = pd.read_csv(data, sep="\x1f", nrows=0).columns[0]
        scores = score(pd.read_csv(data, sep=max(",;\t|", key=header.count), dtype=str, na_filter=False))
        table = pd.DataFrame({"row": np.arange(1, len(scores) + 1)})
    table.assign(score=scores, predicted=(scores >= threshold).astype(int)).to_csv(out, index=False)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
