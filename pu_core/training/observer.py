"""Watching training, and stopping it."""

import pandas as pd

from pu_core.data.tasks import Task
from pu_core.features.encoder import Encoder
from pu_core.training.reports import LearnerReport
from pu_core.training.steps import Problem, Step


class Observer:
    """Hears how training goes. Where it answers False, training stops and keeps the best model so far."""

    def encoding(self, encoder: Encoder, inputs: pd.DataFrame) -> None:
        """These rows' vectors are about to be needed. An observer that shows progress makes them now."""

    def trying_networks(self, fraction: float) -> None:
        """The networks for images are being compared."""

    def adapted(self, step_name: str, keeps_last: bool, networks: list[LearnerReport]) -> None:
        """The method's settings are final."""

    def estimating(self) -> None:
        """The priors are being estimated."""

    def started(self, validation: Problem, task: Task | None, out_of_fold: bool) -> None:
        """The first fit begins. Without a `task`, its steps bring their own prior.

        If `out_of_fold`, the validation rows are all rows, and each step brings its scores for them.
        """

    def stepped(self, step: Step, best: Step) -> bool:
        return True

    def chose(self, step: Step) -> None:
        """The first fit has ended."""

    def refitting(self, step_number: int) -> bool:
        return True

    def cross_fitting(self, fold: int, n_folds: int) -> bool:
        return True

    def is_wanted(self) -> bool:
        """Asked at each step of a fit about which there is nothing to report."""
        return True
