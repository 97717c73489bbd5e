"""Dividing rows so that each part keeps the table's share of known positives."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pu_core.errors import InputError, listing

HELD_OUT_SHARE = 0.2


def _positions(labeled: np.ndarray, groups: np.ndarray, seed: int) -> np.ndarray:
    """A number from 0 to 1 for each row, equal within a group, and evenly spread for either kind of row."""
    rng, groups = np.random.default_rng(seed), np.unique(groups, return_inverse=True)[1]
    known, rows = np.bincount(groups, labeled), np.bincount(groups)
    positions = np.empty(len(rows))
    for members, sizes in ((known > 0, known), (known == 0, rows)):
        order = rng.permutation(np.flatnonzero(members))
        positions[order] = (sizes[order].cumsum() - sizes[order] / 2) / max(sizes[order].sum(), 1)
    return positions[groups]


def _has_both(labeled: np.ndarray, parts: np.ndarray, fewest: int = 1) -> bool:
    counts = [np.bincount(parts[kind], minlength=max(2, parts.max() + 1)) for kind in (labeled, ~labeled)]
    return bool(np.min(counts) >= 1 and min(each[0] for each in counts) >= fewest)


def hold_out(labeled: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows that are kept and the fifth that is held out, which has a row of each kind."""
    rng = np.random.default_rng(seed)
    held = np.zeros(len(labeled), dtype=bool)
    for rows in (np.flatnonzero(labeled), np.flatnonzero(~labeled)):
        held[rng.permutation(rows)[: max(1, round(HELD_OUT_SHARE * len(rows)))]] = True
    return np.flatnonzero(~held), np.flatnonzero(held)


@dataclass(frozen=True)
class Splitter:
    """How a table's rows are held out: at random, by whole groups, or the latest."""

    groups: np.ndarray | None = None
    times: np.ndarray | None = None
    column: str | None = None  # the user's choice, which is followed or refused; copies give way

    def hold_out(self, rows: np.ndarray, labeled: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """Divide `rows`, which like `labeled` and the result refer to the whole table."""
        labeled, held = labeled[rows], None
        if self.times is not None:
            times = self.times[rows]
            if self.groups is not None:  # a group counts from its first row on
                times = pd.Series(times).groupby(self.groups[rows]).transform("min").to_numpy()
            held = times > np.quantile(times, 1 - HELD_OUT_SHARE, method="lower")
        elif self.groups is not None:
            held = _positions(labeled, self.groups[rows], seed) < HELD_OUT_SHARE
        if held is not None and _has_both(labeled, held.astype(int), fewest=2):
            return rows[~held], rows[held]
        if self.column:
            raise InputError(
                f"Splitting by {listing([self.column])} leaves a part without known positives or without "
                "unlabeled rows. Choose a column with more values, or split at random."
            )
        kept, held = hold_out(labeled, seed)
        return rows[kept], rows[held]


def assign_folds(
    labeled: np.ndarray, n_folds: int, seed: int, groups: np.ndarray | None = None
) -> np.ndarray:
    """Give each row a fold. There are fewer folds if some would lack a row of either kind."""
    rng = np.random.default_rng(seed)
    n_folds = min(n_folds, int(labeled.sum()), int((~labeled).sum()))
    if groups is not None:
        folds = (_positions(labeled, groups, seed) * n_folds).astype(int)
        if _has_both(labeled, folds):
            return folds
    folds = np.empty(len(labeled), dtype=int)
    for rows in (np.flatnonzero(labeled), np.flatnonzero(~labeled)):
        folds[rng.permutation(rows)] = np.arange(len(rows)) % n_folds
    return folds


def stratified_subsample(labeled: np.ndarray, limit: int, seed: int) -> np.ndarray:
    """Row numbers, with at most `limit` of each kind. The unlabeled rows keep their share of positives."""
    kinds = (np.flatnonzero(labeled), np.flatnonzero(~labeled))
    return np.sort(np.concatenate([rows[at_most(limit, len(rows), seed)] for rows in kinds]))


def at_most(limit: int, n_rows: int, seed: int) -> np.ndarray:
    """All row numbers, or a sorted random sample of `limit` of them."""
    if n_rows <= limit:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(seed).choice(n_rows, limit, replace=False))
