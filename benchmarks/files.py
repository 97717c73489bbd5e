"""The nine public tables as their users get them: training from the command line, and the ONNX export.

python -m benchmarks.files --data DIR --python PYTHON    (one with only numpy, pandas, pillow and onnxruntime)
"""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from benchmarks.protocol import TABLES, TEXT_TABLES, classifier_for
from pu_core.cli import main as pu_studio
from pu_core.data.label_columns import find_positives
from pu_core.data.masking import LabelMasking
from pu_core.export.onnx_folder import export_onnx
from pu_core.io.tables.reader import read_file
from pu_core.scorers.model import Model

ALL_TABLES = TABLES | TEXT_TABLES | {"marketing": ("marketing_campaign", "Response", "1", ["ID"])}


def onnx_gap(model: Model, rows: pd.DataFrame, python: str, folder: Path) -> float:
    for name, content in export_onnx(model)[0].items():
        (folder / name).write_bytes(content)
    rows.to_csv(folder / "test.csv", index=False)
    subprocess.run([python, "-E", "score.py", "test.csv", "out.csv"], cwd=folder, check=True)
    return float(np.abs(pd.read_csv(folder / "out.csv")["score"] - model.predict_proba(rows)[:, 1]).max())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds tables/")
    parser.add_argument("--python", required=True)
    arguments, gaps = parser.parse_args(), dict[str, dict[str, float]]()
    with tempfile.TemporaryDirectory() as name:
        os.environ["PU_STUDIO_HOME"], folder = name, Path(name)
        for table, (file, label, positive, dropped) in ALL_TABLES.items():
            path = arguments.data / "tables" / f"{file}.csv.gz"
            value = ["--positive", positive] * (table in ("adult", "sms"))
            assert pu_studio(["train", str(path), "--label", label, *value, "--out", str(folder / "m")]) == 0
            cells = read_file(path).cells
            truth = find_positives(cells[label], positive)
            train, test, known, _ = train_test_split(
                cells.drop(columns=[label, *dropped]), truth, test_size=0.3, stratify=truth, random_state=0
            )
            labeled = LabelMasking(0.3).apply(known)[1]
            for entry in ("auto", "biased", "biased:model=linear", "nnpu:epochs=10"):
                model = classifier_for(entry, 0).fit(train, labeled).model_
                gaps.setdefault(entry, {})[table] = onnx_gap(model, test, arguments.python, folder)
    print(
        f"All trained. The largest gap of ONNX scores:\n{pd.DataFrame(gaps).to_string(float_format='%.0e')}"
    )


if __name__ == "__main__":
    main()
