"""Dividing rows into held-out parts and folds. Nothing else in the package does."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from pu_core.data.columns import kind_of, with_kinds
from pu_core.errors import InputError, listing
from pu_core.preparing.cells import as_categories

HELD_OUT_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Splitter:
    """How rows are divided: at random, by whole groups, by time, or by both.

    Every part has known positives and unlabeled rows. scikit-learn's splitters cannot follow groups and
    time at once, and its stratified one for groups loops over them in Python.
    """

    groups: np.ndarray | None = None  # rows with equal numbers stay together
    times: np.ndarray | None = None  # ranks
    column: str | None = None  # what the user chose to split by; without it, groups are duplicates

    @classmethod
    def of(
        cls,
        groups: pd.Series | None,
        times: pd.Series | None,
        duplicates: np.ndarray | None,
        ids: pd.Series | None = None,
    ) -> Self:
        """From the user's columns. If there are none, the groups are those of `duplicates`.

        Rows that share one of `ids` stay together too, unless they are split by time alone.
        """
        if groups is None and times is None:
            return cls(_joined(duplicates, ids))
        numbers = ranks = None
        if groups is not None:
            numbers = _joined(_numbered(groups), ids)
            column = groups.name
        if times is not None:
            values = with_kinds(times.to_frame("time"), {"time": kind_of(times)})["time"]
            ranks = values.rank(method="dense").fillna(0).to_numpy()
            column = times.name
        return cls(numbers, ranks, str(column))

    def take(self, rows: np.ndarray) -> Self:
        """The splitter of some rows, given by number or by a mask."""
        return replace(
            self,
            groups=None if self.groups is None else self.groups[rows],
            times=None if self.times is None else self.times[rows],
        )

    def keeping_together(self, keys: np.ndarray) -> "Splitter":
        """Keep rows with equal keys together, unless the user chose how to split."""
        return self if self.column else Splitter(keys)

    def holdout(self, labeled: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """The numbers of the rows that are kept, and of the fifth that is held out: by time, the latest."""
        held = None
        if self.times is not None:
            times = self._times_of_groups()
            held = times > np.quantile(times, 1 - HELD_OUT_SHARE, method="lower")
        elif self.groups is not None:
            held = _shuffled_positions(labeled, self.groups, seed) < HELD_OUT_SHARE
        if held is None or not _each_has_both(labeled, held.astype(int), fewest_in_first=2):
            if self.column:
                raise self._refusal()
            held = _random_holdout(labeled, seed)
        return np.flatnonzero(~held), np.flatnonzero(held)

    def folds(self, labeled: np.ndarray, n_folds: int, seed: int) -> np.ndarray:
        """Each row's fold, from 0. By time, the folds are periods, and the last is the latest.

        There are fewer folds if some would lack a row of either kind. They are random only if not even two
        can be made, as within a part whose known positives all share one group.
        """
        n_folds = min(n_folds, int(labeled.sum()), int((~labeled).sum()))
        folds = self._whole_folds(labeled, n_folds, seed)
        return _random_folds(labeled, n_folds, seed) if folds is None else folds

    def check(self, labeled: np.ndarray) -> None:
        """Refuse a choice of the user's that no folds can follow."""
        if self.column and self._whole_folds(labeled, 5, 0) is None:
            raise self._refusal()

    def _whole_folds(self, labeled: np.ndarray, n_folds: int, seed: int) -> np.ndarray | None:
        if self.times is not None:
            positions = _ordered_positions(labeled, self._times_of_groups())
        elif self.groups is not None:
            positions = _shuffled_positions(labeled, self.groups, seed)
        else:
            return None
        for count in range(n_folds, 1, -1):
            # A large group can span a whole fold, which leaves a gap in the numbers.
            folds = np.unique(np.minimum((positions * count).astype(int), count - 1), return_inverse=True)[1]
            if _each_has_both(labeled, folds):
                return folds
        return None

    def _times_of_groups(self) -> np.ndarray:
        """A group counts from its first row on."""
        times = pd.Series(self.times)
        return (times if self.groups is None else times.groupby(self.groups).transform("min")).to_numpy()

    def _refusal(self) -> InputError:
        return InputError(
            f"Splitting by {listing([self.column])} leaves a part without known positives or without "
            "unlabeled rows. Choose a column with more values, or split at random."
        )


def _numbered(groups: pd.Series) -> np.ndarray:
    """A row without a group is a group of its own."""
    keys = as_categories(groups)
    return np.where(keys == "", len(keys.categories) + np.arange(len(keys)), keys.codes)


def _joined(groups: np.ndarray | None, ids: pd.Series | None) -> np.ndarray | None:
    """The smallest groups that divide neither one of `groups` nor the rows of one ID."""
    if ids is None:
        return groups
    cases = _numbered(ids)
    if groups is None:
        return cases
    cases = cases + groups.max() + 1
    links = sparse.coo_array((np.ones(len(cases)), (groups, cases)), shape=(cases.max() + 1,) * 2)
    return connected_components(links, directed=False)[1][groups]


def _shuffled_positions(labeled: np.ndarray, groups: np.ndarray, seed: int) -> np.ndarray:
    """A number from 0 to 1 for each row, equal within a group, and evenly spread for either kind of row."""
    rng = np.random.default_rng(seed)
    groups = np.unique(groups, return_inverse=True)[1]
    known = np.bincount(groups, labeled)
    rows = np.bincount(groups)
    positions = np.empty(len(rows))
    for members, sizes in ((known > 0, known), (known == 0, rows)):
        order = rng.permutation(np.flatnonzero(members))
        positions[order] = (sizes[order].cumsum() - sizes[order] / 2) / max(sizes[order].sum(), 1)
    return positions[groups]


def _ordered_positions(labeled: np.ndarray, times: np.ndarray) -> np.ndarray:
    """For each row, the share of the known positives that came before it, counting half of those with it."""
    moments = np.unique(times, return_inverse=True)[1]
    known = np.bincount(moments, labeled)
    return ((known.cumsum() - known / 2) / max(known.sum(), 1))[moments]


def _each_has_both(labeled: np.ndarray, parts: np.ndarray, fewest_in_first: int = 1) -> bool:
    """Whether there are two parts or more, and each has known positives and unlabeled rows."""
    counts = np.array(
        [np.bincount(parts[kind], minlength=max(2, parts.max() + 1)) for kind in (labeled, ~labeled)]
    )
    return bool(counts.min() >= 1 and counts[:, 0].min() >= fewest_in_first)


def _random_holdout(labeled: np.ndarray, seed: int) -> np.ndarray:
    # Stored runs compare with new ones seed by seed, so these draws must never change.
    rng = np.random.default_rng(seed)
    held = np.zeros(len(labeled), dtype=bool)
    for rows in (np.flatnonzero(labeled), np.flatnonzero(~labeled)):
        held[rng.permutation(rows)[: max(1, round(HELD_OUT_SHARE * len(rows)))]] = True
    return held


def _random_folds(labeled: np.ndarray, n_folds: int, seed: int) -> np.ndarray:
    rng = np.random.default_rng(seed)
    folds = np.empty(len(labeled), dtype=int)
    for rows in (np.flatnonzero(labeled), np.flatnonzero(~labeled)):
        folds[rng.permutation(rows)] = np.arange(len(rows)) % n_folds
    return folds
