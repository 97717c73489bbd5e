"""From typed rows to a model.

First the method settles what its settings leave to the data, such as the network for images. Then:

1. Rows are brought into their row-wise form: on a graph, they are smoothed along the edges.
2. A trial fit chooses the best step. It trains on 64% of the rows and chooses on 16%. The other 20%, the
   test rows, reach neither it nor any prior that is left to it to estimate.
3. The final fit repeats the method to that step, on all rows and with the prior of all rows.

A method that cross-fits and keeps its last step needs no trial fit: its out-of-fold scores measure it on all
rows. Only where rows are split by time, in Double PU and in comparisons are test rows held out for it.

Measuring adds work, but never changes the model, so `fit` and a run give the same one.
"""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from pu_core import notices
from pu_core.cache import Cache
from pu_core.data.columns import IMAGE, kind_by_type
from pu_core.data.label_columns import FEW_POSITIVES, check_counts
from pu_core.data.labels import Labels
from pu_core.data.spec import EDGES, NO_EDGES
from pu_core.data.splitter import Splitter
from pu_core.data.tasks import Task
from pu_core.errors import Diverged
from pu_core.features.choosing import RowInputs
from pu_core.features.encoder import encoding_on
from pu_core.neural.checkpoints import Checkpoints
from pu_core.notices import Notice, VerdictUse
from pu_core.preparing.pictures import holds_pictures
from pu_core.priors.background import among_all
from pu_core.priors.estimate import AUTO, PREVIEW_SEED, PriorEstimator
from pu_core.scorers.model import THRESHOLD, Model
from pu_core.training.fitting import FittedStep, Fitter, PreparedRows
from pu_core.training.method import Context, Method, Observer
from pu_core.training.reports import Ending, LearnerReport
from pu_core.training.steps import with_found_prior

_RANKING_FOLDS = 5


@dataclass(frozen=True)
class TrainingData:
    inputs: pd.DataFrame  # typed
    labels: Labels
    graph: sparse.csr_array | None = None
    true_classes: np.ndarray | None = None  # only for a method that `needs_truth`
    background: np.ndarray | None = None  # marks the rows to learn from, if only some could become known

    def to_learn_from(self, rows: np.ndarray) -> np.ndarray:
        return rows if self.background is None else rows[self.background[rows]]

    @property
    def traits(self) -> frozenset[str]:
        inputs = self.inputs
        kinds = {IMAGE} if holds_pictures(inputs) else {kind_by_type(column) for _, column in inputs.items()}
        return frozenset({*kinds, NO_EDGES if self.graph is None else EDGES})


@dataclass(frozen=True)
class Parts:
    """The rows' numbers in each part of the trial fit."""

    training: np.ndarray
    validation: np.ndarray
    test: np.ndarray

    @classmethod
    def of(cls, splitter: Splitter, labels: Labels, seed: int) -> Self:
        seen, test = splitter.holdout(labels.labeled, seed)
        training, validation = splitter.take(seen).holdout(labels.labeled[seen], seed)
        return cls(seen[training], seen[validation], test)

    @property
    def seen(self) -> np.ndarray:
        return np.union1d(self.training, self.validation)


@dataclass(frozen=True)
class Measurement:
    parts: Parts  # a comparison judges on its test rows, however the run was measured
    scores: np.ndarray  # by the trial fit on the test rows, or out of fold on all
    is_out_of_fold: bool = False

    @property
    def rows(self) -> np.ndarray:
        return np.arange(len(self.scores)) if self.is_out_of_fold else self.parts.test


