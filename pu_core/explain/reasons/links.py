"""What a node's place in a graph says: the positives nearby, and the paths to them, also as a drawing."""

import itertools
from dataclasses import dataclass
from functools import cached_property
from html import escape

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from pu_core.charts import ESTIMATE, NEUTRAL, POSITIVE
from pu_core.errors import counted, listing

_MOST_LINKS = 3  # beyond this, nearly every node has a positive nearby
_MOST_PATHS = 5
_STEP, _LINE, _MARGIN = 150, 44, 60  # pixels
_LETTERS = 16

Node = tuple[str, bool]  # its name, and whether it is positive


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
        hops, _, sources = dijkstra(self.graph, indices=starts, limit=_MOST_LINKS, **options)
        return hops, sources

    def _neighbours(self, node: int) -> np.ndarray:
        return self.graph.indices[self.graph.indptr[node] : self.graph.indptr[node + 1]]

    def sentence(self, node: int) -> str | None:
        neighbours = self._neighbours(node)
        hops, sources = self._nearest
        if len(direct := neighbours[self.positive[neighbours]]):
            return (
                f"linked to {counted(len(direct), self.noun)} ({listing(self.names[direct], 3)}), of "
                f"{counted(len(neighbours), 'link')}"
            )
        if 1 < hops[node] <= _MOST_LINKS:
            return f"{hops[node]:.0f} links from the {self.noun} {listing([self.names[sources[node]]])}"
        return None

    def paths(self, node: int) -> list[list[int]]:
        """The shortest paths from a node to the positives that are nearest to it."""
        options = {"unweighted": True, "return_predecessors": True}
        hops, before = dijkstra(self.graph, indices=node, limit=_MOST_LINKS, **options)
        reached = np.flatnonzero(self.positive & (hops > 0) & np.isfinite(hops))
        paths = [[int(end)] for end in reached[np.argsort(hops[reached], kind="stable")[:_MOST_PATHS]]]
        for path in paths:
            while path[0] != node:
                path.insert(0, int(before[path[0]]))
        return paths


def paths_svg(paths: list[list[Node]]) -> str:
    """The paths share their first node, and form a tree that grows to the right."""
    paths = sorted(paths)
    leaves = [
        path for path in paths if not any(other != path and other[: len(path)] == path for other in paths)
    ]
    lines: dict[Node, list[int]] = {}
    for line, path in enumerate(leaves):
        for node in path:
            lines.setdefault(node, []).append(line)
    spots = {
        node: (_MARGIN + _STEP * depth, 14 + _LINE * sum(lines[node]) / len(lines[node]))
        for path in leaves
        for depth, node in enumerate(path)
    }
    links = {(spots[first], spots[second]) for path in leaves for first, second in itertools.pairwise(path)}
    shapes = [
        f'<path d="M{x} {y}L{to_x} {to_y}" stroke="{NEUTRAL}"/>' for (x, y), (to_x, to_y) in sorted(links)
    ]
    for (name, is_positive), (x, y) in spots.items():
        colour = ESTIMATE if x == _MARGIN else POSITIVE if is_positive else NEUTRAL
        label = name if len(name) <= _LETTERS else f"…{name[1 - _LETTERS :]}"
        shapes.append(f'<circle cx="{x}" cy="{y}" r="7" fill="{colour}"/>')
        shapes.append(f'<text x="{x}" y="{y + 21}" fill="{NEUTRAL}">{escape(label)}</text>')
    width, height = 2 * _MARGIN + _STEP * (max(map(len, paths)) - 1), _LINE * len(leaves)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-size="12" '
        f'font-family="sans-serif" text-anchor="middle">{"".join(shapes)}</svg>'
    )
