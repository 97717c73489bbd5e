"""Seeded samples of rows, to bound the cost of a step."""

import numpy as np

from pu_core.data.labels import Labels


def stratified_subsample(labeled: np.ndarray, limit: int, seed: int) -> np.ndarray:
    """Row numbers, with at most `limit` of each kind. The unlabeled rows keep their share of positives."""
    kinds = (np.flatnonzero(labeled), np.flatnonzero(~labeled))
    return np.sort(np.concatenate([rows[at_most(limit, len(rows), seed)] for rows in kinds]))


def at_most(limit: int, n_rows: int, seed: int) -> np.ndarray:
    """All row numbers, or a sorted random sample of `limit` of them."""
    if n_rows <= limit:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(seed).choice(n_rows, limit, replace=False))


def weighted_subsample(labels: Labels, most: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """At most `most` rows of each kind, reviewed or not, and how many rows each of them stands for."""
    reviews = labels.reviews
    counts = np.zeros(len(labels))
    for kind in (labels.labeled, labels.undecided, reviews.positive, reviews.negative):
        members = np.flatnonzero(kind)
        counts[members[at_most(most, len(members), seed)]] = max(1, len(members) / most)
    rows = np.flatnonzero(counts)
    return rows, counts[rows]
