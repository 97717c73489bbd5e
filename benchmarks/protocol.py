"""The table protocol: which tables, how they are split, and how labels are hidden."""

import argparse
import itertools
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from benchmarks import scarce
from benchmarks.trial import Trial
from pu_core.data.columns import typed
from pu_core.data.label_columns import find_positives
from pu_core.data.masking import LabelMasking
from pu_core.data.sampling import CASE_CONTROL
from pu_core.io.tables.reader import read_file
from pu_core.methods.base import PUClassifier
from pu_core.methods.registry import find_method

SCENARIOS = {"30%": 0.3, "5%": 0.05, CASE_CONTROL: None}  # the share of positives that is labeled
SCARCE: dict[str, Callable[[Trial], Trial]] = {"few": scarce.few, "biased": scarce.biased}
SCARCE |= {name: partial(scarce.labelled, labelling=name) for name in scarce.LABELLINGS}

# name: (file, class column, positive value, dropped columns)
TABLES = {
    "bank": ("bank-full", "y", "yes", ["duration"]),
    "adult": ("adult", "income", ">50K", []),
    "spambase": ("spambase", "spam", "1", []),
    "telco": ("telco_churn", "Churn", "Yes", ["customerID"]),
    "shoppers": ("online_shoppers", "Revenue", "TRUE", []),
    "mammography": ("mammography", "class", "1", []),
    "credit": ("credit_default", "default_payment_next_month", "1", ["ID"]),
}
TEXT_TABLES: dict[str, tuple[str, str, str, list[str]]] = {
    "sms": ("sms_spam", "label", "spam", [])
}  # on request


def classifier_for(entry: str, seed: int, **parameters: Any) -> PUClassifier:
    """From NAME or NAME:KEY=VALUE,KEY=VALUE."""
    name, _, pairs = entry.partition(":")
    method = find_method(name)
    texts = dict(pair.split("=") for pair in pairs.split(",") if pair)
    settings = {
        key: float(text) if key == "prior" else method.setting(key).parse(text) for key, text in texts.items()
    }
    return method.build(random_state=seed, **parameters, **settings)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds tables/")
    parser.add_argument("--table", action="append", choices=TABLES | TEXT_TABLES)
    parser.add_argument(
        "--scenario",
        action="append",
        choices=SCENARIOS | SCARCE,
        metavar="NAME",
        help="30%%, 5%%, case-control, few, biased, or a labelling",
    )
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--peers", action="store_true", help="also run the rivals")


def trials(arguments: argparse.Namespace) -> Iterator[Trial]:
    for table in arguments.table or TABLES:
        file, target, positive, dropped = (TABLES | TEXT_TABLES)[table]
        cells = read_file(arguments.data / "tables" / f"{file}.csv.gz").cells
        inputs, truth = typed(cells.drop(columns=[target, *dropped])), find_positives(cells[target], positive)
        for scenario, seed in itertools.product(arguments.scenario or ["30%"], arguments.seeds):
            train, test, train_truth, test_truth = train_test_split(
                inputs, truth, test_size=0.3, stratify=truth, random_state=seed
            )
            rows, labeled = _hide(train_truth, SCENARIOS.get(scenario, 0.3), seed)
            key = {"table": table, "scenario": scenario, "seed": seed}
            trial = Trial(key, train.iloc[rows], labeled, train_truth[rows], test, test_truth)
            yield SCARCE[scenario](trial) if scenario in SCARCE else trial


def _hide(truth: np.ndarray, label_frequency: float | None, seed: int) -> tuple[np.ndarray, np.ndarray]:
    if label_frequency:
        return LabelMasking(label_frequency, seed=seed).apply(truth)
    first, second = np.array_split(np.random.default_rng(seed).permutation(len(truth)), 2)
    positives = first[truth[first]][: round(0.6 * truth[first].sum())]
    rows = np.sort(np.concatenate([positives, second]))
    return rows, np.isin(rows, positives)


def print_by_scenario(results: pd.DataFrame) -> None:
    """Means over tables and seeds, and medians of widths."""
    groups = results.drop(columns=["table", "seed"]).groupby(["name", "scenario"], sort=False)
    ways = {name: "median" if name.startswith("width") else "mean" for name in groups.first()}
    print(groups.agg(ways).T.round(3).to_string())


def print_means(scenario: str, results: pd.DataFrame) -> None:
    for figure in results.columns.drop(["name", "table", "scenario", "seed"]):
        means = results.pivot_table(figure, "name", "table", sort=False)
        print(f"\n{figure}, {scenario}\n{means.assign(mean=means.mean(axis=1)).round(4).to_string()}")
