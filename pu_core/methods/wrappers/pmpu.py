"""A reconstruction of PMPU: Gong et al. 2018, "Margin based PU learning"."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from pu_core.methods.base import estimator
from pu_core.methods.settings import setting
from pu_core.methods.wrappers.refitting import RefittingClassifier
from pu_core.training.steps import Problem, Step


def margin(positive_scores: np.ndarray) -> float:
    """The score that three quarters of the known positives reach."""
    return float(np.quantile(positive_scores, 0.25))


@estimator
class PMPU(RefittingClassifier):
    """Self-training that takes the positives to lie well beyond the boundary."""

    iterations: int = setting(30, "Iterations", "Rounds of labelling and refitting.", low=1, high=1000)

    _paper = "Gong et al. 2018, Margin based PU learning (reconstructed)"

    def _preset(self) -> dict[str, Any]:
        return super()._preset() | {"rounds": 20, "shrinkage": 0.3, "epochs": 4}

    def _step_name(self) -> str:
        return "iteration"

    def _patience(self) -> float:
        return math.inf

    def _steps(self, problem: Problem) -> Iterator[Step]:
        rng, labeled = np.random.default_rng(problem.seed), problem.labeled
        step = self._fit(problem, labeled, 0.5 / np.where(labeled, labeled.mean(), 1 - labeled.mean()))
        for number in range(1, self.iterations + 2):
            yield replace(step, number=number, last=self.iterations + 1)
            scores = step.scorer.score(problem.prepared)
            rows = labeled | (rng.permutation(len(labeled)) < 0.75 * len(labeled))
            targets = (labeled | (scores >= margin(scores[labeled])))[rows]
            if targets.all() or number > self.iterations:
                return
            step = self._fit(problem.subset(rows), targets)
