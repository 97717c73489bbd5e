"""From the arguments of `fit` to what `train` takes. A run gets the same from its `Dataset`."""

from typing import Any

import numpy as np
import pandas as pd

from pu_core.data.attachments.edges import as_graph
from pu_core.data.columns import DATE, NUMBER, kind_of, typed
from pu_core.data.duplicates.rows import duplicate_groups, duplicate_keys
from pu_core.data.label_columns import as_labels, as_marks
from pu_core.data.labels import make_labels
from pu_core.data.splitter import Splitter
from pu_core.errors import InputError, listing
from pu_core.training.pipeline import TrainingData


def read_fit_arguments(
    X: object, y: object, *, sampling: str, loyal: object, edges: object, groups: object, time: object
) -> tuple[TrainingData, Splitter, list[str]]:
    """The data, its splitter, and remarks on how the arguments were read."""
    inputs = typed(X)
    marked_loyal = None if loyal is None else as_marks(loyal, len(inputs), "loyal")
    labels, remarks = make_labels(as_labels(y, len(inputs)), sampling, marked_loyal)
    graph = None
    if edges is not None:
        graph, report = as_graph(edges, X)
        remarks += report[1:]
    times = _column(time, len(inputs), "time")
    if times is not None and kind_of(times) not in (DATE, NUMBER):
        raise InputError(f"time holds {listing(times.head(3))}. Give dates or numbers.")
    duplicates = duplicate_groups(duplicate_keys(inputs), labels.labeled) if graph is None else None
    splitter = Splitter.of(_column(groups, len(inputs), "groups"), times, duplicates)
    splitter.check(labels.labeled)
    return TrainingData(inputs, labels, graph), splitter, remarks


def _column(values: Any, n_rows: int, name: str) -> pd.Series | None:
    if values is None:
        return None
    if np.shape(values) not in ((n_rows,), (n_rows, 1)):
        raise InputError(
            f"X has {n_rows:,} rows, but {name} has the shape {np.shape(values)}. Give one value a row."
        )
    return pd.DataFrame(values).iloc[:, 0].reset_index(drop=True).rename(name)
