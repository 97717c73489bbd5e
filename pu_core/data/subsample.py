"""Seeded samples of rows, to bound the cost of a step."""

import numpy as np


def stratified_subsample(labeled: np.ndarray, limit: int, seed: int) -> np.ndarray:
    """Row numbers, with at most `limit` of each kind. The unlabeled rows keep their share of positives."""
    kinds = (np.flatnonzero(labeled), np.flatnonzero(~labeled))
    return np.sort(np.concatenate([rows[at_most(limit, len(rows), seed)] for rows in kinds]))


def at_most(limit: int, n_rows: int, seed: int) -> np.ndarray:
    """All row numbers, or a sorted random sample of `limit` of them."""
    if n_rows <= limit:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(seed).choice(n_rows, limit, replace=False))
