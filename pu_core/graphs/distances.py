"""Nearness on a graph: neighbours, distances, and labels that spread along its edges."""

from collections.abc import Callable

import numba
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg, eigsh
from sklearn.neighbors import NearestNeighbors

from pu_core.data.subsample import at_most


def nearest_neighbours(points: np.ndarray, count: int) -> np.ndarray:
    """The two ends of an edge from each row to each of its `count` nearest."""
    count = min(count, len(points) - 1)
    nearest = NearestNeighbors(n_neighbors=count).fit(points.astype(float)).kneighbors(return_distance=False)
    return np.array([np.repeat(np.arange(len(points)), count), nearest.ravel()])


MOST_SOURCES = 256


@numba.njit(cache=True)
def _add_hops(
    starts: np.ndarray, ends: np.ndarray, sources: np.ndarray, totals: np.ndarray, counts: np.ndarray
) -> None:
    hops = np.empty(len(totals), np.int32)
    waiting = np.empty(len(totals), np.int32)
    for source in sources:
        hops[:] = -1
        hops[source] = 0
        waiting[0] = source
        done = 0
        found = 1
        while done < found:
            node = waiting[done]
            totals[node] += hops[node]
            counts[node] += 1
            for place in range(starts[node], starts[node + 1]):
                if hops[ends[place]] < 0:
                    hops[ends[place]] = hops[node] + 1
                    waiting[found] = ends[place]
                    found += 1
            done += 1


def mean_hops(graph: sparse.csr_array, sources: np.ndarray, seed: int) -> np.ndarray:
    """Each node's mean distance to a sample of the sources; inf if it can reach none."""
    totals, counts = np.zeros((2, graph.shape[0]))
    sample = sources[at_most(MOST_SOURCES, len(sources), seed)].astype(np.int32)
    _add_hops(graph.indptr.astype(np.int32), graph.indices.astype(np.int32), sample, totals, counts)
    return np.where(counts > 0, totals / np.maximum(counts, 1), np.inf)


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
