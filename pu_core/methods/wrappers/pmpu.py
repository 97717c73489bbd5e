"""A reconstruction of PMPU: Gong et al. 2018, "Margin based PU learning"."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pu_core.methods.base import estimator
from pu_core.methods.learners import RefittingClassifier
from pu_core.methods.settings import Settings, setting
from pu_core.training.steps import Problem, Step


def margin(positive_scores: np.ndarray) -> float:
    """The score that three quarters of the known positives reach."""
    return float(np.quantile(positive_scores, 0.25))


@estimator
class PMPU(RefittingClassifier):
    """PMPU: self-training that takes the positives to lie well beyond the boundary.

    Each iteration labels as positive the rows that reach the score of three quarters of the known positives,
    and minimises the cross-entropy of those labels on a random three quarters of the rows.
    """

    iterations: int = setting(30, "Iterations", "Rounds of labelling and refitting.", low=1, high=1000)

    paper = "Gong et al. 2018, Margin based PU learning (reconstructed)"

    def _preset(self) -> Settings:
        return super()._preset() | {"rounds": 20, "shrinkage": 0.3, "epochs": 4}

    def step_name(self) -> str:
        return "iteration"

    def patience(self) -> float:
        return math.inf

    def steps(self, problem: Problem) -> Iterator[Step]:
        rng = np.random.default_rng(problem.seed)
        labeled = problem.labeled
        step = self.learner().fit(problem, labeled, problem.balanced_weights)
        for number in range(1, self.iterations + 2):
            yield replace(step, number=number, last=self.iterations + 1)
            scores = step.scorer.score(problem.prepared)
            rows = labeled | (rng.permutation(len(labeled)) < 0.75 * len(labeled))
            targets = (labeled | (scores >= margin(scores[labeled])))[rows]
            if targets.all() or number > self.iterations:
                return
            step = self.learner().fit(problem.take(rows), targets)