@dataclass(frozen=True, kw_only=True)
class TrainResult:
    model: Model
    task: Task | None  # with the priors behind the model; None if there was no use for any
    inputs: RowInputs
    final: FittedStep
    best_step: int  # of the trial fit, if there was one
    ending: Ending
    refitted: bool  # whether the model trained on all rows; if not, it is the trial fit's
    notices: list[Notice]
    measurement: Measurement | None
    out_of_fold_scores: np.ndarray | None  # by models that did not train on the row; NaN if none did
    networks: list[LearnerReport] = field(default_factory=list)  # for images, those that it chose among

    def beyond(self, data: TrainingData, n_rows: int) -> Self:
        """From the background that it learned against, to the first so many rows, which are the table's."""
        assert self.task is not None
        assert self.measurement is not None
        assert data.background is not None
        scores = self.model.score_inputs(self.inputs.frame)
        parts = Parts(*(rows[rows < n_rows] for rows in vars(self.measurement.parts).values()))
        measured = self.measurement.scores[self.measurement.rows < n_rows]
        return replace(
            self,
            task=among_all(self.task, data.labels, data.background, scores, n_rows),
            inputs=self.inputs.part(np.arange(n_rows)),
            measurement=replace(self.measurement, parts=parts, scores=measured),
            out_of_fold_scores=None if self.out_of_fold_scores is None else self.out_of_fold_scores[:n_rows],
        )


def train(
    method: Method,
    data: TrainingData,
    splitter: Splitter,
    seed: int,
    *,
    measure: bool = False,
    hold_out: bool = False,
    cross_fit: bool = False,
    observer: Observer | None = None,
    checkpoints: Checkpoints | None = None,
    cache: Cache | None = None,
) -> TrainResult:
    """Train a method.

    Parameters
    ----------
    measure : bool
        Whether to score the test rows, and settle the priors even if the method has no use for them.
    hold_out : bool
        Whether to measure by a trial fit even if out-of-fold scores would do.
    cross_fit : bool
        Whether to make out-of-fold scores by five more fits, if the method gives none of its own.
    cache : Cache, optional
        One that has only ever met this `data` and `splitter`.
    """
    context = Context(
        traits=data.traits,
        inputs=data.inputs,
        rows=lambda: data.to_learn_from(Parts.of(splitter, data.labels, seed).seen),
        labels=data.labels,
        splitter=splitter,
        seed=seed,
        observer=observer or Observer(),
        cache=cache or Cache(),
    )
    with encoding_on(method.device):
        adapted = method.adapted(context)
        method = adapted.method
        context.observer.adapted(method.step_name(), method.keeps_last(), adapted.tried)
        if encoder := method.preprocessing().encoder_for(data.traits):
            context.observer.encoding(encoder, data.inputs)
        training = _Training(**vars(context), method=method, data=data, checkpoints=checkpoints)
        training.warn_about_labels()
        if measure and not hold_out and training.can_measure_out_of_fold:
            result = training.run_once()
        else:
            result = training.run(measure, cross_fit)
    return replace(result, networks=adapted.tried)


