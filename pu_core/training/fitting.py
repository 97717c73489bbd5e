"""Driving a method: choose its best step on held-out rows, then repeat it that far on all rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from pu_core.data.sampling import Loyalty
from pu_core.errors import Diverged
from pu_core.features import Preprocessor
from pu_core.neural.checkpoints import Checkpoints
from pu_core.training.steps import Problem, Step

if TYPE_CHECKING:
    from pu_core.methods.base import PUClassifier

COMPLETED = "completed"
NO_PROGRESS = "no progress"
STOPPED = "stopped"
DIVERGED = "diverged"


@dataclass(frozen=True)
class Choice:
    step: Step
    features: Preprocessor
    ended: str  # why the search ended
    rows: np.ndarray | None  # those that it trained on


@dataclass(frozen=True)
class Fitting:
    estimator: "PUClassifier"
    inputs: pd.DataFrame
    labeled: np.ndarray
    prior: float | None
    seed: int
    notes: list[str] = field(default_factory=list)
    loyalty: Loyalty | None = None
    graph: sparse.csr_array | None = None
    groups: np.ndarray | None = None
    checkpoints: Checkpoints | None = None
    prepared: dict[Any, tuple[Preprocessor, np.ndarray]] | None = None  # to share with other runs

    def problem(self, rows: np.ndarray, features: Preprocessor | None = None) -> Problem:
        labeled, known = self.labeled[rows], {} if self.prepared is None else self.prepared
        if (key := (rows.tobytes(), labeled.tobytes(), id(features))) not in known:
            inputs = self.inputs if len(rows) == len(self.inputs) else self.inputs.iloc[rows]
            known[key] = (
                self.estimator._features(inputs).for_training(inputs, labeled, self.seed)
                if features is None
                else (features, features.transform(inputs))
            )
        features, prepared = known[key]
        return Problem(
            features,
            prepared,
            labeled,
            self.estimator.sampling,
            self.prior,
            self.seed,
            self.notes,
            self.loyalty and self.loyalty.of(rows),
            self.graph,
            rows,
            None if self.groups is None else self.groups[rows],
            self.checkpoints,
        )

    def _as_seen(self, problem: Problem) -> Problem:
        return problem if self.estimator._uses_loyalty() else problem.interest_only()

    def choose(
        self, training: Problem, validation: Problem, watch: Callable[[Step, Step], bool] | None = None
    ) -> Choice:
        """Train to the end. `watch` sees each step and the best so far, and returns whether to go on."""
        training, validation = self._as_seen(training), self._as_seen(validation)
        best, best_merit, stale, ended = None, -np.inf, 0, COMPLETED
        for step in self._steps(training):
            if step is None:
                ended = DIVERGED
                break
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
        return Choice(best, training.features, ended, training.nodes)

    def refit(
        self, number: float, watch: Callable[[Step], bool] | None = None, rows: np.ndarray | None = None
    ) -> Choice | None:
        """Train on `rows`, or all, up to the step `number`; None if `watch` stops it before."""
        problem = self._as_seen(self.problem(np.arange(len(self.labeled)) if rows is None else rows))
        for step in filter(None, self._steps(problem)):
            if watch and not watch(step):
                return None
            if step.number >= number and not self.estimator._keeps_last():
                break
        return Choice(step, problem.features, COMPLETED, problem.nodes)

    def _steps(self, problem: Problem) -> Iterator[Step | None]:
        """The method's steps, and then None if it diverged after a good one."""
        step = None
        try:
            for step in self.estimator._steps(problem):
                yield step
        except Diverged as error:
            if step is None:
                raise
            self.notes.append(f"{error} The model is the best one from before that.")
            yield None
