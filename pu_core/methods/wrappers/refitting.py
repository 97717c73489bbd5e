"""What the methods that fit a base learner many times have in common."""

import itertools
from typing import Any

import numpy as np

from pu_core.data.splitter import assign_folds
from pu_core.methods.base import PUClassifier, estimator
from pu_core.methods.neural.base import LINEAR
from pu_core.methods.wrappers.base import LearnerClassifier
from pu_core.training.steps import Problem, Step

_STEPS_TO_UNIT_PENALTY = 7


@estimator
class RefittingClassifier(LearnerClassifier):
    """Its base learner has a fixed, modest size, since no single fit has rows to choose one on."""

    def _preset(self) -> dict[str, Any]:
        return super()._preset() | {"rounds": 40, "shrinkage": 0.15, "epochs": 10}

    def _merit(self, step: Step, validation: Problem) -> float:
        return PUClassifier._merit(self, step, validation)

    def _uses_prior(self) -> bool:
        return not self._keeps_last()

    def _fit(self, problem: Problem, targets: np.ndarray, weights: np.ndarray | None = None) -> Step:
        steps = self._learn(problem, targets, weights)
        *_, last = itertools.islice(steps, _STEPS_TO_UNIT_PENALTY if self._kind == LINEAR else None)
        return last

    def _out_of_fold(self, problem: Problem, n_folds: int) -> np.ndarray:
        """Each row's chance of being labeled, by a learner that did not train on it."""
        folds, scores = assign_folds(problem.labeled, n_folds, problem.seed), np.empty(len(problem.labeled))
        for fold in range(folds.max() + 1):
            part = problem.subset(folds != fold)
            scores[folds == fold] = self._fit(part, part.labeled).scorer.score(
                problem.prepared[folds == fold]
            )
        return scores
