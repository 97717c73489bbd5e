"""SAR-EM: Bekker, Robberechts and Davis 2019, "Beyond the selected completely at random assumption for
learning from positive and unlabeled data"."""

from collections import deque
from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from pu_core.crossfit.smooth import fit_logistic
from pu_core.data.sampling import SINGLE_SAMPLE
from pu_core.evaluation.metrics import log_loss
from pu_core.io.tables.names import find_column
from pu_core.methods.base import PUClassifier, estimator
from pu_core.methods.settings import setting
from pu_core.training.steps import Problem, Step

_ALL = "all"
_WINDOW = 10


def expectation(labeled: np.ndarray, positive: np.ndarray, propensity: np.ndarray) -> np.ndarray:
    """Each row's chance of being positive, given whether it was labeled."""
    return np.where(labeled, 1.0, positive * (1 - propensity) / np.maximum(1 - positive * propensity, 1e-12))


@estimator
class SAREM(PUClassifier):
    """Two logistic models: one of being positive, and one of a positive's chance of being labeled."""

    propensity_columns: str = setting(
        _ALL,
        "Columns that sway labelling",
        "Their names, with commas between. With all, the two models cannot be told apart reliably.",
    )
    iterations: int = setting(
        500, "Iterations", "The most rounds; it ends once settled.", low=1, high=100_000
    )

    _paper = "Bekker, Robberechts and Davis 2019, Beyond the selected completely at random assumption"

    def _uses_torch(self) -> bool:
        return False

    def _uses_prior(self) -> bool:
        return False

    def _keeps_last(self) -> bool:
        return True  # held-out figures assume unbiased labelling, so they cannot choose here

    def _step_name(self) -> str:
        return "iteration"

    def _check(self, inputs: pd.DataFrame, labeled: np.ndarray) -> None:
        super()._check(inputs, labeled)
        self._swaying(list(inputs.columns))

    def _swaying(self, columns: list[str]) -> list[int]:
        if self.propensity_columns == _ALL:
            return []
        names = (
            [self.propensity_columns]
            if self.propensity_columns in columns
            else self.propensity_columns.split(",")
        )
        return [columns.index(find_column(name.strip(), columns)) for name in names]

    def _steps(self, problem: Problem) -> Iterator[Step]:
        rows, labeled, chosen = problem.prepared, problem.labeled, self._swaying(problem.features.names)
        swaying = rows[:, np.isin(problem.features.sources, chosen)] if chosen else rows
        if not chosen:
            problem.notes.append("SAR-EM is unreliable until you name the columns that sway labelling.")
        if problem.sampling != SINGLE_SAMPLE:
            problem.notes.append(
                "SAR-EM is made for a single sample. Here its scores describe both sets stacked."
            )
        of_class, of_labelling = (LogisticRegression(warm_start=True, max_iter=30) for _ in range(2))
        balanced = 0.5 / np.where(labeled, labeled.mean(), 1 - labeled.mean())
        with threadpool_limits(1):
            scorer = fit_logistic(of_class, rows, labeled * 1.0, balanced)
        positive = scorer.score(rows)
        expected = np.where(labeled, 1.0, positive)
        history = deque[tuple[float, np.ndarray]](maxlen=_WINDOW + 1)
        for number in range(1, self.iterations + 1):
            with threadpool_limits(1):
                propensity = fit_logistic(of_labelling, swaying, labeled * 1.0, expected).score(swaying)
                expected = expectation(labeled, positive, propensity)
                scorer = fit_logistic(of_class, rows, expected)
                positive = scorer.score(rows)
            history.append((log_loss(positive * propensity, labeled), propensity))
            gain, drift = history[0][0] - history[-1][0], np.abs(history[0][1] - propensity).mean() / _WINDOW
            settled = number > _WINDOW and gain < 1e-4 and drift < 1e-4
            if settled or number % 5 == 0 or number in (1, self.iterations):
                yield Step(number, self.iterations, scorer, {"loss": history[-1][0]})
            if settled:
                return
