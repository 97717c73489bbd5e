"""Northcutt, Wu and Chuang 2017, "Learning with confident examples: rank pruning for robust
classification with noisy labels"."""

from collections.abc import Iterator

import numpy as np

from pu_core.data.sampling import SINGLE_SAMPLE
from pu_core.methods.base import estimator
from pu_core.methods.learners import RefittingClassifier
from pu_core.methods.settings import setting
from pu_core.training.steps import Problem, Step


def pruning(scores: np.ndarray, labeled: np.ndarray) -> tuple[np.ndarray, float]:
    """The rows to keep, and the estimated share of positives that is unlabeled."""
    confident = scores >= min(scores[labeled].mean(), scores[labeled].max())
    unlabeled_rate = min(float((~labeled)[confident].mean()), 0.9999)
    unlabeled = np.flatnonzero(~labeled)
    count = min(round(labeled.sum() * unlabeled_rate / (1 - unlabeled_rate)), len(unlabeled) - 1)
    kept = np.ones_like(labeled)
    kept[unlabeled[np.argsort(-scores[unlabeled], kind="stable")[:count]]] = False
    return kept, unlabeled_rate


@estimator
class RankPruning(RefittingClassifier):
    """Rank pruning: drop the unlabeled rows that are likeliest positive.

    Out-of-fold scores give the share of positives that is unlabeled. That many top unlabeled rows go, and the
    learner minimises cross-entropy on the rest, with the known positives weighing for the dropped ones.
    """

    folds: int = setting(
        5, "Folds", "Each row is judged by a model that did not train on it.", low=2, high=20
    )

    paper = "Northcutt, Wu and Chuang 2017, Learning with confident examples"

    def steps(self, problem: Problem) -> Iterator[Step]:
        kept, rate = pruning(self.learner().out_of_fold(problem, self.folds), problem.labeled)
        # Positives that were collected apart are no part of the population: they stand in for the dropped.
        weight = (1 if problem.labels.sampling == SINGLE_SAMPLE else max(rate, 0.01)) / (1 - rate)
        pruned = problem.take(kept)
        return self.learner().steps(pruned, pruned.labeled, np.where(pruned.labeled, weight, 1.0))
