"""Elkan and Noto 2008, "Learning classifiers from only positive and unlabeled data"."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pu_core.evaluation.metrics import log_loss
from pu_core.methods.base import estimator
from pu_core.methods.learners import LearnerClassifier
from pu_core.methods.settings import setting
from pu_core.scorers import Blend, Rescaled
from pu_core.scorers.combined import positive_if_unlabeled
from pu_core.training.method import ranking_and_decisions
from pu_core.training.steps import Problem, Step


@estimator
class ElkanNoto(LearnerClassifier):
    """Elkan-Noto: model the chance of being labeled, then divide by the label frequency.

    The learner minimises the cross-entropy of the labels. The label frequency is the known positives' mean
    out-of-fold score, or follows from the prior if one is given.
    """

    variant: str = setting(
        "plain",
        "Variant",
        "plain rescales the scores. weighted trains again, with each unlabeled row as part positive.",
        choices=("plain", "weighted"),
    )
    folds: int = setting(
        5, "Folds", "Each row is scored by the one model that did not train on it.", low=2, high=20
    )

    calibrated = True
    paper = "Elkan and Noto 2008, Learning classifiers from only positive and unlabeled data"

    def steps(self, problem: Problem) -> Iterator[Step]:
        if self.variant == "plain":
            return (step for step, _ in self._cross_fit(problem))
        return self._reweight(problem)

    def validation_score(self, step: Step, validation: Problem) -> float:
        if self.variant == "plain":
            return -step.logs["out_of_fold_loss"]
        return ranking_and_decisions(step, validation)

    def uses_prior(self) -> bool:
        return self.variant == "weighted" or self._prior_is_fixed()

    def _label_frequency(self, problem: Problem, out_of_fold: np.ndarray) -> float:
        if self._prior_is_fixed():
            return problem.priors.label_frequency
        return float(out_of_fold[problem.labeled].mean())

    def _cross_fit(self, problem: Problem) -> Iterator[tuple[Step, np.ndarray]]:
        """Advance one learner a fold, in step; yield their rescaled mean and the out-of-fold scores."""
        folds = problem.folds(self.folds)
        held = [folds == fold for fold in range(folds.max() + 1)]
        parts = [replace(problem.take(~rows), seed=problem.seed + fold) for fold, rows in enumerate(held)]
        for steps in zip(*(self.learner().steps(part, part.labeled) for part in parts), strict=True):
            out_of_fold = np.empty(len(folds))
            for rows, step in zip(held, steps, strict=True):
                out_of_fold[rows] = step.scorer.score(problem.prepared[rows])
            frequency = self._label_frequency(problem, out_of_fold)
            scorer = Rescaled(Blend([step.scorer for step in steps]), frequency, problem.labels.sampling)
            logs = {
                "loss": float(np.mean([step.logs["loss"] for step in steps])),
                "out_of_fold_loss": log_loss(out_of_fold, problem.labeled),
            }
            yield replace(steps[0], scorer=scorer, logs=logs), out_of_fold

    def _reweight(self, problem: Problem) -> Iterator[Step]:
        """The cross-fit is a warm-up; its best scores then become the targets of one more learner."""
        lowest = np.inf
        steps_since_best = 0
        for first, scores in self._cross_fit(problem):
            steps_since_best += 1
            if first.logs["out_of_fold_loss"] < lowest:
                lowest = first.logs["out_of_fold_loss"]
                out_of_fold = scores
                steps_since_best = 0
            yield replace(first, last=2 * first.last, warming_up=True)
            if steps_since_best >= self.patience():
                break
        weights = positive_if_unlabeled(out_of_fold, self._label_frequency(problem, out_of_fold))
        population = problem.labels.population
        targets = np.where(problem.labeled, 1.0, weights)
        # Numbering from the warm-up's limit gives a step the same meaning wherever the warm-up ended.
        for step in self.learner().steps(problem.take(population), targets[population]):
            yield replace(step, number=first.last + step.number, last=first.last + step.last)
