"""Placing a graph's nodes on a plane."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, shortest_path

from pu_core.devices import one_thread

MOST_NODES = 900


def part_to_draw(graph: sparse.csr_array, starts: np.ndarray) -> np.ndarray:
    """All linked nodes or, of a large graph, those around a few `starts`: scattered ones share no edges."""
    if len(linked := np.flatnonzero(np.diff(graph.indptr))) <= MOST_NODES:
        return linked
    each = MOST_NODES // len(starts)
    return np.unique(
        np.concatenate(
            [breadth_first_order(graph, start, return_predecessors=False)[:each] for start in starts]
        )
    )


def layout(graph: sparse.csr_array) -> np.ndarray:
    """For a graph that is small enough to draw: t-SNE of its hop distances."""
    from sklearn.manifold import TSNE

    hops = shortest_path(graph, unweighted=True)
    hops[np.isinf(hops)] = hops[np.isfinite(hops)].max() + 1
    perplexity = min(20, (len(hops) - 1) / 3)
    mapper = TSNE(
        perplexity=perplexity, metric="precomputed", init="random", max_iter=400, angle=0.8, random_state=0
    )
    with one_thread():
        return mapper.fit_transform(hops)
