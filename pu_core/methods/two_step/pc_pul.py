"""A reconstruction of PC-PUL, from the abstract and public research code: Porfirio, Messias and Valejo
2026, "Particle competition for pseudo-labeling in positive and unlabeled learning"."""

from collections import deque
from collections.abc import Iterator
from functools import partial

import numpy as np

from pu_core.methods.base import estimator
from pu_core.methods.settings import setting
from pu_core.methods.two_step.base import MOST_REFITS, Candidates, TwoStep, balanced_logistic, usual_count
from pu_core.methods.two_step.graph_selectors import on_rows_of, positive_nodes
from pu_core.training.steps import Problem, Step, Territories

_SMALLEST_TERRITORY = 3
_NODES_A_PARTICLE = 25
_CALM_ROUNDS = 50
_CALM = 0.001
_STEP_SPACING = 1.3


def positive_territories(
    owners: np.ndarray, labeled: np.ndarray, threshold: float
) -> tuple[np.ndarray, np.ndarray]:
    """For each particle, whether its territory is positive, and negative."""
    owned = owners >= 0
    length = owners.max() + 2
    sizes = np.bincount(owners[owned], minlength=length)
    known = np.bincount(owners[owned], labeled[owned], minlength=length)
    counted = sizes >= _SMALLEST_TERRITORY
    shares = known / np.maximum(sizes, 1)
    positive = counted & (shares >= threshold)
    if not positive.any():
        counted = sizes > 0
        positive = counted & (np.arange(length) == shares.argmax())
    return positive, counted & ~positive


@estimator
class PCPUL(TwoStep):
    """PC-PUL: particles divide the graph into territories.

    A territory is positive if it is rich in known positives. The reliable negatives are the nodes of the
    other territories that are most hops from the positive ones.

    The final classifier then minimises its loss on the known positives against these reliable negatives.
    """

    particles: int = setting(
        0,
        "Particles",
        "0 takes one for every 25 nodes, and 100 at least. A tenth of the nodes is the most.",
        high=10**5,
    )
    revisit: float = setting(
        0.6, "Revisit probability", "How often a particle defends a node of its own.", high=0.99
    )
    start: str = setting(
        "random",
        "Start",
        "Where particles begin: anywhere, or on the best-linked nodes.",
        choices=("random", "degree"),
    )
    move: str = setting(
        "uniform",
        "Move",
        "Whether a particle prefers neighbours with many links.",
        choices=("uniform", "degree"),
    )
    stopping_potential: float = setting(
        0.6,
        "Stopping potential",
        "The competition ends when the nodes' mean potential gets here.",
        low=0.06,
        high=1,
    )
    territory_threshold: float = setting(
        0.0,
        "Territory threshold",
        "The share of known positives that makes a territory positive. 0 takes their share of all rows.",
        high=1,
    )
    rounds: int = setting(2000, "Rounds", "The longest that the competition goes on.", low=1, high=20_000)

    _selects_on_graph = True
    paper = "Porfirio, Messias and Valejo 2026, Particle competition for pseudo-labeling (reconstructed)"

    def steps(self, problem: Problem) -> Iterator[Step]:
        from pu_core.graphs.particles import new_arena, play_round

        whole, problem = problem, self._with_graph(problem)
        rng = np.random.default_rng(problem.seed)
        assert problem.graph is not None
        linked = np.flatnonzero(np.diff(problem.graph.indptr))  # no particle can reach the others
        arena = new_arena(problem.graph, self._homes(problem, linked, rng), self.rounds)
        meanwhile = balanced_logistic(problem)  # the model, if the run is stopped before there are negatives
        owners: dict[int, np.ndarray] = {}  # after each round that became a step
        recent = deque[float](maxlen=_CALM_ROUNDS)  # mean potentials
        shown = 0
        for number in range(1, self.rounds + 1):
            play_round(arena, self.revisit, self.move == "degree", rng)
            recent.append(float(arena.potentials[linked].mean()))
            calm = len(recent) == _CALM_ROUNDS and np.std(recent) < _CALM
            over = recent[-1] >= self.stopping_potential or calm or number == self.rounds
            if over or number >= _STEP_SPACING * shown:
                shown = number
                owners[number] = arena.owners.copy()
                logs = {"coverage": float((arena.owners[linked] >= 0).mean()), "potential": recent[-1]}
                yield Step(number, self.rounds + MOST_REFITS, meanwhile, logs, warming_up=True)
            if over:
                break
        yield from self._select_and_train(whole, problem, partial(self._far_from_positive, owners), number)

    def _homes(self, problem: Problem, linked: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The first particle starts on a known positive, and the others on distinct nodes."""
        count = min(self.particles or max(100, len(linked) // _NODES_A_PARTICLE), max(2, len(linked) // 10))
        assert problem.graph is not None
        degrees = np.diff(problem.graph.indptr)
        positives = positive_nodes(problem)
        first = positives[degrees[positives].argmax()] if self.start == "degree" else rng.choice(positives)
        others = rng.permutation(linked[linked != first])
        if self.start == "degree":
            others = others[np.argsort(-degrees[others], kind="stable")]
        return np.append(first, others[: count - 1])

    def _far_from_positive(self, owners: dict[int, np.ndarray], problem: Problem) -> Candidates:
        from pu_core.graphs.particles import mean_hops

        final = owners[max(owners)]
        threshold = self.territory_threshold or float(problem.labeled.mean())
        kinds = positive_territories(final[problem.rows], problem.labeled, threshold)
        positive, negative = (np.isin(final, np.flatnonzero(kind)) for kind in kinds)
        hops = np.where(negative, mean_hops(problem.graph, np.flatnonzero(positive), problem.seed), np.nan)
        return Candidates(
            on_rows_of(problem, hops), usual_count(problem.labeled), Territories(owners, positive)
        )
