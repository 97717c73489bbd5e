"""Driving a method on some rows: to its best step, or to a given one."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from pu_core.data.labels import Labels
from pu_core.data.splitter import Splitter
from pu_core.data.tasks import Task
from pu_core.errors import Diverged
from pu_core.features.base import Preprocessor
from pu_core.features.choosing import RowInputs
from pu_core.neural.checkpoints import Checkpoints
from pu_core.notices import Notice, VerdictUse, diverged
from pu_core.training.method import Method
from pu_core.training.reports import Ending
from pu_core.training.steps import Problem, Step

PreparedRows = dict[object, tuple[Preprocessor, np.ndarray]]


@dataclass(frozen=True)
class FittedStep:
    """The step that one fit ended with."""

    step: Step
    preprocessor: Preprocessor
    rows: np.ndarray  # those that it trained on
    task: Task | None  # with the priors that it was given
    ending: Ending = Ending.COMPLETED


@dataclass(frozen=True, kw_only=True)
class Fitter:
    """A method and the data, of which each fit takes a part."""

    method: Method
    inputs: RowInputs
    labels: Labels
    splitter: Splitter = field(default_factory=Splitter)
    seed: int = 0
    graph: sparse.csr_array | None = None
    notices: list[Notice] = field(default_factory=list)
    checkpoints: Checkpoints | None = None
    prepared: PreparedRows | None = None  # to share with other runs on the same data and seed
    background: np.ndarray | None = None  # marks the rows to learn from, if not all

    def problem(
        self, rows: np.ndarray, task: Task | None, preprocessor: Preprocessor | None = None
    ) -> Problem:
        """Prepare some rows: by `preprocessor`, or else by one that is fitted to them."""
        if self.background is not None:
            rows = rows[self.background[rows]]
        labels = self.labels.take(rows)
        splitter = self.splitter.take(rows)
        cached = {} if self.prepared is None else self.prepared
        key = (rows.tobytes(), labels.labeled.tobytes(), id(preprocessor))
        if key not in cached:
            frame = self.inputs.take(rows)
            if preprocessor is None:
                unsupervised = self.inputs.fit_preprocessor(frame)
                cached[key] = unsupervised.for_training(frame, labels.labeled, splitter, self.seed)
            else:
                cached[key] = (preprocessor, preprocessor.transform(frame))
        preprocessor, prepared = cached[key]
        return Problem(
            preprocessor=preprocessor,
            prepared=prepared,
            labels=labels,
            task=task,
            splitter=splitter,
            rows=rows,
            seed=self.seed,
            graph=self.graph,
            notices=self.notices,
            checkpoints=self.checkpoints,
        )

    def search(
        self, training: Problem, validation: Problem, should_continue: Callable[[Step, Step], bool]
    ) -> FittedStep:
        """Train to the end, and return the best step. `should_continue` sees each and the best so far."""
        task = training.task
        training, validation = self._usable_part(training), self._usable_part(validation)
        best = None
        best_score = -math.inf
        steps_since_best = 0
        ending = Ending.COMPLETED
        for step in self._steps(training):
            if step is None:
                ending = Ending.DIVERGED
                break
            score = (
                step.number if self.method.keeps_last() else self.method.validation_score(step, validation)
            )
            if best is None or best.warming_up or score >= best_score:
                best, best_score = step, score
                steps_since_best = 0
            else:
                steps_since_best += 1
            if not should_continue(step, best):
                ending = Ending.STOPPED
                break
            if steps_since_best >= self.method.patience():
                ending = Ending.NO_PROGRESS
                break
        assert best is not None
        return FittedStep(best, training.preprocessor, training.rows, task, ending)

    def refit(
        self, rows: np.ndarray, task: Task | None, last_step: float, should_continue: Callable[[int], bool]
    ) -> FittedStep | None:
        """Train on `rows` up to the step numbered `last_step`; None if `should_continue` stops it before."""
        problem = self._usable_part(self.problem(rows, task))
        for step in filter(None, self._steps(problem)):
            if not should_continue(step.number):
                return None
            if step.number >= last_step:
                break
        return FittedStep(step, problem.preprocessor, problem.rows, task)

    def _usable_part(self, problem: Problem) -> Problem:
        """The problem without what the method cannot validly use."""
        use = self.method.verdict_use()
        apart = problem.labels.reviews.apart
        if use is VerdictUse.PRIOR and apart.any():
            problem = problem.take(~apart)
        if not self.method.uses_loyalty():
            problem = problem.as_plain()
        return problem.with_finds_labeled() if use is VerdictUse.LABELS else problem

    def _steps(self, problem: Problem) -> Iterator[Step | None]:
        """The method's steps, and then None if it diverged after a good one."""
        step = None
        try:
            for step in self.method.steps(problem):
                yield step
        except Diverged as error:
            if step is None:
                raise
            self.notices.append(diverged(error))
            yield None
