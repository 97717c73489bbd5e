"""The recommended method: cross-fit several learners, blend them, and calibrate the blend."""

import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Self, TypeVar

import numpy as np
from scipy.special import expit

from pu_core import notices
from pu_core.crossfit.blend import VerdictLearners, blend_weights
from pu_core.crossfit.learners import CrossFit, Folds, boosted, distilled, forest, kernel, linear
from pu_core.crossfit.neighbours import spread_to_neighbours
from pu_core.data.columns import CATEGORY, DATE, IMAGE, NUMBER, TEXT
from pu_core.data.label_columns import MIN_ROWS_OF_EACH
from pu_core.data.roles import LOYALTY
from pu_core.data.sampling import GivenPrior
from pu_core.data.spec import EDGES
from pu_core.data.subsample import weighted_subsample
from pu_core.data.tasks import Task
from pu_core.devices import nvidia_gpu
from pu_core.evaluation.metrics import auc
from pu_core.features.choosing import PreprocessingOptions
from pu_core.methods.base import TF_IDF, estimator
from pu_core.methods.image_networks import CompactCNN, network_setting, with_network
from pu_core.methods.networks import ImageNetworkUser, from_scratch
from pu_core.methods.settings import setting
from pu_core.notices import VerdictUse
from pu_core.priors.calibration import Calibration, WeightedRows
from pu_core.priors.reviewed import covers_ranking
from pu_core.scorers import Product, Scorer, Stack
from pu_core.scorers.trees import can_grow_on_gpu, load_xgboost
from pu_core.training.method import Adapted, Context
from pu_core.training.reports import LearnerReport
from pu_core.training.steps import Problem, Step

T = TypeVar("T")
CrossFitLearners = dict[str, Callable[[Folds], CrossFit]]

# The linear learner comes first, since the prior's estimate reads it too. Extra trees would gain under
# 0.001 AUC, and take half as long again.
_LEARNERS: CrossFitLearners = {
    "Logistic regression": linear,
    "Boosted trees": partial(boosted, depth=4, shrinkage=0.08),
    "Forest": forest,
    "Kernel regression": kernel,
    "Shallow boosted trees": partial(boosted, depth=2, shrinkage=0.15),
}
# Encoded or smoothed vectors are well separated by a plane, and no single one of them means much.
_ON_VECTORS = ("Logistic regression", "Kernel regression")
# With many rows, fewer learners cost little accuracy, and so does keeping one small model.
_ON_LARGE_TABLES = ("Logistic regression", "Boosted trees", "Kernel regression")
_ROWS_OF_EACH = 60_000  # a table of more is large
_MANY_KNOWN, _FOLDS_FOR_MANY = 10_000, 4
_SHARE_OF_NEIGHBOURS = 0.8
_CNN_EPOCHS, _SECOND_CNN_EPOCHS = 30, 75
IN_SEQUENCE, ON_INTEREST = "in-sequence", "interest-only"
_SECOND_PASS = "Second pass, on the blend's own labels"


