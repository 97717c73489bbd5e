"""The recommended method: cross-fit several learners, blend them, and calibrate the blend."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import expit

from pu_core import notices
from pu_core.crossfit import smooth, trees
from pu_core.crossfit.blend import blend_weights
from pu_core.crossfit.folds import CrossFit, Folds
from pu_core.data.label_columns import MIN_ROWS_OF_EACH
from pu_core.data.roles import LOYALTY
from pu_core.data.sampling import CASE_CONTROL, SINGLE_SAMPLE, ClassPriors, GivenPrior
from pu_core.data.subsample import stratified_subsample
from pu_core.data.tasks import Task
from pu_core.evaluation.metrics import auc, log_loss
from pu_core.methods.base import PUClassifier, estimator
from pu_core.methods.settings import setting
from pu_core.notices import VerdictUse
from pu_core.priors.recommended import recommended
from pu_core.priors.scaled_sigmoid import ScaledSigmoid
from pu_core.scorers import Product, Scorer, Stack
from pu_core.training.reports import LearnerReport
from pu_core.training.steps import Problem, Step

CrossFitLearners = dict[str, Callable[[Folds], CrossFit]]

# The linear learner comes first, since the prior's estimate reads it too.
_ON_TABLES: CrossFitLearners = {
    "Logistic regression": smooth.linear,
    "Boosted trees": partial(trees.boosted, depth=4, shrinkage=0.08),
    "Forest": trees.forest,
    "Kernel regression": smooth.kernel,
    "Shallow boosted trees": partial(trees.boosted, depth=2, shrinkage=0.15),
}
# Encoded or smoothed vectors are well separated by a plane, and no single one of them means much.
_ON_VECTORS: CrossFitLearners = {"Logistic regression": smooth.linear, "Kernel regression": smooth.kernel}
# With many rows, fewer learners and larger steps cost little accuracy, and so does keeping one small model.
_ON_LARGE_TABLES: CrossFitLearners = {
    "Logistic regression": smooth.linear,
    "Boosted trees": partial(trees.boosted, depth=4, shrinkage=0.16),
    "Kernel regression": smooth.kernel,
}
_ROWS_OF_EACH = 60_000  # a table of more is large
IN_SEQUENCE, ON_INTEREST = "in-sequence", "interest-only"
_SECOND_PASS = "Second pass, on the blend's own labels"


@estimator
class Auto(PUClassifier):
    """The recommended method: several learners, cross-fitted, blended and calibrated.

    Each learner minimises the cross-entropy of the labels s. A logistic regression blends their out-of-fold
    logits z, and the curve P(s = 1 | z) = c * sigmoid(a z + b) is fitted to the blend. Its level c is the
    label frequency, which gives the prior, and sigmoid(a z + b) is the chance of being positive. A second
    pass then learns from those chances as soft labels.

    Every choice is made on out-of-fold scores, so it needs no validation rows and no prior. The recipe is
    this project's own; it follows Elkan and Noto 2008 in modelling s, and rescaling by c.
    """

    time_budget: int = setting(
        300,
        "Time budget, in seconds",
        "After it, no further learner starts. A run spends it twice: to measure, and to refit.",
        low=1,
        high=1_000_000,
    )
    folds: int = setting(5, "Folds", "Each row is scored by models that did not train on it.", low=2, high=20)
    targeting: str = setting(
        IN_SEQUENCE,
        "Use of the loyal list",
        "in-sequence trains two PU models: who is interested, and who of those is loyal. interest-only is "
        "plain PU on interest.",
        choices=(IN_SEQUENCE, ON_INTEREST),
        data=LOYALTY,
    )

    calibrated = True

    def uses_loyalty(self) -> bool:
        return self.targeting == IN_SEQUENCE

    def verdict_use(self) -> VerdictUse:
        return VerdictUse.ALL

    def uses_prior(self) -> bool:
        return self._prior_is_fixed()

    def finds_prior(self) -> bool:
        return not self._prior_is_fixed()

    def keeps_last(self) -> bool:
        return True

    def step_name(self) -> str:
        return "stage"

    def steps(self, problem: Problem) -> Iterator[Step]:
        task = problem.task
        if task and task.sought_prior < task.prior.value and problem.labels.loyal.sum() >= MIN_ROWS_OF_EACH:
            return self._in_sequence(problem, task)
        return self._plain(problem)

    def _plain(self, problem: Problem) -> Iterator[Step]:
        """The blend for the labeled class, with an out-of-fold score or NaN for every row of `problem`."""
        for step in self._blend(problem.as_plain()):
            out_of_fold = np.full(len(problem.labels), np.nan)
            out_of_fold[problem.labels.plain_rows] = step.out_of_fold_scores
            yield replace(step, out_of_fold_scores=out_of_fold)

    def _in_sequence(self, problem: Problem, task: Task) -> Iterator[Step]:
        """Double PU as two PU problems: who is interested, and who of those is loyal."""
        for interest in self._plain(problem):
            yield replace(interest, last=2 * interest.last, out_of_fold_scores=None)
        among_interested = replace(
            problem.take(problem.labeled),
            labels=problem.labels.loyal_among_interested(),
            task=Task(GivenPrior.of(1 - task.sought_prior / task.prior.value)),
        )
        assert interest.out_of_fold_scores is not None
        for loyal in self._blend(among_interested):
            yield replace(
                interest,
                number=interest.number + loyal.number,
                last=2 * interest.last,
                scorer=Product([interest.scorer, loyal.scorer]),
                out_of_fold_scores=interest.out_of_fold_scores * (1 - loyal.scorer.score(problem.prepared)),
            )

    def _blend(self, problem: Problem) -> Iterator[Step]:
        deadline = time.monotonic() + self.time_budget
        on_table = problem.preprocessor.has_columns
        # By the whole table, so that the model that is measured is of the kind that is exported.
        large = on_table and problem.rows.max() >= _ROWS_OF_EACH
        learners = _ON_LARGE_TABLES if large else _ON_TABLES if on_table else _ON_VECTORS
        rows = stratified_subsample(problem.labeled, _ROWS_OF_EACH, problem.seed)
        sample, last = problem.take(rows), len(learners) + 1
        folds = Folds(sample.prepared, sample.labeled.astype(float), sample.folds(self.folds), problem.seed)

        fits: dict[str, CrossFit] = {}
        for name, learn in learners.items():
            fits[name] = learn(folds)
            step, logits, shift = _calibrated_blend(fits, problem, rows, last)
            yield step
            if time.monotonic() > deadline:
                problem.notices.append(notices.out_of_time(len(fits), last))
                return

        # Soft labels carry less noise than the labels, in which hidden positives count as negatives.
        targets = np.where(sample.labeled, 1.0, expit(logits))
        second: Scorer = (
            trees.distilled(sample.prepared, targets, problem.seed, 300 if large else 120)
            if on_table
            else smooth.linear(replace(folds, targets=targets)).scorer
        )
        scorer = (
            Stack([second], [1.0], shift) if large else Stack([step.scorer, second], [0.5, 0.5], shift / 2)
        )
        choice = "in place of the blend" if large else "averaged with the blend"
        tried = [*step.tried, LearnerReport(_SECOND_PASS, choice)]
        yield replace(step, number=last, scorer=scorer, tried=tried)


def _label_frequency(share: float, labeled: np.ndarray) -> float:
    return min(ClassPriors(share, float(labeled.mean()), CASE_CONTROL).label_frequency, 0.9999)


def _calibrated_blend(
    fits: dict[str, CrossFit], problem: Problem, rows: np.ndarray, last: int
) -> tuple[Step, np.ndarray, float]:
    """The step; for `rows`, the logit of being positive if unlabeled; the shift in it to the population's."""
    labeled, columns = problem.labeled[rows], np.column_stack([fit.logits for fit in fits.values()])
    weights = blend_weights(columns, labeled)[0]
    weights = weights if weights.any() else np.full(len(fits), 1 / len(fits))
    blended = columns @ weights
    found = recommended(blended, columns[:, 0], labeled) if problem.task is None else None
    share = found.value if found else problem.priors.unlabeled_prior
    frequency = _label_frequency(share, labeled)
    slope, offset = ScaledSigmoid(blended, labeled).curve(frequency)
    stacked = slope * blended + offset

    # The curve describes the rows as they are stacked; a shift moves it to the population.
    shift = to_unlabeled = float(np.log1p(-frequency))
    if problem.labels.sampling == SINGLE_SAMPLE:
        shift -= float(np.log1p(-_label_frequency(share, problem.labeled)))
    used = {
        fit.scorer: float(slope * weight)
        for fit, weight in zip(fits.values(), weights, strict=True)
        if weight
    }
    out_of_fold = np.full(len(problem.labeled), np.nan)
    out_of_fold[rows] = expit(stacked + shift)
    step = Step(
        len(fits),
        last,
        Stack(list(used), list(used.values()), offset + shift),
        {"out_of_fold_loss": log_loss(frequency * expit(stacked), labeled)},
        prior=found.as_prior(problem.labels) if found else None,
        tried=_tried(fits, weights, blended, labeled),
        out_of_fold_scores=out_of_fold,
    )
    return step, stacked + to_unlabeled, shift


def _tried(
    fits: dict[str, CrossFit], weights: np.ndarray, blended: np.ndarray, labeled: np.ndarray
) -> list[LearnerReport]:
    members = [
        LearnerReport(name, fit.choice, auc(fit.logits, labeled), float(weight))
        for (name, fit), weight in zip(fits.items(), weights / weights.sum(), strict=True)
    ]
    return [*members, LearnerReport("Their blend", "calibrated", auc(blended, labeled))]
