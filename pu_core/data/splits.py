"""Dividing rows so that each part keeps the table's share of known positives."""

import numpy as np

HELD_OUT_SHARE = 0.2


def hold_out(labeled: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows that are kept and the fifth that is held out, which has a row of each kind."""
    rng = np.random.default_rng(seed)
    held = np.zeros(len(labeled), dtype=bool)
    for rows in (np.flatnonzero(labeled), np.flatnonzero(~labeled)):
        held[rng.permutation(rows)[: max(1, round(HELD_OUT_SHARE * len(rows)))]] = True
    return np.flatnonzero(~held), np.flatnonzero(held)


def assign_folds(labeled: np.ndarray, n_folds: int, seed: int) -> np.ndarray:
    """Give each row a fold. There are fewer folds if some would lack a row of either kind."""
    rng = np.random.default_rng(seed)
    n_folds = min(n_folds, int(labeled.sum()), int((~labeled).sum()))
    folds = np.empty(len(labeled), dtype=int)
    for rows in (np.flatnonzero(labeled), np.flatnonzero(~labeled)):
        folds[rng.permutation(rows)] = np.arange(len(rows)) % n_folds
    return folds


def thinned(labeled: np.ndarray, limit: int, seed: int) -> np.ndarray:
    """Row numbers, with at most `limit` of each kind. The unlabeled rows keep their share of positives."""
    kinds = (np.flatnonzero(labeled), np.flatnonzero(~labeled))
    return np.sort(np.concatenate([rows[at_most(limit, len(rows), seed)] for rows in kinds]))


def at_most(limit: int, n_rows: int, seed: int) -> np.ndarray:
    """All row numbers, or a sorted random sample of `limit` of them."""
    if n_rows <= limit:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(seed).choice(n_rows, limit, replace=False))
