"""The two yardsticks: unlabeled rows as negatives, and the true classes."""

from collections.abc import Iterator, Sequence
from typing import Self

from pu_core.methods.base import estimator
from pu_core.methods.learners import LearnerClassifier
from pu_core.notices import VerdictUse
from pu_core.training.steps import Problem, Step


@estimator
class Biased(LearnerClassifier):
    """An ordinary classifier that takes every unlabeled row for a negative.

    It minimises the cross-entropy of the labels. Its ranking is sound, but its scores are too low by the
    label frequency, so it flags few rows.
    """

    def verdict_use(self) -> VerdictUse:
        return VerdictUse.LABELS

    def steps(self, problem: Problem) -> Iterator[Step]:
        return self.learner().steps(problem, problem.labeled)


@estimator
class Supervised(Biased):
    """An ordinary classifier fitted to the true classes. It is a yardstick, not a PU method.

    It minimises the cross-entropy of the true classes, and so shows the most that a PU method with the same
    model could reach.
    """

    calibrated = True
    needs_truth = True

    def fit(
        self,
        X: object,
        y: object,
        truth: object = None,
        *,
        loyal: object = None,
        edges: object = None,
        groups: object = None,
        time: object = None,
        verdicts: object = None,
        features: Sequence[str] = (),
    ) -> Self:
        """Learn from true classes.

        Parameters
        ----------
        truth : array of shape (rows,), optional
            1 or 0 for every row. Without it, `y` is taken to be the true classes.
        X, y, loyal, edges, groups, time, verdicts, features
            As for any other method. `loyal` and `verdicts` have no effect.

        Returns
        -------
        self
        """
        return super().fit(
            X, y if truth is None else truth, edges=edges, groups=groups, time=time, features=features
        )
