"""The graph methods on three citation networks, by the protocol in docs/benchmarks.md.

python -m benchmarks.graphs --data DIR [--method NAME[:KEY=VALUE,...]]... [--time dblp|generated]
"""

import argparse
import itertools
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from benchmarks.protocol import classifier_for, print_means
from pu_core import notices
from pu_core.cache import Cache
from pu_core.data.columns import typed
from pu_core.data.labels import Labels
from pu_core.data.masking import LabelMasking
from pu_core.data.sampling import SINGLE_SAMPLE
from pu_core.data.splitter import Splitter
from pu_core.preparing.edges import undirected
from pu_core.training.pipeline import TrainingData, train

GRAPHS = {"cora": 3, "citeseer": 2, "dblp": 1}  # the positive class
SELECTORS = ["pc-pul", "lp-pul", "pu-lp", "rcsvm", "ccrne", "mcls"]


def largest_component(path: Path, positive: int) -> tuple[sparse.csr_array, sparse.csr_array, np.ndarray]:
    stored = np.load(path)
    words = sparse.csr_array((stored["data"], stored["indices"], stored["indptr"]), shape=stored["shape"])
    graph = undirected(stored["edges"][:, 0], stored["edges"][:, 1], words.shape[0])
    parts = connected_components(graph)[1]
    nodes = np.flatnonzero(parts == np.bincount(parts).argmax())
    return words[nodes], graph[nodes][:, nodes], stored["labels"][nodes] == positive


def measure(entry: str, data: TrainingData, truth: np.ndarray, seed: int, cache: Cache) -> dict[str, float]:
    """It calls `train` as `fit` does, to see the reliable negatives too."""
    result = train(classifier_for(entry, seed), data, Splitter(), seed, cache=cache)
    unlabeled = data.labels.unlabeled
    flags = result.model.score_inputs(result.inputs.frame)[unlabeled] >= 0.5
    hidden = truth[unlabeled]
    metrics = {
        "accuracy": (flags == hidden).mean(),
        "F1": 2 * (flags & hidden).sum() / (flags.sum() + hidden.sum()),
    }
    if selection := result.final.step.selection:
        metrics["purity"] = 1 - truth[selection.negatives].mean()
        metrics["warned"] = notices.NEGATIVES_BY_CHANCE in result.notices
    return metrics


def generated(n_nodes: int = 200_000, n_edges: int = 1_000_000) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Synthetic: 20 communities, 5 of them positive, with 85% of the edges inside one."""
    rng = np.random.default_rng(0)
    communities, first = np.arange(n_nodes) % 20, rng.integers(n_nodes, size=n_edges)
    inside = rng.integers(n_nodes // 20, size=n_edges) * 20 + communities[first]
    second = np.where(rng.random(n_edges) < 0.85, inside, rng.integers(n_nodes, size=n_edges))
    rows = rng.normal(size=(n_nodes, 32)) + 0.3 * rng.normal(size=(20, 32))[communities]
    return rows, np.column_stack([first, second]), communities < 5


def time_pc_pul(name: str, rows: Any, edges: Any, truth: np.ndarray) -> None:
    import resource  # Windows has none, and tests import this module

    labeled, started = LabelMasking(0.25).apply(truth)[1], time.perf_counter()
    flags = classifier_for("pc-pul", 0).fit(rows, labeled, edges=edges).predict(rows, edges)
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024**2
    accuracy = (flags == truth)[~labeled].mean()
    print(
        f"PC-PUL on {name}: {time.perf_counter() - started:.1f} s, {gigabytes:.2f} GB, accuracy "
        f"{accuracy:.3f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds graphs/")
    parser.add_argument("--method", action="append")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2, 3, 4])
    parser.add_argument("--time", choices=["dblp", "generated"], help="instead, time one whole fit of PC-PUL")
    arguments = parser.parse_args()
    if arguments.time:
        real = arguments.time == "dblp"
        time_pc_pul(
            arguments.time,
            *(largest_component(arguments.data / "graphs/dblp.npz", GRAPHS["dblp"]) if real else generated()),
        )
        return
    rows = []
    for name, positive in GRAPHS.items():
        words, graph, truth = largest_component(arguments.data / "graphs" / f"{name}.npz", positive)
        inputs = typed(words)
        for frequency, seed in itertools.product((0.25, 0.05), arguments.seeds):
            labels = Labels.plain(LabelMasking(frequency, seed=seed).apply(truth)[1], SINGLE_SAMPLE)
            data, cache = TrainingData(inputs, labels, graph), Cache()
            for entry in arguments.method or [*SELECTORS, "auto"]:
                key = {"name": entry, "table": name, "scenario": f"c = {frequency}", "seed": seed}
                rows.append(key | measure(entry, data, truth, seed, cache))
    for scenario, results in pd.DataFrame(rows).groupby("scenario", sort=False):
        print_means(str(scenario), results)


if __name__ == "__main__":
    main()
