"""Ordinary probabilistic classifiers, and the two ways in which a method wraps one."""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from sklearn.linear_model import LogisticRegression

from pu_core.crossfit.learners import fit_logistic, new_booster
from pu_core.devices import one_thread
from pu_core.evaluation.metrics import log_loss
from pu_core.methods.base import estimator
from pu_core.methods.networks import (
    FROM_SCRATCH,
    LINEAR,
    MLP,
    TREES,
    NetworkSettings,
    NetworkTraining,
    from_scratch,
    on_rows,
)
from pu_core.methods.settings import Settings, setting
from pu_core.neural.objective import Batch, Loss, Update, cross_entropy
from pu_core.scorers.trees import Trees
from pu_core.training.steps import Problem, Step

if TYPE_CHECKING:
    from torch import Tensor

ROUNDS_PER_STEP = 10
_INVERSE_PENALTIES = np.logspace(-3, 2, 11)
_STEPS_TO_UNIT_PENALTY = 7
_ONE_THREAD_BELOW_CELLS = 2_000_000


class Learner(ABC):
    """Minimises cross-entropy against targets from 0 to 1."""

    step_name: ClassVar[str]
    patience: ClassVar[float]
    uses_torch: ClassVar[bool] = False
    steps_in_one_fit: ClassVar[int | None] = None  # where no rows are held out to choose one; None for all

    def steps(
        self, problem: Problem, targets: np.ndarray, weights: np.ndarray | None = None
    ) -> Iterator[Step]:
        """Ever more flexible models."""
        return self._steps(
            problem, targets.astype(float), np.ones(len(targets)) if weights is None else weights
        )

    def fit(self, problem: Problem, targets: np.ndarray, weights: np.ndarray | None = None) -> Step:
        """One model of a fixed size."""
        *_, last = itertools.islice(self.steps(problem, targets, weights), self.steps_in_one_fit)
        return last

    def out_of_fold(self, problem: Problem, n_folds: int) -> np.ndarray:
        """Each row's chance of being labeled, by a fit that did not train on it."""
        folds = problem.folds(n_folds)
        scores = np.empty(len(folds))
        for fold in np.unique(folds):
            part = problem.take(folds != fold)
            scores[folds == fold] = self.fit(part, part.labeled).scorer.score(problem.prepared[folds == fold])
        return scores

    @abstractmethod
    def _steps(self, problem: Problem, targets: np.ndarray, weights: np.ndarray) -> Iterator[Step]: ...


@dataclass(frozen=True)
class TreeLearner(Learner):
    """Boosted trees."""

    step_name = "boosting round"
    patience = 6

    rounds: int
    depth: int
    shrinkage: float

    def _steps(self, problem: Problem, targets: np.ndarray, weights: np.ndarray) -> Iterator[Step]:
        booster, rows = new_booster(
            problem.prepared,
            targets,
            weights,
            problem.seed,
            max_bin=256,
            nthread=1 if problem.prepared.size < _ONE_THREAD_BELOW_CELLS else 0,
            objective="binary:logistic",
            eta=self.shrinkage,
            max_depth=self.depth,
            reg_lambda=5.0,
            subsample=0.8,
            colsample_bynode=0.5,
        )
        for grown in range(1, self.rounds + 1):
            booster.update(rows, grown - 1)
            if grown % ROUNDS_PER_STEP == 0 or grown == self.rounds:
                loss = log_loss(booster.predict(rows).astype(float), targets)
                yield Step(grown, self.rounds, Trees(booster, grown), {"loss": loss})


class LinearLearner(Learner):
    """Logistic regression under an ever weaker L2 penalty."""

    step_name = "penalty step"
    patience = math.inf
    steps_in_one_fit = _STEPS_TO_UNIT_PENALTY

    def _steps(self, problem: Problem, targets: np.ndarray, weights: np.ndarray) -> Iterator[Step]:
        rows = problem.prepared.astype(float)
        regression = LogisticRegression(warm_start=True, max_iter=200)
        for number, inverse_penalty in enumerate(_INVERSE_PENALTIES, start=1):
            with one_thread():
                scorer = fit_logistic(regression.set_params(C=inverse_penalty), rows, targets, weights)
            loss = log_loss(scorer.score(problem.prepared), targets)
            yield Step(number, len(_INVERSE_PENALTIES), scorer, {"loss": loss})


def weighted_objective(logits: "Tensor", batch: Batch, targets: "Tensor", weights: "Tensor") -> Loss:
    """Cross-entropy. `targets` and `weights` hold a value for each training row."""
    return Loss.plain(batch.mean(weights[batch.rows] * cross_entropy(logits, targets[batch.rows])))


@dataclass(frozen=True)
class NetworkLearner(Learner):
    """A neural network."""

    step_name = "epoch"
    patience = 20
    uses_torch = True

    settings: NetworkSettings

    def _steps(self, problem: Problem, targets: np.ndarray, weights: np.ndarray) -> Iterator[Step]:
        training = NetworkTraining.start(self.settings, problem)
        tensor = training.trainer.tensor
        objective = partial(
            weighted_objective, targets=tensor(targets), weights=tensor(weights / weights.mean())
        )
        return training.epochs(Update.of(training.classifier(), objective))


def _grows_trees(method: "LearnerSettings") -> bool:
    return isinstance(method.learner(), TreeLearner)


@estimator
class LearnerSettings(NetworkSettings):
    """The parameters of a method that has a learner."""

    model: str = setting(
        TREES,
        "Model",
        "Boosted trees suit most tables. mlp is a neural network.",
        choices=(TREES, LINEAR, MLP),
        when=on_rows,
    )
    rounds: int = setting(
        600,
        "Boosting rounds",
        "The most trees; growth ends once it stops helping.",
        low=1,
        high=100_000,
        when=_grows_trees,
    )
    depth: int = setting(
        4, "Tree depth", "Deeper trees combine more columns.", low=1, high=16, when=_grows_trees
    )
    shrinkage: float = setting(
        0.05, "Shrinkage", "The weight of each new tree.", low=1e-4, high=1, when=_grows_trees
    )

    def learner(self) -> Learner:
        """The ordinary classifier that the settings describe."""
        if from_scratch(self) or self.model == MLP:
            return NetworkLearner(self)
        if self.model == TREES:
            return TreeLearner(self.rounds, self.depth, self.shrinkage)
        return LinearLearner()

    def _preset(self) -> Settings:
        # The policyPU paper's tiny steps and strong decay leave an ordinary classifier untrained.
        return FROM_SCRATCH if from_scratch(self) else {}

    def uses_torch(self) -> bool:
        return self.learner().uses_torch

    def patience(self) -> float:
        return self.learner().patience

    def step_name(self) -> str:
        return self.learner().step_name


@estimator
class LearnerClassifier(LearnerSettings):
    """Its learner models the labels themselves, so their likelihood chooses a step, without a prior."""

    def validation_score(self, step: Step, validation: Problem) -> float:
        return -log_loss(step.scorer.score(validation.prepared), validation.labeled)

    def uses_prior(self) -> bool:
        return False


@estimator
class RefittingClassifier(LearnerSettings):
    """It fits its learner many times, to labels of its own making."""

    def _preset(self) -> Settings:
        # A modest size, since no single fit has rows to choose one on.
        return super()._preset() | {"rounds": 40, "shrinkage": 0.15, "epochs": 10}
