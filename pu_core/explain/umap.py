"""UMAP: McInnes, Healy and Melville 2018, "Uniform manifold approximation and projection".

It departs from the paper in three ways. It starts from the PCA map, and not from a spectral one. The map's
similarity is 1 / (1 + d^2), the paper's curve with a = b = 1. And all the moves of an epoch are made at
once, so NumPy can do them, where the authors' package first compiles for a minute.
"""

import numpy as np
from scipy import sparse
from sklearn.neighbors import NearestNeighbors

from pu_core.explain.embedding import Plane

_NEIGHBOURS = 15
_EPOCHS = 200
_NEGATIVE_SAMPLES = 5
_LEARNING_RATE = 0.5
_LONGEST_MOVE = 4.0
_START_WIDTH = 10.0


def fuzzy_graph(points: np.ndarray) -> sparse.coo_array:
    """How surely each two rows are neighbours: 1 for a row's nearest, and less the further they lie."""
    count = min(_NEIGHBOURS, len(points) - 1)
    distances, neighbours = NearestNeighbors(n_neighbors=count).fit(points).kneighbors()
    beyond_nearest = distances - distances[:, :1]
    # Bisect for each row's bandwidth, at which its weights sum to log2(count).
    low, high = np.zeros((len(points), 1)), 10 * beyond_nearest[:, -1:] + 1e-9
    for _ in range(20):
        bandwidth = (low + high) / 2
        weights = np.exp(-beyond_nearest / bandwidth)
        is_wide = weights.sum(axis=1, keepdims=True) > np.log2(count)
        low, high = np.where(is_wide, low, bandwidth), np.where(is_wide, bandwidth, high)
    rows = np.repeat(np.arange(len(points)), count)
    directed = sparse.csr_array((weights.ravel(), (rows, neighbours.ravel())), shape=(len(points),) * 2)
    return (directed + directed.T - directed * directed.T).tocoo()


def umap_coordinates(points: np.ndarray, seed: int) -> np.ndarray:
    """A place on a plane for each point."""
    rng = np.random.default_rng(seed)
    graph = fuzzy_graph(points)
    start = Plane.fit(points).project(points)
    start = _START_WIDTH * start / (np.ptp(start) or 1) + rng.normal(scale=1e-3, size=start.shape)
    places = (start[:, 0] + 1j * start[:, 1]).astype(np.complex64)  # one number is a point of the plane

    for epoch in range(_EPOCHS):
        is_drawn = rng.random(graph.nnz) < graph.data
        heads, tails = graph.row[is_drawn], graph.col[is_drawn]
        own = places[heads]
        to_neighbour = places[tails] - own
        pull = 2 * to_neighbour / (1 + _squared(to_neighbour))

        from_others = own - places[rng.integers(len(places), size=(_NEGATIVE_SAMPLES, len(heads)))]
        squared = _squared(from_others)
        push = from_others * (2 / ((1e-3 + squared) * (1 + squared)))

        # An edge pulls both of its ends, and stands in the graph once for each.
        moves = 2 * pull + _clipped(push).sum(axis=0)
        across, up = (np.bincount(heads, part, len(places)) for part in (moves.real, moves.imag))
        places += (1 - epoch / _EPOCHS) * _LEARNING_RATE * _clipped((across + 1j * up).astype(np.complex64))
    return np.column_stack([places.real, places.imag])


def _squared(gaps: np.ndarray) -> np.ndarray:
    return gaps.real**2 + gaps.imag**2


def _clipped(moves: np.ndarray) -> np.ndarray:
    return moves.view(np.float32).clip(-_LONGEST_MOVE, _LONGEST_MOVE).view(np.complex64)
