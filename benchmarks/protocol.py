"""The table protocol: which tables, how they are split, and how labels are hidden."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from pu_core.data.columns import typed
from pu_core.data.hiding import Hiding
from pu_core.data.labels import find_positives
from pu_core.data.reader import read_file
from pu_core.methods.base import PUClassifier
from pu_core.methods.registry import find_method

LABEL_FREQUENCY = 0.3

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


@dataclass(frozen=True)
class Trial:
    train: pd.DataFrame
    labeled: np.ndarray
    train_truth: np.ndarray
    test: pd.DataFrame
    test_truth: np.ndarray


def classifier_for(entry: str, seed: int, **parameters: Any) -> PUClassifier:
    """From NAME or NAME:KEY=VALUE,KEY=VALUE."""
    name, _, pairs = entry.partition(":")
    method = find_method(name)
    texts = dict(pair.split("=") for pair in pairs.split(",") if pair)
    settings = {
        key: float(text) if key == "prior" else method.setting(key).parse(text) for key, text in texts.items()
    }
    return method.build(random_state=seed, **parameters, **settings)


def make_trial(data: Path, table: str, seed: int) -> Trial:
    file, target, positive, dropped = TABLES[table]
    cells = read_file(data / "tables" / f"{file}.csv.gz").cells
    truth = find_positives(cells[target], positive)
    inputs = typed(cells.drop(columns=[target, *dropped]))
    train, test, train_truth, test_truth = train_test_split(
        inputs, truth, test_size=0.3, stratify=truth, random_state=seed
    )
    _, labeled = Hiding(LABEL_FREQUENCY, seed=seed).apply(train_truth)
    return Trial(train, labeled, train_truth, test, test_truth)
