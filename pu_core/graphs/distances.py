"""Nearness on a graph: neighbours, and labels that spread along its edges."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg, eigsh
from sklearn.neighbors import NearestNeighbors


def nearest_neighbours(points: np.ndarray, count: int) -> np.ndarray:
    """The two ends of an edge from each row to each of its `count` nearest."""
    count = min(count, len(points) - 1)
    nearest = NearestNeighbors(n_neighbors=count).fit(points.astype(float)).kneighbors(return_distance=False)
    return np.array([np.repeat(np.arange(len(points)), count), nearest.ravel()])


def harmonic(graph: sparse.csr_array, positives: np.ndarray, negatives: np.ndarray) -> np.ndarray:
    """1 on `positives`, 0 on `negatives`, and each other node the mean of its neighbours; 0 out of reach."""
    values = np.zeros(graph.shape[0])
    free = np.ones(graph.shape[0], dtype=bool)
    values[positives] = 1
    free[positives] = False
    free[negatives] = False
    laplacian = sparse.diags_array(graph.sum(axis=1).astype(float) + 1e-9) - graph
    values[free] = cg(laplacian[free][:, free], (graph @ values)[free], rtol=1e-7, maxiter=1000)[0]
    return values.clip(0, 1)


def katz(graph: sparse.csr_array, attenuation: float) -> Callable[[np.ndarray], np.ndarray]:
    """A function that gives each node's summed Katz similarity to some nodes.

    The series converges only below the inverse of the largest eigenvalue, so `attenuation` is capped there.
    """
    adjacency = graph.astype(float)
    n_nodes = graph.shape[0]
    largest = eigsh(adjacency, 1, which="LA", v0=np.ones(n_nodes), tol=1e-3)[0][0] if graph.nnz else 1.0
    system = sparse.eye_array(n_nodes) - min(attenuation, 0.9 / largest) * adjacency

    def similarity(nodes: np.ndarray) -> np.ndarray:
        indicator = np.bincount(nodes, minlength=n_nodes).astype(float)
        return np.maximum(cg(system, indicator, rtol=1e-12, maxiter=500)[0] - indicator, 0)

    return similarity
