"""What a node's place in a graph says: the positives nearby, and the paths to them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from pu_core.errors import counted, listing

MOST_LINKS = 3  # beyond this, nearly every node has a positive nearby
_MOST_PATHS = 5


@dataclass(frozen=True, eq=False)
class Links:
    graph: sparse.csr_array
    names: np.ndarray
    positive: np.ndarray  # marks the nodes that count as positives
    noun: str  # what one of those is called

    @cached_property
    def _nearest(self) -> tuple[np.ndarray, np.ndarray]:
        """For each node, the number of links to its nearest positive, and that positive."""
        if not self.positive.any():
            return np.full(len(self.names), np.inf), np.zeros(len(self.names), dtype=int)
        starts = np.flatnonzero(self.positive)
        options = {"unweighted": True, "min_only": True, "return_predecessors": True}
        hops, _, sources = dijkstra(self.graph, indices=starts, limit=MOST_LINKS, **options)
        return hops, sources

    def _neighbours(self, node: int) -> np.ndarray:
        return self.graph.indices[self.graph.indptr[node] : self.graph.indptr[node + 1]]

    def sentence(self, node: int) -> str | None:
        neighbours = self._neighbours(node)
        (hops, sources) = self._nearest
        if len(direct := neighbours[self.positive[neighbours]]):
            return (
                f"linked to {counted(len(direct), self.noun)} ({listing(self.names[direct], 3)}), of "
                f"{counted(len(neighbours), 'link')}"
            )
        if 1 < hops[node] <= MOST_LINKS:
            return f"{hops[node]:.0f} links from the {self.noun} {listing([self.names[sources[node]]])}"
        return None

    def paths(self, node: int) -> list[list[int]]:
        """The shortest paths from a node to the positives that are nearest to it."""
        options = {"unweighted": True, "return_predecessors": True}
        hops, before = dijkstra(self.graph, indices=node, limit=MOST_LINKS, **options)
        reached = np.flatnonzero(self.positive & (hops > 0) & np.isfinite(hops))
        paths = [[int(end)] for end in reached[np.argsort(hops[reached], kind="stable")[:_MOST_PATHS]]]
        for path in paths:
            while path[0] != node:
                path.insert(0, int(before[path[0]]))
        return paths
