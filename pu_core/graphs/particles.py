"""Particle competition: particles claim nodes, defend their own and wear down their rivals'.

Importing this loads numba, so the other compiled walk on a graph, `mean_hops`, is here too.
"""

from typing import NamedTuple

import numba
import numpy as np
from scipy import sparse

from pu_core.data.subsample import at_most

MOST_SOURCES = 256
FREE = -1
LOWEST = 0.05  # of energy and of potential
ENERGY_STEP = 0.4
NODE_DECAY = 0.3


class Arena(NamedTuple):
    starts: np.ndarray  # with `ends`, the adjacency matrix
    ends: np.ndarray
    owners: np.ndarray  # for each node
    potentials: np.ndarray
    energies: np.ndarray  # for each particle
    homes: np.ndarray  # where it starts, and starts again if its list empties
    claims: np.ndarray  # its list of nodes, in the order claimed; the last is its anchor
    lengths: np.ndarray


def new_arena(graph: sparse.csr_array, homes: np.ndarray, most_rounds: int) -> Arena:
    n_nodes = graph.shape[0]
    count = len(homes)
    return Arena(
        starts=graph.indptr.astype(np.int32),
        ends=graph.indices.astype(np.int32),
        owners=np.full(n_nodes, FREE, dtype=np.int32),
        potentials=np.full(n_nodes, LOWEST),
        energies=np.full(count, LOWEST),
        homes=homes.astype(np.int32),
        claims=np.zeros((count, min(most_rounds, n_nodes)), dtype=np.int32),
        lengths=np.zeros(count, dtype=np.int32),
    )


@numba.njit(cache=True)
def _below(limit: int, rng: np.random.Generator) -> int:
    return int(rng.random() * limit)


@numba.njit(cache=True)
def _by_degree(arena: Arena, node: int, rng: np.random.Generator) -> int:
    neighbours = arena.ends[arena.starts[node] : arena.starts[node + 1]]
    degrees = np.cumsum(arena.starts[neighbours + 1] - arena.starts[neighbours])
    return neighbours[np.searchsorted(degrees, _below(degrees[-1], rng), side="right")]


@numba.njit(cache=True)
def _target(arena: Arena, particle: int, revisit: float, by_degree: bool, rng: np.random.Generator) -> int:
    claims = arena.claims[particle]
    length = arena.lengths[particle]
    if length == 0:
        return arena.homes[particle]
    anchor = claims[length - 1]
    previous = claims[length - 2] if length > 1 else FREE
    if previous != FREE and arena.starts[previous + 1] - arena.starts[previous] == 1:
        previous = FREE  # a dead end is never left out
    earlier = length - 1 - (previous != FREE)
    if earlier > 0 and rng.random() < revisit:
        return claims[_below(earlier, rng)]
    first = arena.starts[anchor]
    degree = arena.starts[anchor + 1] - arena.starts[anchor]
    if degree == 0:
        return anchor
    if by_degree:
        return _by_degree(arena, anchor, rng)
    while True:
        neighbour = arena.ends[first + _below(degree, rng)]
        if neighbour != previous or degree == 1:
            return neighbour


@numba.njit(cache=True)
def _relist(arena: Arena, particle: int, node: int, wanted: bool) -> None:
    """Append the node to the particle's list if it is absent, or take it out."""
    claims = arena.claims[particle]
    length = arena.lengths[particle]
    place = 0
    while place < length and claims[place] != node:
        place += 1
    if wanted and place == length:
        claims[length] = node
        arena.lengths[particle] += 1
    elif not wanted and place < length:
        for later in range(place + 1, length):
            claims[later - 1] = claims[later]
        arena.lengths[particle] -= 1


@numba.njit(cache=True)
def visit(arena: Arena, particle: int, node: int, rng: np.random.Generator) -> None:
    owners, potentials, energies = arena.owners, arena.potentials, arena.energies
    if owners[node] == FREE:
        owners[node] = particle
        potentials[node] = energies[particle]
        _relist(arena, particle, node, True)
    elif owners[node] == particle:
        energies[particle] += ENERGY_STEP * (1 - energies[particle])
        potentials[node] = energies[particle]
    else:
        energies[particle] -= ENERGY_STEP * (energies[particle] - LOWEST)
        potentials[node] *= 1 - NODE_DECAY
        _relist(arena, particle, node, False)
        if energies[particle] <= LOWEST:
            for _ in range(200):  # drawn at random, so that the order of the rows does not count
                refuge = _below(len(owners), rng)
                if owners[refuge] == FREE and arena.starts[refuge + 1] > arena.starts[refuge]:
                    owners[refuge] = particle
                    _relist(arena, particle, refuge, True)
                    break
        if potentials[node] <= LOWEST:
            owners[node] = FREE


@numba.njit(cache=True)
def play_round(arena: Arena, revisit: float, by_degree: bool, rng: np.random.Generator) -> None:
    for particle in range(len(arena.energies)):
        visit(arena, particle, _target(arena, particle, revisit, by_degree, rng), rng)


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
