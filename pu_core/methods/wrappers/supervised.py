"""The ceiling: what the same model reaches when every true class is known."""

from typing import Self

from pu_core.methods.base import estimator
from pu_core.methods.wrappers.biased import Biased


@estimator
class Supervised(Biased):
    """An ordinary classifier fitted to the true classes. It is a yardstick, not a PU method."""

    _calibrated = True
    _needs_truth = True

    def fit(
        self, X: object, y: object, truth: object = None, *, loyal: object = None, edges: object = None
    ) -> Self:
        """Learn from `truth`, 1 or 0 for every row. Without it, `y` is taken to be the true classes."""
        return super().fit(X, y if truth is None else truth, edges=edges)
