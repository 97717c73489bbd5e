"""Driving a method: choose its best step on held-out rows, then repeat it that far on all rows."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pu_core.features import Features
from pu_core.methods.steps import Problem, Step

if TYPE_CHECKING:
    from pu_core.methods.base import PUClassifier

COMPLETED = "completed"
NO_PROGRESS = "no progress"
STOPPED = "stopped"


@dataclass(frozen=True)
class Choice:
    step: Step
    features: Features
    ended: str  # why the search ended


@dataclass(frozen=True)
class Fitting:
    estimator: "PUClassifier"
    inputs: pd.DataFrame
    labeled: np.ndarray
    prior: float | None
    seed: int
    notes: list[str] = field(default_factory=list)

    def problem(self, rows: np.ndarray, features: Features | None = None) -> Problem:
        inputs = self.inputs.iloc[rows]
        features = features or self.estimator._features(inputs)
        prepared = features.transform(inputs)
        return Problem(
            features, prepared, self.labeled[rows], self.estimator.sampling, self.prior, self.seed, self.notes
        )

    def choose(
        self, training: Problem, validation: Problem, watch: Callable[[Step, Step], bool] | None = None
    ) -> Choice:
        """Train to the end. `watch` sees each step and the best so far, and returns whether to go on."""
        best, best_merit, stale, ended = None, -np.inf, 0, COMPLETED
        for step in self.estimator._steps(training):
            merit = step.number if self.estimator._keeps_last() else self.estimator._merit(step, validation)
            if best is None or best.warming_up or merit >= best_merit:
                best, best_merit, stale = step, merit, 0
            else:
                stale += 1
            if watch and not watch(step, best):
                ended = STOPPED
                break
            if stale >= self.estimator._patience():
                ended = NO_PROGRESS
                break
        assert best is not None
        return Choice(best, training.features, ended)

    def refit(self, number: float, watch: Callable[[Step], bool] | None = None) -> Choice | None:
        """Train on all rows up to the step `number`; None if `watch` stops it before."""
        everything = self.problem(np.arange(len(self.labeled)))
        for step in self.estimator._steps(everything):
            if watch and not watch(step):
                return None
            if step.number >= number:
                break
        return Choice(step, everything.features, COMPLETED)
