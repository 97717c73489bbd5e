"""Finding the rows that agree in every feature, and the images that are nearly the same."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from pu_core.devices import cores
from pu_core.preparing.pictures import PICTURE, holds_pictures, opened

_SIDE = 16
_BLOCKS = 4
_NEIGHBOURS = 4
_NEAR = 0.06  # the root mean square difference of two sketches, each scaled to a spread of 1
_BATCH = 5000


def sketches_of(pictures: Iterable[bytes]) -> np.ndarray:
    """uint8 of shape (pictures, side, side, 3)."""

    def sketch(picture: bytes) -> np.ndarray:
        image = opened(picture)
        image.draft(None, (2 * _SIDE, 2 * _SIDE))
        return np.asarray(image.convert("RGB").resize((_SIDE, _SIDE)))

    with ThreadPoolExecutor(min(8, cores())) as threads:
        return np.stack(list(threads.map(sketch, pictures)))


def near_duplicates(sketches: np.ndarray) -> np.ndarray:
    """For each sketch, a number that it shares with its copies."""
    batches = np.array_split(np.arange(len(sketches)), 1 + len(sketches) // _BATCH)
    blocks = (-1, _BLOCKS, _SIDE // _BLOCKS, _BLOCKS, _SIDE // _BLOCKS, 3)
    outlines = np.concatenate([_scaled(sketches[rows]).reshape(blocks).mean((2, 4, 5)) for rows in batches])
    # Outlines differ no more than their sketches do, so a search among those loses no copy.
    distinct, firsts, places = np.unique(
        outlines.reshape(len(outlines), -1).round(3), axis=0, return_index=True, return_inverse=True
    )
    found = KDTree(distinct).query(distinct, _NEIGHBOURS, distance_upper_bound=_NEAR * _BLOCKS, workers=-1)[1]
    pairs = []
    for rows in batches:
        at, rank = np.nonzero(found[places[rows]] < len(distinct))
        ours = rows[at]
        theirs = firsts[found[places[rows[at]], rank]]
        gaps = ((_scaled(sketches[ours]) - _scaled(sketches[theirs])) ** 2).mean((1, 2, 3))
        pairs.append(np.array([ours, theirs])[:, gaps < _NEAR**2])
    first, second = np.hstack(pairs)
    links = sparse.coo_array((np.ones(len(first)), (first, second)), shape=(len(sketches),) * 2)
    return connected_components(links, directed=False)[1]


def _scaled(sketches: np.ndarray) -> np.ndarray:
    values = sketches.astype(np.float32)
    values -= values.mean((1, 2, 3), keepdims=True)
    return values / np.maximum(values.std((1, 2, 3), keepdims=True), 1)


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
