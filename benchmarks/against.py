"""`auto` from the command line on the seven tables, beside another checkout of this project.

python -m benchmarks.against --data DIR --other CHECKOUT
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from benchmarks.protocol import TABLES
from pu_core.data.label_columns import find_positives
from pu_core.data.masking import LabelMasking
from pu_core.evaluation.metrics import auc
from pu_core.io.tables.reader import read_file


def run(checkout: Path, table: Path) -> dict[str, float]:
    """Seconds from the file to the ranking, and the true AUC of that ranking."""
    with tempfile.TemporaryDirectory() as folder:
        command = [
            sys.executable,
            "-m",
            "pu_core.cli",
            "train",
            str(table),
            "--label=known",
            "--truth=true_class",
        ]
        command += [f"--out={folder}/m.pumodel", f"--ranking={folder}/r.csv"]
        started = time.perf_counter()
        subprocess.run(
            command,
            cwd=checkout,
            env={**os.environ, "PU_STUDIO_HOME": folder},
            check=True,
            capture_output=True,
        )
        seconds, ranking = time.perf_counter() - started, pd.read_csv(f"{folder}/r.csv")
    truth = pd.read_csv(table)["true_class"].to_numpy()[ranking["row"] - 1] == 1
    return {"seconds": seconds, "AUC": auc(ranking["score"].to_numpy(), truth)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds tables/")
    parser.add_argument("--other", type=Path, required=True)
    arguments, rows = parser.parse_args(), []
    for name, (file, target, positive, dropped) in TABLES.items():
        cells = read_file(arguments.data / "tables" / f"{file}.csv.gz").cells
        truth = find_positives(cells[target], positive)
        marks = {"known": 1 * LabelMasking(0.3).apply(truth)[1], "true_class": 1 * truth}
        with tempfile.TemporaryDirectory() as folder:
            cells.drop(columns=[target, *dropped]).assign(**marks).to_csv(
                path := Path(folder, "table.csv"), index=False
            )
            for version, checkout in (("other", arguments.other), ("this", Path.cwd())):
                rows.append({"table": name, "version": version, **run(checkout, path)})
    results = pd.DataFrame(rows).pivot(index="table", columns="version")
    print(pd.concat([results, results.mean().to_frame("mean").T]).round(4).to_string())


if __name__ == "__main__":
    main()
