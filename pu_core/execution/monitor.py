"""Turning training steps into a run's events and replay frames. Only here do steps meet true classes."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pu_core.data.sampling import ClassPriors, Loyalty, population_rows
from pu_core.data.splitter import stratified_subsample
from pu_core.evaluation.metrics import EvaluationSet, true_metrics
from pu_core.explain.embedding import Plane
from pu_core.export.model_file import model_bytes
from pu_core.files import write_bytes
from pu_core.methods.base import THRESHOLD
from pu_core.scorers.model import Model
from pu_core.training.steps import Problem, Step
from pu_core.workspace.run import Run

PREPARING = "preparing"
ENCODING = "encoding"
ESTIMATING = "estimating"
TRAINING = "training"
REFITTING = "refitting"
CROSS_FITTING = "cross-fitting"
HISTOGRAM_BINS = 20
_SNAPSHOT_ROWS = 300

# Each replay frame is this many times further on than the last: a model moves most at the start.
_FRAME_SPACING = 1.35

Listener = Callable[[dict[str, Any]], None]


class Cancelled(Exception):
    pass


@dataclass
class EventLog:
    """Writes a run's events, and notices when the run has been cancelled."""

    run: Run
    listener: Listener | None = None
    started: float = field(default_factory=time.monotonic)

    @property
    def seconds(self) -> float:
        return round(time.monotonic() - self.started, 3)

    def write(self, phase: str, **facts: Any) -> None:
        if self.run.cancel_requested():
            raise Cancelled
        event = {"phase": phase, "seconds": self.seconds, **facts}
        self.run.append_event(event)
        if self.listener:
            self.listener(event)

    def watch_refit(self, step: Step) -> bool:
        self.write(REFITTING, step=step.number)
        return not self.run.stop_requested()


@dataclass
class Monitor:
    """Measures each step on the validation rows."""

    event_log: EventLog
    validation: Problem
    labeled: np.ndarray  # the user's labels, which a supervised problem does not carry
    truth: np.ndarray | None
    sampling: str
    prior: float | None  # None if the steps bring their own
    loyalty: Loyalty | None = None
    _next_frame: float = 0
    _weights: np.ndarray | None = None
    _points: np.ndarray | None = None
    _changed: float = 0.0  # the share of assignments that the target policy's last update changed

    def watch(self, step: Step, best: Step) -> bool:
        scores = step.scorer.score(self.validation.prepared)
        prior = step.prior.value if step.prior else self.prior
        assert prior is not None
        shares = ClassPriors(prior, float(self.labeled.mean()), self.sampling)
        evaluation_set = EvaluationSet(self.labeled, shares, self.loyalty)
        estimated = evaluation_set.observe(scores, THRESHOLD).metrics(evaluation_set.sought)
        values: dict[str, Any] = {**step.logs, "auc": estimated["auc"], "accuracy": estimated["accuracy"]}
        if self.truth is not None:
            population = population_rows(self.labeled, self.sampling)
            true = true_metrics(scores[population], self.truth[population], THRESHOLD)
            values |= {name: true[name] for name in ("true_auc", "true_accuracy")}
        if step.policy:
            values |= self._policy_values(step.policy.score(self.validation.prepared))
        if step.pseudo_labels:
            values |= self._embedding_values(step, scores)
        self.event_log.write(
            TRAINING,
            step=step.number,
            last=step.last,
            best=best.number,
            warming_up=step.warming_up,
            values=values,
            **({"tried": step.tried} if step.tried else {}),
        )
        if step.number >= self._next_frame:
            self.save_frame(step)
            self._next_frame = step.number * _FRAME_SPACING
        return not self.event_log.run.stop_requested()

    def save_frame(self, step: Step) -> None:
        model = Model(self.validation.features, step.scorer, THRESHOLD)
        write_bytes(self.event_log.run.frame_path(step.number), model_bytes(model))

    def _embedding_values(self, step: Step, scores: np.ndarray) -> dict[str, Any]:
        rows = stratified_subsample(self.labeled, _SNAPSHOT_ROWS, 0)
        hidden = step.scorer.hidden(self.validation.prepared[rows])
        assert hidden is not None
        points = Plane.fit(hidden).project(hidden)
        # A principal axis has no sign; this keeps the picture from flipping between steps.
        if self._points is not None:
            points *= np.where((points * self._points).sum(axis=0) < 0, -1, 1)
        self._points = points
        snapshot = np.column_stack([points, scores[rows], self.labeled[rows]]).round(3).T.tolist()
        return {
            "pseudo_label_rate": float((scores[~self.labeled] >= THRESHOLD).mean()),
            "embedding": snapshot,
        }

    def _policy_values(self, weights: np.ndarray) -> dict[str, Any]:
        unlabeled = weights[~self.labeled]
        assigned = unlabeled > 0.5
        if self._weights is not None and not np.array_equal(unlabeled, self._weights):
            self._changed = float((assigned != (self._weights > 0.5)).mean())
        self._weights = unlabeled
        values = {
            "assignment_rate": float(assigned.mean()),
            "policy_on_positives": float(weights[self.labeled].mean()),
            "assignments_changed": self._changed,
            "weights": np.histogram(unlabeled, HISTOGRAM_BINS, (0, 1))[0].tolist(),
        }
        if self.truth is not None:
            values["correct_assignment_rate"] = float((assigned == self.truth[~self.labeled]).mean())
        return values
