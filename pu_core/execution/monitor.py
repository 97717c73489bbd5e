"""Turning training steps into a run's events and replay frames. Only here do steps meet true classes."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pu_core.data.dataset import TypedData
from pu_core.data.subsample import stratified_subsample
from pu_core.data.tasks import Task
from pu_core.evaluation.metrics import EvaluationSet, true_metrics
from pu_core.explain.embedding import Plane
from pu_core.export.model_file import model_bytes
from pu_core.features.encoder import Encoder
from pu_core.files import write_bytes
from pu_core.runs.events import (
    CrossFitting,
    Encoding,
    Estimating,
    Event,
    Refitting,
    Started,
    Stepped,
    TryingNetworks,
)
from pu_core.runs.folder import RunFolder
from pu_core.scorers.model import THRESHOLD, Model
from pu_core.training.method import Observer
from pu_core.training.reports import LearnerReport
from pu_core.training.steps import Problem, Step, with_found_prior

_HISTOGRAM_BINS = 20
_SNAPSHOT_ROWS = 300
_CURVES = ("auc", "accuracy", "true_auc", "true_accuracy")

# Each replay frame is this many times further on than the last: a model moves most at the start.
_FRAME_SPACING = 1.35

Listener = Callable[[Event], None]


class Cancelled(Exception):
    pass


@dataclass
class EventLog:
    """Writes a run's events, and notices when the run has been cancelled."""

    run: RunFolder
    listener: Listener | None = None
    started: float = field(default_factory=time.monotonic)

    @property
    def seconds(self) -> float:
        return round(time.monotonic() - self.started, 3)

    def write(self, event: Event) -> bool:
        """Returns whether training is still wanted."""
        self.is_wanted()  # a cancelled run writes no more
        event = event.model_copy(update={"seconds": self.seconds})
        self.run.append_event(event)
        if self.listener:
            self.listener(event)
        return self.is_wanted()

    def is_wanted(self) -> bool:
        """False once the run was asked to stop. Once it was cancelled, this raises."""
        if self.run.cancel_requested():
            raise Cancelled
        return not self.run.stop_requested()


