"""Finding images that are copies of each other, though resized, recompressed or lightened."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from pu_core.devices import cores
from pu_core.preparing.pictures import opened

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
