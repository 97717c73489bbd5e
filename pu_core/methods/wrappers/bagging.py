"""Mordelet and Vert 2014, "A bagging SVM to learn from positive and unlabeled examples"."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pu_core import notices
from pu_core.methods.base import estimator
from pu_core.methods.learners import RefittingClassifier
from pu_core.methods.settings import Settings, setting
from pu_core.notices import VerdictUse
from pu_core.scorers import Blend
from pu_core.training.steps import Problem, Step

_STEPS = 10
_FOLDS = 5


@estimator
class Bagging(RefittingClassifier):
    """Bagging PU: the mean of many small classifiers.

    Each minimises the cross-entropy of the known positives against as many unlabeled rows, drawn with
    replacement. An unlabeled row is ranked by the bags that did not draw it.

    In the paper every bag has all known positives. Here each leaves out a fifth of them, in turn, so that
    they too have scores by bags that did not train on them.
    """

    bags: int = setting(100, "Bags", "More give steadier scores.", low=2, high=10_000)

    cross_fits = True
    paper = "Mordelet and Vert 2014, A bagging SVM to learn from positive and unlabeled examples"

    def _preset(self) -> Settings:
        preset = super()._preset() | {"rounds": 20, "shrinkage": 0.3}
        if self.uses_torch():
            preset["bags"] = 10
        return preset

    def keeps_last(self) -> bool:
        return True

    def verdict_use(self) -> VerdictUse:
        return VerdictUse.LABELS

    def step_name(self) -> str:
        return "bag"

    def steps(self, problem: Problem) -> Iterator[Step]:
        rng = np.random.default_rng(problem.seed)
        unlabeled = np.flatnonzero(~problem.labeled)
        folds = problem.folds(min(_FOLDS, self.bags))
        n_folds = int(folds.max()) + 1
        members = []
        total = np.zeros(len(folds))
        out_of_bag = np.zeros(len(folds))  # the total by the bags that did not draw the row
        counts = np.zeros(len(folds))  # of those bags
        for number in range(1, self.bags + 1):
            positives = np.flatnonzero(problem.labeled & (folds != number % n_folds))
            rows = np.concatenate([positives, rng.choice(unlabeled, len(positives))])
            bag = replace(problem.take(rows), seed=problem.seed + number)
            step = self.learner().fit(bag, bag.labeled)
            members.append(step.scorer)
            scores = step.scorer.score(problem.prepared)
            unseen = np.bincount(rows, minlength=len(counts)) == 0
            total += scores
            out_of_bag += unseen * scores
            counts += unseen
            if number == self.bags and not counts[unlabeled].all():
                problem.notices.append(notices.IN_EVERY_BAG)
            is_due = number % math.ceil(self.bags / _STEPS) == 0 or number == self.bags
            if is_due and number >= n_folds:
                own = np.where(counts > 0, out_of_bag / np.maximum(counts, 1), total / number)
                yield Step(number, self.bags, Blend(list(members)), step.logs, out_of_fold_scores=own)
