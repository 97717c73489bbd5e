"""Reliable negatives by distance in a graph.

Carnevali et al. 2021, "A graph-based approach for positive and unlabeled learning" (LP-PUL).
Ma and Zhang 2017, "PU-LP: a novel approach for positive and unlabeled learning by label propagation".
"""

import numpy as np
from scipy.sparse.csgraph import connected_components

from pu_core.graphs.distances import katz
from pu_core.methods.base import estimator
from pu_core.methods.settings import setting
from pu_core.methods.two_step.base import Candidates, TwoStep
from pu_core.training.steps import Problem

_TELLING_POSITIVES = 3


def on_rows_of(problem: Problem, remoteness: np.ndarray) -> np.ndarray:
    """From nodes to rows, ruling out the small parts of the graph: they are far from everything."""
    parts = connected_components(problem.graph, directed=False)[1]
    sizes = np.bincount(parts)
    telling = (sizes * problem.labeled.mean() >= _TELLING_POSITIVES) & (sizes >= 0.05 * sizes.max())
    return np.where((telling | (sizes == sizes.max()))[parts], remoteness, np.nan)[problem.rows]


def positive_nodes(problem: Problem) -> np.ndarray:
    return problem.rows[problem.labeled]


def _at_most_half(count: int, problem: Problem) -> int:
    return max(1, min(count, int((~problem.labeled).sum()) // 2))


@estimator
class LPPUL(TwoStep):
    """LP-PUL: the negatives are the nodes that are most hops from the known positives, on average.

    The final classifier then minimises its loss on the known positives against these reliable negatives.
    """

    _selects_on_graph = True
    paper = "Carnevali et al. 2021, A graph-based approach for positive and unlabeled learning"

    def _candidates(self, problem: Problem) -> Candidates:
        from pu_core.graphs.particles import mean_hops

        positives = positive_nodes(problem)
        hops = mean_hops(problem.graph, positives, problem.seed)
        return Candidates(on_rows_of(problem, hops), _at_most_half(2 * len(positives), problem))


@estimator
class PULP(TwoStep):
    """PU-LP: the positives first grow by Katz similarity, and the least similar nodes are the negatives.

    The final classifier then minimises its loss on the known positives against these reliable negatives.
    """

    attenuation: float = setting(
        0.1, "Attenuation", "The weight that each further hop keeps.", low=1e-4, high=1
    )
    expansions: int = setting(3, "Expansions", "The steps in which the positives grow.", low=1, high=100)
    growth: float = setting(1.0, "Growth", "How many are added in all, for each known positive.", high=100)

    _selects_on_graph = True
    paper = "Ma and Zhang 2017, PU-LP: a novel approach for PU learning by label propagation"

    def _candidates(self, problem: Problem) -> Candidates:
        similarity = katz(problem.graph, self.attenuation)
        positives = positive_nodes(problem)
        each = max(1, int(self.growth * len(positives) / self.expansions))
        for _ in range(self.expansions):
            scores = similarity(positives)
            scores[positives] = -1
            nearest = np.argsort(-scores, kind="stable")[:each]
            positives = np.append(positives, nearest[scores[nearest] > 0])
        remoteness = -similarity(positives)
        remoteness[positives] = np.nan
        return Candidates(on_rows_of(problem, remoteness), _at_most_half(len(positives), problem))
