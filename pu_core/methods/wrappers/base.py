"""Ordinary probabilistic classifiers, for the methods that are built around one."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from pu_core.crossfit.smooth import fit_logistic
from pu_core.evaluation.metrics import log_loss
from pu_core.methods.base import estimator
from pu_core.methods.neural.base import LINEAR, MLP, TREES, NeuralClassifier, on_rows
from pu_core.methods.settings import setting
from pu_core.scorers import Trees
from pu_core.scorers.trees import load_xgboost
from pu_core.training.steps import Problem, Step

if TYPE_CHECKING:
    from torch import Tensor

    from pu_core.neural.loop import Batch

ROUNDS_PER_STEP = 10
_INVERSE_PENALTIES = np.logspace(-3, 2, 11)
_ONE_THREAD_BELOW_CELLS = 2_000_000


def _grows_trees(method: "LearnerClassifier") -> bool:
    return method._kind == TREES


@estimator
class LearnerClassifier(NeuralClassifier):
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

    @property
    def _kind(self) -> str:
        return self.model if on_rows(self) else MLP

    def _learn(
        self, problem: Problem, targets: np.ndarray, weights: np.ndarray | None = None
    ) -> Iterator[Step]:
        """Minimise cross-entropy against `targets`, each from 0 to 1."""
        weights = np.ones(len(targets)) if weights is None else weights
        learn = {TREES: self._boost, LINEAR: self._relax_penalty, MLP: self._train_network}[self._kind]
        return learn(problem, targets.astype(float), weights)

    def _merit(self, step: Step, validation: Problem) -> float:
        return -log_loss(step.scorer.score(validation.prepared), validation.labeled)

    def _patience(self) -> float:
        return {TREES: 6, LINEAR: math.inf, MLP: 20}[self._kind]

    def _uses_prior(self) -> bool:
        return False

    def _uses_torch(self) -> bool:
        return self._kind == MLP

    def _step_name(self) -> str:
        return {TREES: "boosting round", LINEAR: "penalty step", MLP: "epoch"}[self._kind]

    def _boost(self, problem: Problem, targets: np.ndarray, weights: np.ndarray) -> Iterator[Step]:
        xgboost = load_xgboost()
        threads = 1 if problem.prepared.size < _ONE_THREAD_BELOW_CELLS else 0
        rows = xgboost.QuantileDMatrix(problem.prepared, targets, weight=weights, nthread=threads)
        options = {
            "objective": "binary:logistic",
            "base_score": float(np.clip(np.average(targets, weights=weights), 1e-6, 1 - 1e-6)),
            "eta": self.shrinkage,
            "max_depth": self.depth,
            "lambda": 5.0,
            "subsample": 0.8,
            "colsample_bynode": 0.5,
            "seed": problem.seed,
            # Boosters share one random state, so one that takes turns with others must reseed.
            "seed_per_iteration": True,
            "nthread": threads,
        }
        booster = xgboost.Booster(options, [rows])
        for grown in range(1, self.rounds + 1):
            booster.update(rows, grown - 1)
            if grown % ROUNDS_PER_STEP == 0 or grown == self.rounds:
                loss = log_loss(booster.predict(rows).astype(float), targets)
                yield Step(grown, self.rounds, Trees(booster, grown), {"loss": loss})

    def _relax_penalty(self, problem: Problem, targets: np.ndarray, weights: np.ndarray) -> Iterator[Step]:
        """Logistic regression under an ever weaker L2 penalty."""
        rows, regression = problem.prepared.astype(float), LogisticRegression(warm_start=True, max_iter=200)
        for number, inverse_penalty in enumerate(_INVERSE_PENALTIES, start=1):
            with threadpool_limits(1):
                scorer = fit_logistic(regression.set_params(C=inverse_penalty), rows, targets, weights)
            loss = log_loss(scorer.score(problem.prepared), targets)
            yield Step(number, len(_INVERSE_PENALTIES), scorer, {"loss": loss})

    def _train_network(self, problem: Problem, targets: np.ndarray, weights: np.ndarray) -> Iterator[Step]:
        trainer = self._trainer(problem)
        classifier = self._classifier(trainer, problem)
        all_targets, all_weights = trainer.tensor(targets), trainer.tensor(weights / weights.mean())

        def update(batch: "Batch") -> dict[str, "Tensor"]:
            losses = batch.cross_entropy(classifier(batch.augmented), all_targets[batch.rows])
            loss = batch.mean(all_weights[batch.rows] * losses)
            classifier.descend(loss)
            return {"loss": loss}

        return self._epochs(trainer, classifier, update)
