"""Accuracy on seven public tables, by the protocol in docs/benchmarks.md.

python -m benchmarks.tables --data DIR [--method NAME[:KEY=VALUE,...]]... [--table NAME]... [--seeds 0 1 2]
"""

import argparse
import sys
import time
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.protocol import TABLES, Trial, classifier_for, make_trial
from pu_core.evaluation.metrics import auc

METHODS = [
    "policy-weighter",
    "policy-separator",
    "biased:model=mlp",
    "nnpu",
    "upu",
    "elkan-noto",
    "supervised",
]


def measure(entry: str, trial: Trial, seed: int) -> dict[str, Any]:
    classifier = classifier_for(entry, seed, device="cpu")
    started = time.perf_counter()
    classifier.fit(trial.train, trial.train_truth if classifier._needs_truth else trial.labeled)
    seconds = time.perf_counter() - started
    return {
        "AUC": auc(classifier.predict_proba(trial.test)[:, 1], trial.test_truth),
        "accuracy": (classifier.predict(trial.test) == trial.test_truth).mean(),
        "prior error": classifier.prior_ and abs(classifier.prior_ - trial.train_truth.mean()),
        "seconds": seconds,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds tables/")
    parser.add_argument("--method", action="append")
    parser.add_argument("--table", action="append", choices=TABLES)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    arguments = parser.parse_args()

    rows = []
    for table in arguments.table or TABLES:
        for seed in arguments.seeds:
            trial = make_trial(arguments.data, table, seed)
            for entry in arguments.method or METHODS:
                rows.append({"method": entry, "table": table, "seed": seed, **measure(entry, trial, seed)})
                print(rows[-1], file=sys.stderr)
    results = pd.DataFrame(rows)
    for figure in ("AUC", "accuracy", "prior error", "seconds"):
        if results[figure].notna().any():
            means = results.pivot_table(figure, "method", "table", sort=False).astype(float)
            print(f"\n{figure}\n{means.assign(mean=means.mean(axis=1)).round(3).to_string()}")


if __name__ == "__main__":
    main()