@dataclass(frozen=True, kw_only=True)
class _Training(Context):
    """One call of `train`, once the method's settings are final."""

    method: Method
    data: TrainingData
    checkpoints: Checkpoints | None
    raised_notices: list[Notice] = field(default_factory=list)

    @property
    def can_measure_out_of_fold(self) -> bool:
        """Folds of time would judge the past by the future, and Double PU's second model has no folds."""
        is_plain = self.splitter.times is None and not self.labels.has_loyal
        return is_plain and self.method.cross_fits and self.method.keeps_last()

    def run_once(self) -> TrainResult:
        """Measure the final fit by its own out-of-fold scores."""
        self._announce_estimating()
        task = self._task_of_all_rows() if self._trains_by_priors else None
        problem = self.fitter.problem(self.all_rows, task)
        self.observer.started(problem, self._task_to_show(task), out_of_fold=True)
        final = self.fitter.search(problem, problem, self.observer.stepped)
        self.observer.chose(final.step)
        del problem  # a large table's prepared rows make room for scoring

        assert final.step.out_of_fold_scores is not None
        scores = np.full(len(self.labels), np.nan)
        scores[final.rows] = final.step.out_of_fold_scores
        if len(unscored := np.flatnonzero(np.isnan(scores))):
            folds_model = Model(final.preprocessor, final.step.folds_scorer or final.step.scorer)
            scores[unscored] = folds_model.score_inputs(self.row_inputs.take(unscored))
        is_cut_short = final.step.number < final.step.last
        return TrainResult(
            model=self._model(final),
            task=self._task_behind(final, measure=True),
            inputs=self.row_inputs,
            final=final,
            best_step=final.step.number,
            ending=final.ending if is_cut_short else Ending.COMPLETED,
            refitted=True,
            notices=list(dict.fromkeys(self.raised_notices)),
            measurement=Measurement(self.parts, scores, is_out_of_fold=True),
            out_of_fold_scores=scores,
        )

    def run(self, measure: bool, cross_fit: bool) -> TrainResult:
        """A trial fit if a step must be chosen or the model measured, and then the final fit."""
        trial = measurement = None
        if measure or not self.method.keeps_last():
            trial = self._trial(measure)
            if measure:
                measurement = Measurement(self.parts, self._scores(trial, self.parts.test))
        last_step = trial.step.number if trial and not self.method.keeps_last() else math.inf
        refit = self._final_fit(trial, last_step)
        final = refit or trial
        assert final is not None

        out_of_fold = None
        if final.step.out_of_fold_scores is not None:
            out_of_fold = np.full(len(self.labels), np.nan)
            out_of_fold[final.rows] = final.step.out_of_fold_scores
        elif cross_fit and refit:
            out_of_fold = self._cross_fit(final.task, last_step)
        ending = trial.ending if trial else Ending.COMPLETED
        if refit is None and ending != Ending.DIVERGED:
            ending = Ending.STOPPED
        return TrainResult(
            model=self._model(final),
            task=self._task_behind(final, measure),
            inputs=self.row_inputs,
            final=final,
            best_step=(trial or final).step.number,
            ending=ending,
            refitted=refit is not None,
            notices=list(dict.fromkeys(self.raised_notices)),
            measurement=measurement,
            out_of_fold_scores=out_of_fold,
        )

    @property
    def all_rows(self) -> np.ndarray:
        return np.arange(len(self.labels))

    @cached_property
    def parts(self) -> Parts:
        return Parts.of(self.splitter, self.labels, self.seed)

    @cached_property
    def row_inputs(self) -> RowInputs:
        options = self.method.preprocessing()
        return self.cache.get("inputs", options, lambda: options.row_inputs(self.inputs, self.data.graph))

    @cached_property
    def fitter(self) -> Fitter:
        labels = self.labels
        if self.data.true_classes is not None:
            check_counts(self.data.true_classes)
            labels = Labels.plain(self.data.true_classes, labels.sampling)
        prepared: PreparedRows | None = None
        if self.cache.shared:
            prepared = self.cache.get("prepared", (self.method.preprocessing(), self.seed), dict)
        return Fitter(
            method=self.method,
            inputs=self.row_inputs,
            labels=labels,
            splitter=self.splitter,
            seed=self.seed,
            graph=self.data.graph,
            notices=self.raised_notices,
            checkpoints=self.checkpoints,
            prepared=prepared,
            background=self.data.background if self.data.true_classes is None else None,
        )

    def warn_about_labels(self) -> None:
        labels = self.labels
        if labels.n_labeled < FEW_POSITIVES:
            self.raised_notices.append(notices.few_positives(labels.n_labeled))
        if labels.has_loyal and not (self.method.uses_loyalty() or self.method.needs_truth):
            self.raised_notices.append(notices.INTEREST_ONLY)
        use = self.method.verdict_use()
        if use is VerdictUse.NEGATIVES and not labels.reviews.negative.any():
            self.raised_notices.append(notices.NO_CONFIRMED_NEGATIVES)
        if labels.reviews.decided.any() and use is not VerdictUse.ALL and not self.method.needs_truth:
            self.raised_notices.append(notices.verdict_use(use))

    def _trial(self, measure: bool) -> FittedStep:
        self._announce_estimating()
        task = self._task_of("seen", self.parts.seen)[0] if self._trains_by_priors else None
        shown = self._task_to_show(task) if measure else task
        training = self.fitter.problem(self.parts.training, task)
        validation = self.fitter.problem(self.parts.validation, task, training.preprocessor)
        self.observer.started(validation, shown, out_of_fold=False)
        trial = self.fitter.search(training, validation, self.observer.stepped)
        self.observer.chose(trial.step)
        return trial

    def _final_fit(self, trial: FittedStep | None, last_step: float) -> FittedStep | None:
        """None if the trial fit's model has to do."""
        if (trial and trial.ending == Ending.STOPPED) or not self.observer.refitting(0):
            return None
        task = self._task_of_all_rows() if self._trains_by_priors else None
        try:
            return self.fitter.refit(self.all_rows, task, last_step, self.observer.refitting)
        except Diverged as error:
            if trial is None:
                raise
            self.raised_notices.append(notices.diverged(error))
            return None

    def _cross_fit(self, task: Task | None, last_step: float) -> np.ndarray | None:
        """Each row's score by a repeat of the final fit that did not train on it; None if it is stopped."""
        fitter = replace(self.fitter, prepared=None)
        folds = self.splitter.folds(fitter.labels.labeled, _RANKING_FOLDS, self.seed)
        n_folds = int(folds.max()) + 1
        scores = np.empty(len(folds))
        for fold in range(n_folds):
            rows = np.flatnonzero(folds != fold)
            if not self.observer.cross_fitting(fold + 1, n_folds):
                return None
            fitted = fitter.refit(rows, task, last_step, lambda _: self.observer.is_wanted())
            if fitted is None:
                return None
            scores[folds == fold] = self._scores(fitted, np.flatnonzero(folds == fold))
        return scores

    def _model(self, fitted: FittedStep) -> Model:
        return Model(fitted.preprocessor, fitted.step.scorer.portable(), THRESHOLD, self.method.calibrated)

    def _scores(self, fitted: FittedStep, rows: np.ndarray) -> np.ndarray:
        return self._model(fitted).score_inputs(self.row_inputs.take(rows))

    # The priors

    @property
    def _trains_by_priors(self) -> bool:
        return self.method.uses_prior() or (self.labels.has_loyal and self.method.uses_loyalty())

    @property
    def _shows_priors(self) -> bool:
        """Whether metrics need a prior that the method's own steps will not bring."""
        return self.labels.has_loyal or not self.method.finds_prior()

    def _task_behind(self, final: FittedStep, measure: bool) -> Task | None:
        """The task with the priors that are reported beside the final model."""
        task = self._task_to_show(final.task) if measure else final.task
        return with_found_prior(task, final.step)

    def _task_to_show(self, task: Task | None) -> Task | None:
        return self._task_of_all_rows() if task is None and self._shows_priors else task

    def _announce_estimating(self) -> None:
        if self.method.prior_options().prior is None and (self._trains_by_priors or self._shows_priors):
            self.observer.estimating()

    def _task_of_all_rows(self) -> Task:
        task, about_priors = self._task_of("all", self.all_rows)
        self.raised_notices.extend(about_priors)
        return task

    def _task_of(self, part: str, rows: np.ndarray) -> tuple[Task, list[Notice]]:
        options = self.method.prior_options()
        seed = self.seed
        if options.estimator != AUTO:  # the user chose it for the figure that it showed, so that figure holds
            part, rows, seed = "all", self.all_rows, PREVIEW_SEED

        rows = self.data.to_learn_from(rows)

        def estimate() -> tuple[Task, list[Notice]]:
            labels = self.labels.take(rows)
            splitter = self.splitter.take(rows)
            return PriorEstimator(self.row_inputs.part(rows), labels, splitter, seed).task(options)

        return self.cache.get(
            f"priors of {part} rows", (self.method.preprocessing(), options, seed), estimate
        )
