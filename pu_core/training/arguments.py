"""From the arguments of `fit` to what `train` takes. A run gets the same from its `Dataset`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pu_core.data.columns import DATE, NUMBER, kind_of
from pu_core.data.duplicates import duplicate_groups, duplicate_keys
from pu_core.data.frames import FrameRows, read_rows
from pu_core.data.label_columns import as_marks
from pu_core.data.labels import make_labels
from pu_core.data.splitter import Splitter
from pu_core.data.verdicts import POSITIVE, Reviews, known_later
from pu_core.errors import InputError, counted, listing
from pu_core.preparing.edges import as_graph
from pu_core.training.pipeline import TrainingData


def read_fit_arguments(
    X: object,
    y: object,
    *,
    sampling: str,
    loyal: object,
    edges: object,
    groups: object,
    time: object,
    verdicts: Any,
    features: Sequence[str],
    are_true_classes: bool,
) -> tuple[TrainingData, Splitter, FrameRows, list[str]]:
    """The data, its splitter, what became of the columns of X, and remarks on how the arguments were read."""
    cases = None if groups is None or y is None else _column(groups, len(np.asarray(y)), "groups")
    found = np.flatnonzero(pd.Series(np.ravel([] if verdicts is None else verdicts)).isin([1]))
    rows, labeled = read_rows(X, y, sampling, features, found, are_true_classes, cases)
    inputs = rows.inputs
    marked_loyal = None if loyal is None else as_marks(loyal, len(inputs), "loyal")
    finds = pd.DataFrame({"verdict": POSITIVE}, found)
    labeled = labeled & ~known_later(labeled, np.arange(len(labeled)), finds)
    labels, remarks = make_labels(labeled, sampling, marked_loyal)
    remarks += rows.warnings
    if (said := _column(verdicts, len(inputs), "verdicts")) is not None:
        labels = labels.with_reviews(_reviews(said, labels.labeled))
    graph = None
    if edges is not None:
        graph, report = as_graph(edges, X)
        remarks += report[1:]
    times = _column(time, len(inputs), "time")
    if times is not None and kind_of(times) not in (DATE, NUMBER):
        raise InputError(f"time holds {listing(times.head(3))}. Give dates or numbers.")
    duplicates = duplicate_groups(duplicate_keys(inputs), labels.labeled) if graph is None else None
    splitter = Splitter.of(cases, times, duplicates, rows.repeating_ids)
    splitter.check(labels.labeled)
    return TrainingData(inputs, labels, graph), splitter, rows, remarks


def _column(values: Any, n_rows: int, name: str) -> pd.Series | None:
    if values is None:
        return None
    if np.shape(values) not in ((n_rows,), (n_rows, 1)):
        raise InputError(
            f"X has {n_rows:,} rows, but {name} has the shape {np.shape(values)}. Give one value a row."
        )
    return pd.DataFrame(values).iloc[:, 0].reset_index(drop=True).rename(name)


def _reviews(column: pd.Series, labeled: np.ndarray) -> Reviews:
    positive = column.isin([1]).to_numpy()
    negative = column.isin([0]).to_numpy()
    if (odd := column.notna().to_numpy() & ~positive & ~negative).any():
        raise InputError(
            f"verdicts holds {listing(column[odd].unique(), 3)}. Give 1 for a confirmed positive, 0 for a "
            "confirmed negative, and NaN where nobody looked."
        )
    if (contradicted := np.flatnonzero(negative & labeled)).size:
        raise InputError(
            f"verdicts is 0 for {counted(len(contradicted), 'known positive')}, the first in row "
            f"{contradicted[0]}. Give NaN where nobody looked."
        )
    reviews = replace(Reviews.none(len(labeled)), positive=positive & ~labeled, negative=negative)
    # Negatives alone were most likely named because they are negative, as those of --negatives are.
    return reviews if reviews.positive.any() else replace(reviews, given=negative)
