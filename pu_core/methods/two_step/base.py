"""The frame of the two-step methods: choose reliable negatives, then train a classifier against them."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from scipy.special import bdtr, expit
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.svm import SVC

from pu_core import notices
from pu_core.crossfit.blend import main_components
from pu_core.crossfit.learners import fit_logistic
from pu_core.data.spec import NO_EDGES
from pu_core.devices import one_thread
from pu_core.evaluation.metrics import log_loss
from pu_core.graphs.distances import harmonic, nearest_neighbours
from pu_core.methods.base import PUClassifier, estimator
from pu_core.methods.settings import Settings, setting
from pu_core.notices import VerdictUse
from pu_core.preparing.edges import undirected
from pu_core.scorers import Kernel, Linear, Scorer
from pu_core.scorers.kernel import Nystroem
from pu_core.scorers.model import THRESHOLD
from pu_core.training.steps import Problem, Selection, Step, Territories

LOGISTIC, SVM, PROPAGATION = "logistic", "svm", "propagation"
FINALS = (LOGISTIC, SVM, PROPAGATION)
FINAL_HELP = (
    "logistic and svm add the rows that they find negative, and train again. propagation spreads "
    "the two classes along the edges."
)
MOST_REFITS = 10
_SVM_MARGIN = -0.5
_SVM_ROWS = 2000
_ROWS_IN_GRAPH = 15_000  # of each kind, where neighbours must be found


@dataclass(frozen=True)
class Candidates:
    remoteness: np.ndarray  # for each row; higher is more surely negative, and NaN rules it out
    wanted: int
    territories: Territories | None = None

    def chosen(self, labeled: np.ndarray, seed: int) -> np.ndarray:
        """The remotest unlabeled rows. Ties are drawn, so that the order of the rows does not count."""
        eligible = np.random.default_rng(seed).permutation(
            np.flatnonzero(~labeled & ~np.isnan(self.remoteness))
        )
        best = eligible[np.argsort(-self.remoteness[eligible], kind="stable")[: self.wanted]]
        return np.isin(np.arange(len(labeled)), best)


Selector = Callable[[Problem], Candidates]


@estimator
class TwoStep(PUClassifier):
    """A method that chooses reliable negatives, and trains the `final` classifier against them.

    A subclass writes `_candidates`, which says how surely negative each row is, and how many to take.
    """

    final: str = setting(LOGISTIC, "Final classifier", FINAL_HELP, choices=FINALS)
    negatives: int = setting(
        0, "Reliable negatives", "How many to choose; 0 leaves it to the method.", high=10**7
    )
    neighbours: int = setting(
        7,
        "Neighbours",
        "Without an edge list, each row is joined to this many nearest ones.",
        low=1,
        high=100,
        when=lambda method: method.uses_graph(),
        data=NO_EDGES,
    )

    cut_off: str = setting(
        "own",
        "Cut-off",
        "own is the final classifier's. prior flags the prior's share of the rows, and is the default "
        "without an edge list.",
        choices=("own", "prior"),
        when=lambda method: method.final in FINALS,
    )

    _selects_on_graph: ClassVar[bool] = False

    def _data_preset(self, traits: Collection[str]) -> Settings:
        # A table's classes overlap, and a line midway to the surest negatives flags far too many.
        return super()._data_preset(traits) | ({"cut_off": "prior"} if NO_EDGES in traits else {})

    def uses_prior(self) -> bool:
        return (self.cut_off == "prior" and self.final in FINALS) or super().uses_prior()

    def _candidates(self, problem: Problem) -> Candidates:
        raise NotImplementedError

    def uses_graph(self) -> bool:
        return self._selects_on_graph or self.final == PROPAGATION

    def keeps_last(self) -> bool:
        return True

    def verdict_use(self) -> VerdictUse:
        return VerdictUse.LABELS

    def step_name(self) -> str:
        return "round"

    def steps(self, problem: Problem) -> Iterator[Step]:
        return self._select_and_train(problem, self._with_graph(problem), self._candidates)

    def _with_graph(self, problem: Problem) -> Problem:
        if problem.graph is not None or not self.uses_graph():
            return problem
        part = problem.subsample(_ROWS_IN_GRAPH)
        pairs = nearest_neighbours(main_components(part.prepared, problem.seed), self.neighbours)
        return replace(part, graph=undirected(part.rows[pairs[0]], part.rows[pairs[1]], part.rows.max() + 1))

    def _select_and_train(
        self, whole: Problem, problem: Problem, select: Selector, start: int = 0
    ) -> Iterator[Step]:
        """`problem` is the part of the `whole` that is on the graph."""
        selection = self._select(problem, select)
        if not self._beats_chance(problem, select):
            problem.notices.append(notices.NEGATIVES_BY_CHANCE)
        for number, (scorer, negatives) in enumerate(self._train(problem, selection.negatives), start + 1):
            trained_on = problem.labeled | negatives
            loss = log_loss(scorer.score(problem.prepared[trained_on]), problem.labeled[trained_on])
            if self.cut_off == "prior":
                scorer = whole.flagging_the_prior(scorer)
            yield Step(number, start + MOST_REFITS, scorer, {"loss": loss}, selection=selection)

    def _select(self, problem: Problem, select: Selector) -> Selection:
        candidates = self._limited(select(problem))
        negatives = candidates.chosen(problem.labeled, problem.seed)
        if not negatives.any():
            problem.notices.append(notices.NO_NEGATIVES)
            negatives = ~problem.labeled
        elif negatives.sum() < candidates.wanted:
            problem.notices.append(notices.FEW_NEGATIVES)
        return Selection(problem, negatives | problem.labels.reviews.negative, candidates.territories)

    def _limited(self, candidates: Candidates) -> Candidates:
        return replace(candidates, wanted=self.negatives or candidates.wanted)

    def _beats_chance(self, problem: Problem, select: Selector) -> bool:
        """Hide each third of the known positives in turn, and choose again. Few of them should be chosen."""
        thirds = problem.folds(3)
        caught = 0
        rates = []
        for third in range(thirds.max() + 1):
            labeled = problem.labeled & (thirds != third)
            chosen = self._limited(select(problem.with_labeled(labeled))).chosen(labeled, problem.seed)
            caught += chosen[problem.labeled].sum()
            rates.append(chosen[~labeled].mean())
        spies = problem.labeled.sum()
        rate = np.mean(rates)
        return bool(caught < 0.75 * rate * spies and bdtr(caught, spies, rate) < 0.15)

    def _train(self, problem: Problem, negatives: np.ndarray) -> Iterator[tuple[Scorer, np.ndarray]]:
        """Each classifier, with the negatives that it was trained against."""
        if self.final == PROPAGATION:
            yield _propagated(problem, negatives), negatives
            return
        fit, cut = (_svm, expit(_SVM_MARGIN)) if self.final == SVM else (balanced_logistic, THRESHOLD)
        for _ in range(MOST_REFITS):
            scorer = fit(problem.take(problem.labeled | negatives))
            yield scorer, negatives
            clear = ~problem.labeled & (scorer.score(problem.prepared) < cut)
            if not (clear & ~negatives).any():
                return
            negatives = negatives | clear


def usual_count(labeled: np.ndarray) -> int:
    """How many reliable negatives to take: a tenth of the unlabeled rows."""
    return max(1, int((~labeled).sum()) // 10)


def balanced_logistic(problem: Problem) -> Linear:
    sample = problem.subsample(50_000)
    with one_thread():
        return fit_logistic(
            LogisticRegression(C=0.1, max_iter=200),
            sample.prepared.astype(float),
            sample.labeled * 1.0,
            sample.balanced_weights,
        )


def _svm(problem: Problem) -> Kernel:
    sample = problem.subsample(_SVM_ROWS)
    with one_thread():
        features = Nystroem.fit(sample.prepared, problem.seed)
        machine = SVC(gamma=features.gamma, class_weight="balanced").fit(sample.prepared, sample.labeled)
        # Support vectors are training rows, so what is kept is a fit to the machine's decisions.
        decisions = machine.decision_function(sample.prepared)
        copy = Ridge(1e-3).fit(features.transform(sample.prepared).astype(float), decisions)
    return features.scorer(copy.coef_, float(copy.intercept_))


def _propagated(problem: Problem, negatives: np.ndarray) -> Scorer:
    """Harmonic propagation labels only the given nodes, so a classifier learns from those labels."""
    values = harmonic(problem.graph, problem.rows[problem.labeled], problem.rows[negatives])[problem.rows]
    with one_thread():
        return fit_logistic(LogisticRegression(max_iter=200), problem.prepared, (values > 0.5) * 1.0)
