"""Double PU on a Gaussian mixture and on bank-full, by the protocol in docs/benchmarks.md.

python -m benchmarks.double --data DIR [--method NAME[:KEY=VALUE,...]]...
"""

import argparse
import itertools
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from benchmarks.protocol import classifier_for, print_means
from pu_core.data.columns import typed
from pu_core.data.label_columns import find_positives
from pu_core.data.masking import LabelMasking
from pu_core.evaluation.metrics import auc
from pu_core.io.tables.reader import read_file
from pu_core.methods.registry import CEILING

ENTRIES = ["double-pu", "double-pu:model=linear", "auto", "auto:targeting=interest-only", "nnpu", CEILING]


def mixture(seed: int, n_rows: int) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """Synthetic targets, loyal and uninterested in shares of 0.3, 0.2 and 0.5: rows, interest, loyalty."""
    rng = np.random.default_rng(seed)
    kinds = rng.choice(3, n_rows, p=[0.3, 0.2, 0.5])
    rows = rng.normal(size=(n_rows, 2)) + np.array([[2, 0], [0, 2.5], [-2, -1]])[kinds]
    return pd.DataFrame(rows), kinds < 2, kinds == 1


def bank(folder: Path, loyal: str) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    cells = read_file(folder / "tables" / "bank-full.csv.gz").cells
    inputs = typed(cells.drop(columns=["y", "duration", loyal]))
    return inputs, find_positives(cells["y"]), find_positives(cells[loyal])


def measure(
    entry: str, rows: pd.DataFrame, interested: np.ndarray, loyal: np.ndarray, seed: int
) -> dict[str, float]:
    targets = interested & ~loyal
    train, test = train_test_split(np.arange(len(rows)), test_size=0.3, stratify=targets, random_state=seed)
    hiding, classifier = LabelMasking(0.5, seed=seed), classifier_for(entry, seed, device="cpu")
    labeled = hiding.apply(interested[train])[1]
    with warnings.catch_warnings(record=True) as told:
        warnings.simplefilter("always")
        if classifier.needs_truth:
            classifier.fit(rows.iloc[train], targets[train])
        else:
            classifier.fit(rows.iloc[train], labeled, loyal=hiding.mark_loyal(labeled & loyal[train]))
    scores = classifier.predict_proba(rows.iloc[test])[:, 1]
    metrics = {
        "AUC": auc(scores, targets[test]),
        "accuracy": float(((scores >= 0.5) == targets[test]).mean()),
    }
    if classifier.loyal_prior_ is not None and classifier.prior_ is not None:
        metrics["prior error"] = abs(classifier.prior_ - interested[train].mean())
        metrics["loyal prior error"] = abs(classifier.loyal_prior_ - (interested & loyal)[train].mean())
        metrics["says it cannot be estimated"] = any(
            "cannot be estimated" in str(each.message) for each in told
        )
    return metrics


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds tables/")
    parser.add_argument("--method", action="append")
    parser.add_argument("--table", action="append", choices=["mixture", "housing", "default"])
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2, 3, 4])
    arguments = parser.parse_args()
    results = []
    for table, seed in itertools.product(
        arguments.table or ["mixture", "housing", "default"], arguments.seeds
    ):
        problem = mixture(seed + 100, 6000) if table == "mixture" else bank(arguments.data, table)
        for entry in arguments.method or ENTRIES:
            key = {"name": entry, "table": table, "scenario": "", "seed": seed}
            results.append(key | measure(entry, *problem, seed))
            print(results[-1], file=sys.stderr)
    print_means("Double PU", pd.DataFrame(results))


if __name__ == "__main__":
    main()
