"""Test accuracy on images, by the protocols in docs/benchmarks.md.

python -m benchmarks.images --data DIR paper --set mnist --method policy-weighter [--n 300] ...
python -m benchmarks.images --data DIR mixed --method auto --method policy-separator ...
python -m benchmarks.images --data DIR few --method contrastive ...
"""

import argparse
import itertools
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.protocol import classifier_for
from pu_core.data.masking import LabelMasking
from pu_core.evaluation.metrics import auc
from pu_core.files import Json

POSITIVE_CLASSES = {"mnist": [0, 2, 4, 6, 8], "cifar10": [0, 1, 8, 9], "fashion_mnist": [0, 2, 3, 4, 6]}
MIXED_CLASSES = ([0, 2, 3, 7, 9], [1, 2, 4, 6, 8], [0, 3, 4, 5, 9])  # each has both vehicles and animals


def load(data: Path, name: str, classes: list[int] | None = None) -> tuple[np.ndarray, ...]:
    arrays = np.load(data / "images" / f"{name}.npz")
    truth, test_truth = (
        np.isin(arrays[key], classes or POSITIVE_CLASSES[name]) for key in ("y_train", "y_test")
    )
    return arrays["x_train"], truth, arrays["x_test"], test_truth


def resampled(truth: np.ndarray, share: float, seed: int) -> np.ndarray:
    """The largest random subset of rows in which `share` are positive."""
    size = int(min(truth.sum() / share, (~truth).sum() / (1 - share))) - 1
    return LabelMasking(None, 0, size, share, seed).apply(truth)[0]


def measure(classifier: Any, images: np.ndarray, s: np.ndarray, test: np.ndarray, truth: np.ndarray) -> Json:
    started = time.perf_counter()
    classifier.fit(images, s)
    seconds, scores = time.perf_counter() - started, classifier.predict_proba(test)[:, 1]
    accuracy = float(((scores >= classifier.model_.threshold) == truth).mean())
    on_pixels = classifier.model_.preprocessor.image_shape is not None
    return {"accuracy": accuracy, "AUC": auc(scores, truth), "CNN": on_pixels, "seconds": seconds}


def paper(arguments: argparse.Namespace, entry: str, seed: int) -> Any:
    for name, n, alpha in itertools.product(arguments.set, arguments.n, arguments.alpha):
        images, truth, test, test_truth = load(arguments.data, name, arguments.classes)
        rows, labeled = LabelMasking(None, n, 3 * n, alpha, seed).apply(truth)
        kept = resampled(test_truth, alpha, seed) if arguments.resample_test else slice(None)
        classifier = classifier_for(entry, seed, sampling="case-control", device=arguments.device)
        yield {
            "case": f"{name}, n {n}, alpha {alpha}",
            **measure(classifier, images[rows], labeled, test[kept], test_truth[kept]),
        }


def mixed(arguments: argparse.Namespace, entry: str, seed: int) -> Any:
    """The paper's protocol on CIFAR-10, with positives that have nothing in common."""
    for classes in MIXED_CLASSES:
        changes = {"set": ["cifar10"], "classes": classes, "resample_test": True}
        yield from paper(argparse.Namespace(**vars(arguments) | changes), entry, seed)


def few(arguments: argparse.Namespace, entry: str, seed: int) -> Any:
    """30 known positives among 5,000 Fashion-MNIST images."""
    images, truth, test, test_truth = load(arguments.data, "fashion_mnist")
    rng = np.random.default_rng(seed)
    rows = rng.choice(len(images), 5000, replace=False)
    labeled = np.isin(np.arange(5000), rng.choice(np.flatnonzero(truth[rows]), 30, replace=False))
    classifier = classifier_for(entry, seed, device=arguments.device)
    yield {"case": "30 of 5,000", **measure(classifier, images[rows], labeled, test, test_truth)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("protocol", choices=["paper", "mixed", "few"])
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds images/")
    parser.add_argument("--method", action="append", required=True, metavar="NAME[:KEY=VALUE,...]")
    parser.add_argument("--set", nargs="+", default=["mnist", "cifar10"], choices=POSITIVE_CLASSES)
    parser.add_argument(
        "--classes", type=int, nargs="+", help="other positive classes, for the paper's protocol"
    )
    parser.add_argument("--n", type=int, nargs="+", default=[300])
    parser.add_argument("--alpha", type=float, nargs="+", default=[0.3, 0.5, 0.7])
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--resample-test", action="store_true", help="give the test set the share alpha too")
    parser.add_argument("--device", default="auto")
    arguments = parser.parse_args()

    rows = []
    for seed, entry in itertools.product(arguments.seeds, arguments.method):
        for row in {"paper": paper, "mixed": mixed, "few": few}[arguments.protocol](arguments, entry, seed):
            rows.append({"method": entry, "seed": seed, **row})
            print(rows[-1], file=sys.stderr)
    groups = pd.DataFrame(rows).groupby(["method", "case"], sort=False)
    print(
        groups.agg({"accuracy": ["mean", "std"], "AUC": "mean", "CNN": "mean", "seconds": "mean"})
        .round(3)
        .to_string()
    )


if __name__ == "__main__":
    main()
