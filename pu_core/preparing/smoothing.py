"""Smoothing each node's prepared columns along a graph's edges."""

from collections.abc import Iterable

import numpy as np
from scipy import sparse

COMPONENTS = 128
ROUNDS = 10
FROM_NEIGHBOURS = 0.85


def scaled(rows: np.ndarray) -> np.ndarray:
    """In a wide table, as of word counts, a row's length says little about its kind."""
    if rows.shape[1] < COMPONENTS:
        return rows
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(lengths > 0, lengths, 1)


def projected(batches: Iterable[np.ndarray], directions: np.ndarray) -> np.ndarray:
    """Each node's own vector, from batches of its prepared columns."""
    return np.concatenate([scaled(batch) @ directions for batch in batches])


def spread(own: np.ndarray, graph: sparse.csr_array) -> np.ndarray:
    """Each node takes most of its value from itself and its neighbours, round after round."""
    neighbourhoods = (graph.sum(axis=1) + 1)[:, None]
    values = own
    for _ in range(ROUNDS):
        values = FROM_NEIGHBOURS * (graph @ values + values) / neighbourhoods + (1 - FROM_NEIGHBOURS) * own
    return values


def centred(smoothed: np.ndarray, centre: np.ndarray, directions: np.ndarray) -> np.ndarray:
    vectors = smoothed - centre
    return scaled(vectors) * np.float32(4) if len(directions) > COMPONENTS else vectors
