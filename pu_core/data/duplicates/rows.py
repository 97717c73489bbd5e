"""Rows that are copies of each other."""

import numpy as np
import pandas as pd

from pu_core.data.duplicates.images import near_duplicates, sketches_of
from pu_core.preparing.pictures import PICTURE, holds_pictures


def duplicate_keys(inputs: pd.DataFrame, sketches: np.ndarray | None = None) -> np.ndarray:
    """For each row, a number that it shares with the rows that agree with it in every feature.

    Images need only nearly agree. `sketches` are theirs, if the caller has them already.
    """
    exact = pd.factorize(pd.util.hash_pandas_object(inputs, index=False, categorize=False))[0]
    if not holds_pictures(inputs):
        return exact
    near = near_duplicates(sketches_of(inputs[PICTURE]) if sketches is None else sketches)
    return np.where(_is_common(near), exact + len(near), near)


def duplicate_groups(keys: np.ndarray, labeled: np.ndarray) -> np.ndarray | None:
    """A group for each set of copies, and one for each other row; None if there are no copies."""
    copied = (np.bincount(keys)[keys] > 1) & ~_is_common(keys)
    if not copied.any() or _agree_by_chance(keys, labeled):
        return None
    return np.where(copied, keys, keys.max() + 1 + np.arange(len(keys)))


def _agree_by_chance(keys: np.ndarray, labeled: np.ndarray) -> bool:
    """With a few coarse columns, most rows repeat another. Unlike real copies, their labels often differ."""
    has_unlabeled_twin = np.isin(keys[labeled], keys[~labeled])
    return bool(2 * len(pd.unique(keys)) < len(keys) and has_unlabeled_twin.mean() > 0.2)


def _is_common(keys: np.ndarray) -> np.ndarray:
    """Rows by the hundred that agree are no copies of one case, but a common kind of case."""
    return np.bincount(keys)[keys] > max(5, len(keys) // 100)
