"""The command line's time, memory and AUC on two large synthetic tables, beside another checkout's.

python -m benchmarks.against --folder SCRATCH --other CHECKOUT
"""

import argparse
import json
import resource
import shutil
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.scale import measured, table


def wide_table(folder: Path) -> str:
    """1,000 rows of 5,000 columns, of which 30 set the positives apart."""
    rng = np.random.default_rng(0)
    truth = rng.random(1000) < 0.3
    numbers = rng.normal(size=(1000, 4998)) + 0.6 * truth[:, None] * (np.arange(4998) < 30)
    marks = {"bought": 1 * (truth & (rng.random(1000) < 0.5)), "true_class": 1 * truth}
    pd.DataFrame(numbers.round(3)).add_prefix("c").assign(**marks).to_csv(folder / "wide.csv", index=False)
    return "wide.csv"


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, required=True, help="for 1 GB of generated files")
    parser.add_argument("--other", type=Path, required=True)
    arguments, rows = parser.parse_args(), []
    folder = arguments.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    jobs = {
        "a million rows": f"{table(folder, 1_000_000)} --ranking best.csv",
        "5,000 columns": f"{wide_table(folder)} --method biased --set model=linear",
    }
    for job, data in jobs.items():
        for version, checkout in (("other", arguments.other), ("this", Path.cwd())):
            shutil.rmtree(folder / "workspace", ignore_errors=True)
            before, line = cpu_seconds(), f"train {data} --label bought --out m.pumodel --json"
            seconds, gigabytes, printed = measured(folder, line, checkout=checkout.resolve())
            figures = {"seconds": seconds, "CPU seconds": cpu_seconds() - before, "GB": gigabytes}
            auc = json.loads(printed)["metrics"]["true_auc"]
            rows.append({"job": job, "version": version, **figures, "AUC": auc})
    print(pd.DataFrame(rows).round(4).to_string(index=False))


if __name__ == "__main__":
    main()
