"""The recommended method: cross-fit several learners, blend them, and calibrate the blend."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit

from pu_core.crossfit import smooth, trees
from pu_core.crossfit.blend import blend_weights
from pu_core.crossfit.folds import CrossFit, Folds
from pu_core.data.splits import assign_folds, thinned
from pu_core.evaluation.metrics import auc, log_loss
from pu_core.features import ImageFeatures
from pu_core.methods.base import PUClassifier, estimator
from pu_core.methods.settings import setting
from pu_core.methods.steps import Problem, Step
from pu_core.priors.recommended import recommended
from pu_core.priors.scaled_sigmoid import ScaledSigmoid
from pu_core.priors.share import Share
from pu_core.sampling import CASE_CONTROL, SINGLE_SAMPLE, Shares
from pu_core.scorers import Scorer, Stack

Learners = dict[str, Callable[[Folds], CrossFit]]

# The linear learner comes first, since the prior's estimate reads it too.
_ON_TABLES: Learners = {
    "Logistic regression": smooth.linear,
    "Boosted trees": partial(trees.boosted, depth=4, shrinkage=0.08),
    "Forest": trees.forest,
    "Kernel regression": smooth.kernel,
    "Shallow boosted trees": partial(trees.boosted, depth=2, shrinkage=0.15),
}
# An encoder's vectors are made to be separated by a plane, and no single one of them means much.
_ON_IMAGES: Learners = {"Logistic regression": smooth.linear, "Kernel regression": smooth.kernel}
_ROWS_OF_EACH = 100_000
_SECOND_PASS = "Second pass, on the blend's own labels"


@estimator
class Auto(PUClassifier):
    """Every choice is made on out-of-fold scores, so it needs no validation rows and no prior."""

    time_budget: int = setting(
        300,
        "Time budget, in seconds",
        "After it, no further learner starts. A run spends it twice: to measure, and to refit.",
        low=1,
        high=1_000_000,
    )
    folds: int = setting(5, "Folds", "Each row is scored by models that did not train on it.", low=2, high=20)

    _calibrated = True

    def _uses_torch(self) -> bool:
        return False

    def _uses_prior(self) -> bool:
        return self._prior_is_fixed()

    def _finds_prior(self) -> bool:
        return not self._prior_is_fixed()

    def _keeps_last(self) -> bool:
        return True

    def _step_name(self) -> str:
        return "stage"

    def _steps(self, problem: Problem) -> Iterator[Step]:
        deadline = time.monotonic() + self.time_budget
        images = isinstance(problem.features, ImageFeatures)
        learners = _ON_IMAGES if images else _ON_TABLES
        sample = problem.subset(thinned(problem.labeled, _ROWS_OF_EACH, problem.seed))
        labeled, last = sample.labeled, len(learners) + 1
        folds = Folds(
            sample.prepared,
            labeled.astype(float),
            assign_folds(labeled, self.folds, problem.seed),
            problem.seed,
        )

        fits: dict[str, CrossFit] = {}
        for name, learn in learners.items():
            fits[name] = learn(folds)
            columns = np.column_stack([fit.logits for fit in fits.values()])
            weights = blend_weights(columns, labeled)[0]
            weights = weights if weights.any() else np.full(len(fits), 1 / len(fits))
            blended = columns @ weights
            sigmoid = ScaledSigmoid(blended, labeled)
            share = (
                Share(*[problem.shares.unlabeled_prior] * 3)
                if self._prior_is_fixed()
                else recommended(blended, columns[:, 0], labeled)
            )
            frequency = min(Shares(share.value, float(labeled.mean()), CASE_CONTROL).label_frequency, 0.9999)
            slope, offset = sigmoid.curve(frequency)
            # The curve describes the rows as they are stacked; a shift moves it to the population.
            shift = self._to_population(problem, share.value, frequency)
            used = {
                fit.scorer: float(slope * weight)
                for fit, weight in zip(fits.values(), weights, strict=True)
                if weight
            }
            step = Step(
                len(fits),
                last,
                Stack(list(used), list(used.values()), offset + shift),
                {"out_of_fold_loss": log_loss(frequency * expit(slope * blended + offset), labeled)},
                prior=share.as_prior(problem.labeled, problem.sampling) if self._finds_prior() else None,
                tried=_tried(fits, weights, blended, labeled),
            )
            yield step
            if time.monotonic() > deadline:
                problem.notes.append(f"The time budget ran out after {len(fits)} of {last} stages.")
                return

        # Soft labels carry less noise than the labels, in which hidden positives count as negatives.
        targets = np.where(labeled, 1.0, expit(slope * blended + offset + np.log1p(-frequency)))
        second: Scorer = (
            smooth.linear(replace(folds, targets=targets)).scorer
            if images
            else trees.distilled(sample.prepared, targets, problem.seed)
        )
        tried = [
            *step.tried,
            {"learner": _SECOND_PASS, "choice": "averaged with the blend", "auc": None, "weight": None},
        ]
        yield replace(
            step, number=last, scorer=Stack([step.scorer, second], [0.5, 0.5], shift / 2), tried=tried
        )

    def _to_population(self, problem: Problem, share: float, frequency: float) -> float:
        among_unlabeled = float(np.log1p(-frequency))
        if problem.sampling != SINGLE_SAMPLE:
            return among_unlabeled
        in_table = min(Shares(share, float(problem.labeled.mean()), CASE_CONTROL).label_frequency, 0.9999)
        return among_unlabeled - float(np.log1p(-in_table))


def _tried(
    fits: dict[str, CrossFit], weights: np.ndarray, blended: np.ndarray, labeled: np.ndarray
) -> list[dict[str, Any]]:
    rows = [
        {"learner": name, "choice": fit.choice, "auc": auc(fit.logits, labeled), "weight": float(weight)}
        for (name, fit), weight in zip(fits.items(), weights / weights.sum(), strict=True)
    ]
    return [
        *rows,
        {"learner": "Their blend", "choice": "calibrated", "auc": auc(blended, labeled), "weight": None},
    ]
