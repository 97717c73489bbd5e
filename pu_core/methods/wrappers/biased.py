"""The baseline: treat every unlabeled row as negative."""

from collections.abc import Iterator

from pu_core.methods.base import estimator
from pu_core.methods.wrappers.base import LearnerClassifier
from pu_core.training.steps import Problem, Step


@estimator
class Biased(LearnerClassifier):
    """An ordinary classifier fitted to the labels.

    Its ranking is sound, but its scores are too low by the label frequency, so it flags few rows.
    """

    def _steps(self, problem: Problem) -> Iterator[Step]:
        return self._learn(problem, problem.labeled)
