"""SAR-EM: Bekker, Robberechts and Davis 2019, "Beyond the selected completely at random assumption for
learning from positive and unlabeled data"."""

from collections import deque
from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from pu_core import notices
from pu_core.crossfit.learners import fit_logistic
from pu_core.data.labels import Labels
from pu_core.data.sampling import SINGLE_SAMPLE
from pu_core.devices import one_thread
from pu_core.errors import InputError
from pu_core.evaluation.metrics import log_loss
from pu_core.methods.base import PUClassifier, estimator
from pu_core.methods.settings import setting
from pu_core.preparing.names import find_column
from pu_core.training.steps import Problem, Step

_ALL = "all"
_WINDOW = 10


def expectation(labeled: np.ndarray, positive: np.ndarray, propensity: np.ndarray) -> np.ndarray:
    """Each row's chance of being positive, given whether it was labeled."""
    return np.where(labeled, 1.0, positive * (1 - propensity) / np.maximum(1 - positive * propensity, 1e-12))


@estimator
class SAREM(PUClassifier):
    """SAR-EM: also model which positives became known.

    Expectation maximisation fits two logistic models, p(x) of being positive and e(x) of a positive being
    labeled, so as to maximise the likelihood of the labels under P(s = 1 | x) = e(x) p(x).
    """

    propensity_columns: str = setting(
        _ALL,
        "Columns that sway labelling",
        "Their names, with commas between. With all, the two models cannot be told apart reliably.",
    )
    iterations: int = setting(
        500, "Iterations", "The most rounds; it ends once settled.", low=1, high=100_000
    )

    paper = "Bekker, Robberechts and Davis 2019, Beyond the selected completely at random assumption"

    def keeps_last(self) -> bool:
        return True  # held-out figures assume unbiased labelling, so they cannot choose here

    def step_name(self) -> str:
        return "iteration"

    def check(self, inputs: pd.DataFrame, labels: Labels) -> None:
        super().check(inputs, labels)
        self._propensity_places(list(inputs.columns))

    def _propensity_places(self, columns: list[str]) -> list[int]:
        """The places of the columns that the user named; none if all columns count."""
        if self.propensity_columns == _ALL:
            return []
        # One column's name may itself hold a comma.
        is_one_name = self.propensity_columns in columns
        names = [self.propensity_columns] if is_one_name else self.propensity_columns.split(",")
        return [columns.index(find_column(name.strip(), columns)) for name in names]

    def steps(self, problem: Problem) -> Iterator[Step]:
        rows = problem.prepared
        labeled = problem.labeled
        chosen = self._propensity_places(problem.preprocessor.names)
        if chosen and not problem.preprocessor.has_columns:
            raise InputError("Only a table without edges has columns to name. Leave out propensity_columns.")
        propensity_rows = rows[:, np.isin(problem.preprocessor.sources, chosen)] if chosen else rows
        if not chosen:
            problem.notices.append(notices.NO_PROPENSITY_COLUMNS)
        if problem.labels.sampling != SINGLE_SAMPLE:
            problem.notices.append(notices.STACKED_SCORES)
        of_class, of_labelling = (LogisticRegression(warm_start=True, max_iter=30) for _ in range(2))
        with one_thread():
            scorer = fit_logistic(of_class, rows, labeled * 1.0, problem.balanced_weights)
        positive = scorer.score(rows)
        expected = np.where(labeled, 1.0, positive)
        history = deque[tuple[float, np.ndarray]](maxlen=_WINDOW + 1)
        for number in range(1, self.iterations + 1):
            with one_thread():
                propensity = fit_logistic(of_labelling, propensity_rows, labeled * 1.0, expected).score(
                    propensity_rows
                )
                expected = expectation(labeled, positive, propensity)
                scorer = fit_logistic(of_class, rows, expected)
                positive = scorer.score(rows)
            history.append((log_loss(positive * propensity, labeled), propensity))
            gain = history[0][0] - history[-1][0]
            drift = np.abs(history[0][1] - propensity).mean() / _WINDOW
            settled = number > _WINDOW and gain < 1e-4 and drift < 1e-4
            if settled or number % 5 == 0 or number in (1, self.iterations):
                yield Step(number, self.iterations, scorer, {"loss": history[-1][0]})
            if settled:
                return