@estimator
class Auto(ImageNetworkUser):
    """The recommended method: several learners, cross-fitted, blended and calibrated.

    Each learner minimises the cross-entropy of the labels s. A logistic regression blends their out-of-fold
    logits z, and the curve P(s = 1 | z) = c * sigmoid(a z + b) is fitted to the blend. Its level c is the
    label frequency, which gives the prior, and sigmoid(a z + b) is the chance of being positive. A second
    pass then learns from those chances as soft labels.

    With verdicts, finds count as positives for the learners, two more learners train on the rows whose class
    is known, and the curve and the prior are fitted to the verdicts.

    On images that suit a CNN better than the pretrained encoder, both passes train CNNs. With the encoder,
    the soft labels first spread among similar images, if the known positives lie in clusters.

    Every choice is made on out-of-fold scores, so it needs no validation rows and no prior. The recipe is
    this project's own; it follows Elkan and Noto 2008 in modelling s, and rescaling by c.

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> positive = rng.random(600) < 0.3
    >>> X = rng.normal(size=(600, 2)) + 4 * positive[:, None]
    >>> s = positive & (rng.random(600) < 0.7)  # the other positives hide among the unlabeled rows
    >>> classifier = Auto(random_state=0).fit(X, s)
    >>> classifier.predict([[0, 0], [4, 4]]).tolist()
    [0, 1]
    >>> round(classifier.prior_, 1)
    0.3
    """

    time_budget: int = setting(
        300,
        "Time budget, in seconds",
        "After it, no further learner starts. A run that holds out rows spends it twice.",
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

    network: str = network_setting()
    words_too: bool = setting(
        True,
        "Blend words with meaning",
        "With a text encoder, also learns from the words themselves, which catch names, codes and numbers.",
        when=lambda method: method.text_encoder != TF_IDF,
        data=TEXT,
    )

    calibrated = True
    cross_fits = True

    def adapted(self, context: Context) -> Adapted:
        return with_network(self, context)

    def preprocessing(self) -> PreprocessingOptions:
        return replace(super().preprocessing(), words_too=self.words_too and self.text_encoder != TF_IDF)

    def uses_torch(self) -> bool:
        return from_scratch(self)

    def gpu_for_trees(self, n_rows: int, traits: Collection[str]) -> str | None:
        is_table = EDGES not in traits and not {NUMBER, CATEGORY, DATE}.isdisjoint(traits)
        is_wanted = self.device in ("auto", "cuda") and is_table and n_rows > _ROWS_OF_EACH
        return nvidia_gpu() if is_wanted and nvidia_gpu() and can_grow_on_gpu() else None

    def _grown(self, problem: Problem, grow: Callable[[Folds], T], folds: Folds) -> T:
        """On the GPU if it is wanted there, and on the CPU if that fails."""
        if self.gpu_for_trees(problem.rows.max() + 1, getattr(self, "_traits", ())):
            try:
                return grow(replace(folds, device="cuda"))
            except load_xgboost().core.XGBoostError:
                problem.notices.append(notices.TREES_ON_CPU)
        return grow(folds)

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
        """A step for each learner that joins the blend, one for the verdicts, and one for the second pass."""
        deadline = time.monotonic() + self.time_budget
        rows, counts = weighted_subsample(problem.labels, _ROWS_OF_EACH, problem.seed)
        sample = WeightedRows(problem.labels, rows, counts)
        training = problem.take(rows).with_finds_labeled()
        is_plenty = training.labeled.sum() >= _MANY_KNOWN and "folds" not in self.chosen_settings()
        numbers = training.folds(_FOLDS_FOR_MANY if is_plenty else self.folds)
        folds = Folds(training.prepared, training.labeled.astype(float), numbers, problem.seed)
        is_large = _is_large_table(problem)
        learners = self._learners(training, is_large)
        has_negatives = bool(sample.labels.reviews.negative.any())
        last = len(learners) + (2 if has_negatives else 1)

        fits: dict[str, CrossFit] = {}
        for number, (name, learn) in enumerate(learners.items(), start=1):
            fits[name] = self._grown(problem, learn, folds) if name == "Boosted trees" else learn(folds)
            blend = _Blend.of(fits, training.labeled)
            step, calibration = blend.calibrated(problem, sample, number, last)
            yield step
            if time.monotonic() > deadline:
                problem.notices.append(notices.out_of_time(number, last))
                return

        if has_negatives:
            on_verdicts = VerdictLearners(folds, sample.labels, covers_ranking(blend.logits, sample.labels))
            blend = blend.joined_by(on_verdicts, with_trees=problem.preprocessor.suits_trees)
            step, calibration = blend.calibrated(problem, sample, last - 1, last)
            yield step

        second_pass = partial(self._second_pass, training, calibration, blend.logits, is_large)
        second, share = self._grown(problem, second_pass, folds)
        if share == 1:
            scorer = Stack([second], [1.0], calibration.shift)
        else:
            scorer = Stack([step.scorer, second], [1 - share, share], share * calibration.shift)
        report = LearnerReport(
            _SECOND_PASS, "in place of the blend" if share == 1 else "averaged with the blend"
        )
        yield replace(step, number=last, scorer=scorer, tried=[*step.tried, report])

    def _learners(self, training: Problem, is_large: bool) -> CrossFitLearners:
        if from_scratch(self):
            cnn = CompactCNN(self.device, _CNN_EPOCHS)
            return {"Compact CNN": lambda folds: cnn.cross_fit(training, folds.numbers)}
        if is_large:
            return {name: _LEARNERS[name] for name in _ON_LARGE_TABLES}
        if training.preprocessor.suits_trees:
            return _LEARNERS
        return {name: _LEARNERS[name] for name in _ON_VECTORS}

    def _second_pass(
        self, training: Problem, calibration: Calibration, logits: np.ndarray, is_large: bool, folds: Folds
    ) -> tuple[Scorer, float]:
        """A model of the soft labels, and its share beside the blend.

        They are less noisy than labels that call hidden positives negative.
        """
        reviews = training.labels.reviews
        decided = training.labeled | reviews.negative
        targets = np.where(decided, training.labeled, calibration.if_unlabeled)
        kept = ~reviews.apart  # negatives that were collected apart would lower every score
        if training.preprocessor.suits_trees:
            rounds, share = (300, 1.0) if is_large else (120, 0.5)
            return distilled(
                training.prepared[kept], targets[kept], training.seed, rounds, folds.device
            ), share
        if from_scratch(self):
            return CompactCNN(self.device, _SECOND_CNN_EPOCHS).fit(training, targets, kept.astype(float)), 0.5
        folds = replace(folds, targets=targets, weights=kept.astype(float))
        if IMAGE in getattr(self, "_traits", ()) and training.graph is None:
            spread = spread_to_neighbours(training.prepared, targets, decided, logits, training.seed)
            if spread is not None:
                return kernel(replace(folds, targets=spread)).scorer, _SHARE_OF_NEIGHBOURS
        return linear(folds).scorer, 0.5


def _is_large_table(problem: Problem) -> bool:
    """By the whole table, so that the model that is measured is of the kind that is exported."""
    return problem.preprocessor.suits_trees and bool(problem.rows.max() >= _ROWS_OF_EACH)


@dataclass(frozen=True, eq=False)
class _Blend:
    """A weighted sum of the out-of-fold logits of some learners."""

    fits: dict[str, CrossFit]
    weights: np.ndarray
    positive: np.ndarray  # known or found

    @classmethod
    def of(cls, fits: dict[str, CrossFit], positive: np.ndarray) -> Self:
        weights = blend_weights(_columns(fits), positive)[0]
        return cls(dict(fits), weights if weights.any() else np.full(len(fits), 1 / len(fits)), positive)

    @property
    def logits(self) -> np.ndarray:
        return _columns(self.fits) @ self.weights

    def joined_by(self, learners: VerdictLearners, with_trees: bool) -> Self:
        """With the learners on the verdicts added, at the share that the verdicts support."""
        fits = learners.fit(with_trees)
        summed = _columns(fits).sum(axis=1)
        scale = self.logits.std() / max(summed.std(), 1e-3)
        share = learners.share_beside(self.logits, scale * summed)
        weights = np.append((1 - share) * self.weights, np.full(len(fits), share * scale))
        return replace(self, fits=self.fits | fits, weights=weights)

    def calibrated(
        self, problem: Problem, sample: WeightedRows, number: int, last: int
    ) -> tuple[Step, Calibration]:
        """The blend as a step whose scores are chances of being positive, and the curve behind those."""
        given = None if problem.task is None else problem.priors.unlabeled_prior
        curve = sample.calibrate(self.logits, _columns(self.fits)[:, 0], given)
        used = {
            fit.scorer: float(curve.slope * weight)
            for fit, weight in zip(self.fits.values(), self.weights, strict=True)
            if weight
        }
        out_of_fold = np.full(len(problem.labeled), np.nan)
        out_of_fold[sample.rows] = expit(curve.slope * self.logits + curve.offset)
        scorer = Stack(list(used), list(used.values()), curve.offset)
        step = Step(
            number,
            last,
            scorer,
            {"out_of_fold_loss": curve.loss},
            prior=curve.found.as_prior(problem.labels) if curve.found else None,
            tried=self._tried(),
            out_of_fold_scores=out_of_fold,
            folds_scorer=scorer,
        )
        return step, curve

    def _tried(self) -> list[LearnerReport]:
        members = [
            LearnerReport(name, fit.choice, auc(fit.logits, self.positive), float(weight))
            for (name, fit), weight in zip(self.fits.items(), self.weights / self.weights.sum(), strict=True)
        ]
        return [*members, LearnerReport("Their blend", "calibrated", auc(self.logits, self.positive))]


def _columns(fits: dict[str, CrossFit]) -> np.ndarray:
    return np.column_stack([fit.logits for fit in fits.values()])
