"""TIcE: Bekker and Davis 2018, "Estimating the class prior in PU data through decision tree induction"."""

import heapq
import itertools

import numpy as np
from scipy.stats import rankdata

from pu_core.data.splitter import Splitter
from pu_core.priors.proportion import MixtureProportion, from_label_frequency

_FOLDS = 5
_MOST_SPLITS = 500
_FEWEST_ROWS = 10


def lower_bound(labeled: float, rows: int, frequency: float, delta: float) -> float:
    """A subset that is rich in known positives bounds the label frequency from below."""
    return labeled / rows - (frequency * (1 - frequency) * (1 - delta) / (delta * rows)) ** 0.5


def tice(prepared: np.ndarray, labeled: np.ndarray, splitter: Splitter, seed: int) -> MixtureProportion:
    """The range is that of the five folds."""
    # Cuts at fixed quarters of a column's range would be defeated by skew, so they cut its ranks.
    quarters = np.minimum(4 * (rankdata(prepared, axis=0) - 1) / len(prepared), 3).astype(np.int8)
    folds = splitter.folds(labeled, _FOLDS, seed)
    frequency = 0.5
    for _ in range(2):
        bounds = [_best_bound(quarters, labeled, folds == fold, frequency) for fold in np.unique(folds)]
        frequency = float(np.mean(bounds))
    return MixtureProportion(
        *(from_label_frequency(each, labeled) for each in (frequency, max(bounds), min(bounds)))
    )


def _best_bound(quarters: np.ndarray, labeled: np.ndarray, grows: np.ndarray, frequency: float) -> float:
    """Grow a tree on one fold, and bound the label frequency on the others."""
    delta = max(0.025, 1 / (1 + 0.004 * (~grows).sum()))
    width = quarters.shape[1]
    best = float(labeled.mean())
    order = itertools.count()
    # A heap of: minus the node's bound, a tie-break, its rows of each part, and its unused columns.
    nodes = [(0.0, next(order), np.flatnonzero(grows), np.flatnonzero(~grows), np.ones(width, dtype=bool))]
    for _ in range(_MOST_SPLITS):
        if not nodes:
            break
        _, _, tree, estimation, unused = heapq.heappop(nodes)
        cells = quarters[tree] + 4 * np.arange(width)
        rows = np.bincount(cells.ravel(), minlength=4 * width).reshape(-1, 4)
        hits = np.bincount(cells[labeled[tree]].ravel(), minlength=4 * width).reshape(-1, 4)
        usable = unused & (rows.max(axis=1) < len(tree))
        if not usable.any():
            continue
        column = int(np.argmax(np.where(usable, (hits / (rows + 5)).max(axis=1), -1)))
        for quarter in range(4):
            child = tree[quarters[tree, column] == quarter]
            counted = estimation[quarters[estimation, column] == quarter]
            if len(counted) < _FEWEST_ROWS:
                continue
            best = max(best, lower_bound(labeled[counted].sum(), len(counted), frequency, delta))
            if len(child) > _FEWEST_ROWS and 0 < (known := labeled[child].sum()) < len(child):
                promise = lower_bound(known, len(child), frequency, delta)
                heapq.heappush(
                    nodes, (-promise, next(order), child, counted, unused & (np.arange(width) != column))
                )
    return best
