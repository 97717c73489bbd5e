"""Hop distances. Importing this loads numba."""

import numba
import numpy as np
from scipy import sparse

from pu_core.data.subsample import at_most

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
