"""One table, split and labeled by a protocol."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pu_core.data.sampling import CASE_CONTROL, SINGLE_SAMPLE, PriorEstimate, population_rows
from pu_core.files import Json


@dataclass(frozen=True)
class Trial:
    key: Json  # what names the trial in the results file
    train: pd.DataFrame
    labeled: np.ndarray
    train_truth: np.ndarray
    test: pd.DataFrame
    test_truth: np.ndarray

    @property
    def seed(self) -> int:
        return self.key["seed"]

    @property
    def sampling(self) -> str:
        return CASE_CONTROL if self.key["scenario"] == CASE_CONTROL else SINGLE_SAMPLE

    @property
    def prior(self) -> float:
        return float(self.train_truth[population_rows(self.labeled, self.sampling)].mean())

    def judge(self, estimate: PriorEstimate | None) -> dict[str, float]:
        assert estimate is not None
        return {
            "prior error": abs(estimate.value - self.prior),
            "range holds the prior": float(estimate.low <= self.prior <= estimate.high),
            "range width": estimate.high - estimate.low,
        }