class Monitor(Observer):
    """Measures each step: on the validation rows, or by its out-of-fold scores."""

    def __init__(self, log: EventLog, dataset: TypedData, device: str) -> None:
        self._log = log
        self._dataset = dataset
        self._device = device
        self._next_frame = 0.0
        self._points: np.ndarray | None = None
        self._weights: np.ndarray | None = None
        self._changed = 0.0  # the share of assignments that the target policy's last update changed

    def encoding(self, encoder: Encoder, inputs: pd.DataFrame) -> None:
        download = encoder.download_notice() is not None

        def report(done: int, total: int) -> None:
            self._log.write(Encoding(done=done, total=total, download=download))

        encoder.vectors(encoder.items(inputs), report)

    def trying_networks(self, fraction: float) -> None:
        self._log.write(TryingNetworks(fraction=fraction))

    def adapted(self, step_name: str, keeps_last: bool, networks: list[LearnerReport]) -> None:
        self._started = Started(
            device=self._device, step_name=step_name, keeps_last=keeps_last, networks=networks
        )

    def estimating(self) -> None:
        self._log.write(Estimating())

    def started(self, validation: Problem, task: Task | None, out_of_fold: bool) -> None:
        self._validation = validation
        self._task = task
        self._labels = self._dataset.labels.take(validation.rows)  # a supervised problem carries others
        self._truth = self._dataset.truth_of(validation.rows)
        event = self._started = self._started.model_copy(update={"out_of_fold": out_of_fold})
        if task:
            priors = EvaluationSet.of(self._dataset.labels, task).positives
            event = event.model_copy(
                update={"prior": priors.prior, "unlabeled_prior": priors.unlabeled_prior}
            )
        self._log.write(event)

    def stepped(self, step: Step, best: Step) -> bool:
        scores = step.out_of_fold_scores if self._started.out_of_fold else None
        if scores is None:
            scores = step.scorer.score(self._validation.prepared)
        values = {**step.logs, **self._quality(step, scores)}
        weights = embedding = None
        if step.policy:
            policy_values, weights = self._policy(step.policy.score(self._validation.prepared))
            values |= policy_values
        if step.pseudo_labels:
            values["pseudo_label_rate"] = float((scores[self._labels.unlabeled] >= THRESHOLD).mean())
            embedding = self._embedding(step, scores)
        go_on = self._log.write(
            Stepped(
                step=step.number,
                last=step.last,
                best=best.number,
                warming_up=step.warming_up,
                values=values,
                tried=step.tried,
                weights=weights,
                embedding=embedding,
            )
        )
        if step.number >= self._next_frame:
            self._save_frame(step)
            self._next_frame = step.number * _FRAME_SPACING
        return go_on

    def chose(self, step: Step) -> None:
        self._save_frame(step)
        del self._validation  # its rows can be large, and no step follows

    def refitting(self, step_number: int) -> bool:
        return self._log.write(Refitting(step=step_number))

    def cross_fitting(self, fold: int, n_folds: int) -> bool:
        return self._log.write(CrossFitting(fold=fold, folds=n_folds))

    def is_wanted(self) -> bool:
        return self._log.is_wanted()

    def _save_frame(self, step: Step) -> None:
        for of_policy, scorer in ((False, step.scorer), (True, step.policy)):
            if scorer:
                model = Model(self._validation.preprocessor.row_wise, scorer)
                write_bytes(self._log.run.frame_path(step.number, of_policy), model_bytes(model))

    def _quality(self, step: Step, scores: np.ndarray) -> dict[str, float | None]:
        task = with_found_prior(self._task, step)
        assert task is not None
        rows = _scored_rows(scores, self._labels.labeled)
        evaluation_set = EvaluationSet.of(self._labels, task)
        scores = scores[rows]
        metrics = evaluation_set.observe(scores, THRESHOLD).metrics(evaluation_set.sought)
        if self._truth is not None:
            population = self._labels.population
            metrics |= true_metrics(scores[population], self._truth[rows][population], THRESHOLD)
        return {name: metrics[name] for name in _CURVES if name in metrics}

    def _embedding(self, step: Step, scores: np.ndarray) -> list[list[float]]:
        labeled = self._labels.labeled
        rows = stratified_subsample(labeled, _SNAPSHOT_ROWS, 0)
        hidden = step.scorer.hidden(self._validation.prepared[rows])
        assert hidden is not None
        points = Plane.fit(hidden).project(hidden)
        # A principal axis has no sign; this keeps the picture from flipping between steps.
        if self._points is not None:
            points *= np.where((points * self._points).sum(axis=0) < 0, -1, 1)
        self._points = points
        return np.column_stack([points, scores[rows], labeled[rows]]).round(3).T.tolist()

    def _policy(self, weights: np.ndarray) -> tuple[dict[str, float], list[int]]:
        """The points of the policy's curves, and a histogram of its weights."""
        unlabeled = weights[self._labels.unlabeled]
        assigned = unlabeled > 0.5
        if self._weights is not None and not np.array_equal(unlabeled, self._weights):
            self._changed = float((assigned != (self._weights > 0.5)).mean())
        self._weights = unlabeled
        values = {
            "assignment_rate": float(assigned.mean()),
            "policy_on_positives": float(weights[self._labels.labeled].mean()),
            "assignments_changed": self._changed,
        }
        if self._truth is not None:
            values["correct_assignment_rate"] = float(
                (assigned == self._truth[self._labels.unlabeled]).mean()
            )
        return values, np.histogram(unlabeled, _HISTOGRAM_BINS, (0, 1))[0].tolist()


def _scored_rows(scores: np.ndarray, labeled: np.ndarray) -> np.ndarray:
    """Each row's number or, if it lies outside a large table's sample, that of a scored row of its kind."""
    rows = np.arange(len(scores))
    unscored = np.isnan(scores)
    for kind in (labeled, ~labeled):
        rows[kind & unscored] = np.resize(np.flatnonzero(kind & ~unscored), (kind & unscored).sum())
    return rows
