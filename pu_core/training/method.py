"""What the pipeline asks of a method, and tells whoever watches it."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
import pandas as pd

from pu_core.cache import Cache
from pu_core.data.labels import Labels
from pu_core.data.splitter import Splitter
from pu_core.data.tasks import Task
from pu_core.features.choosing import PreprocessingOptions
from pu_core.features.encoder import Encoder
from pu_core.notices import VerdictUse
from pu_core.priors.estimate import PriorOptions
from pu_core.scorers.model import THRESHOLD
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


@dataclass(frozen=True, kw_only=True)
class Context:
    """What a method may look at before it trains. The test rows are no part of it."""

    traits: frozenset[str]  # the kinds of its columns, and whether it has edges
    inputs: pd.DataFrame  # typed, of all rows
    rows: Callable[[], np.ndarray]  # those that it may use
    labels: Labels
    splitter: Splitter
    seed: int
    observer: Observer
    cache: Cache


@dataclass(frozen=True)
class Adapted:
    """A method whose settings are final."""

    method: "Method"
    tried: list[LearnerReport] = field(default_factory=list)  # the networks that it chose among


class Method:
    """A way to learn without negatives. It writes `steps`, and overrides the answers that differ for it."""

    device: str = "auto"  # of networks and encoders
    calibrated: ClassVar[bool] = False  # whether scores are meant as probabilities
    needs_truth: ClassVar[bool] = False  # whether it trains on the true classes, as a yardstick
    needs_loyalty: ClassVar[bool] = False
    needs_prior: ClassVar[bool] = False  # whether it takes the prior even if it has no step to choose
    cross_fits: ClassVar[bool] = False  # whether each step scores the training rows out of fold

    def steps(self, problem: Problem) -> Iterator[Step]:
        """Train, yielding a usable model at each step."""
        raise NotImplementedError

    def adapted(self, context: Context) -> Adapted:
        """This method with whatever its settings leave to the data."""
        return Adapted(self)

    def preprocessing(self) -> PreprocessingOptions:
        """How rows are prepared for it."""
        raise NotImplementedError

    def prior_options(self) -> PriorOptions:
        """The priors that it was given, and how the others are estimated."""
        raise NotImplementedError

    def validation_score(self, step: Step, validation: Problem) -> float:
        """How good a step is, judged without negatives. Higher is better."""
        return ranking_and_decisions(step, validation)

    def patience(self) -> float:
        """How many steps without a better one end the search."""
        return math.inf

    def keeps_last(self) -> bool:
        """Whether the model is always that of the last step, so that none need be chosen."""
        return False

    def uses_prior(self) -> bool:
        """Whether it needs the prior before it starts, to train or to choose a step."""
        return self.needs_prior or not self.keeps_last()

    def finds_prior(self) -> bool:
        """Whether its steps carry an estimate of the prior."""
        return False

    def uses_loyalty(self) -> bool:
        """Whether it learns from Double PU's loyal rows."""
        return self.needs_loyalty

    def verdict_use(self) -> VerdictUse:
        """What it takes from a review."""
        return VerdictUse.PRIOR

    def uses_torch(self) -> bool:
        """Whether it trains a network."""
        return False

    def step_name(self) -> str:
        """What users call one of its steps."""
        return "epoch"


def ranking_and_decisions(step: Step, validation: Problem) -> float:
    """The estimated AUC plus the estimated accuracy. It needs the prior."""
    evaluation_set = validation.evaluation_set
    observed = evaluation_set.observe(step.scorer.score(validation.prepared), THRESHOLD)
    return observed.unclipped_auc(evaluation_set.sought) + observed.unclipped_accuracy(evaluation_set.sought)
