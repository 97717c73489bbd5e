"""What passes between a method and the code that drives it."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy import sparse

from pu_core.data.labels import Labels
from pu_core.data.sampling import ClassPriors, PriorEstimate
from pu_core.data.splitter import Splitter
from pu_core.data.subsample import stratified_subsample
from pu_core.data.tasks import Task
from pu_core.evaluation.metrics import EvaluationSet
from pu_core.features.base import Preprocessor
from pu_core.neural.checkpoints import Checkpoints
from pu_core.notices import Notice
from pu_core.scorers import Scorer, Stack
from pu_core.scorers.combined import safe_logit
from pu_core.training.reports import LearnerReport


@dataclass(frozen=True, kw_only=True)
class Problem:
    """All that a method is told. True classes are no part of it."""

    preprocessor: Preprocessor
    prepared: np.ndarray
    labels: Labels
    task: Task | None  # None if the method has no use for a prior
    splitter: Splitter
    rows: np.ndarray  # each row's number in the data set, and so its node
    seed: int
    graph: sparse.csr_array | None = None  # it may have nodes that are held out, and so are no rows
    notices: list[Notice] = field(default_factory=list)  # where a method leaves what the user should be told
    checkpoints: Checkpoints | None = None

    @property
    def labeled(self) -> np.ndarray:
        return self.labels.labeled

    @property
    def balanced_weights(self) -> np.ndarray:
        """Row weights of mean 1, under which known positives and unlabeled rows weigh the same in all."""
        share = self.labeled.mean()
        return 0.5 / np.where(self.labeled, share, 1 - share)

    @property
    def evaluation_set(self) -> EvaluationSet:
        assert self.task is not None, "a method that reads the prior must say so in `needs_prior`"
        return EvaluationSet.of(self.labels, self.task)

    @property
    def priors(self) -> ClassPriors:
        return self.evaluation_set.positives

    def flagging_the_prior(self, scorer: Scorer) -> Scorer:
        """The scorer, moved so that it calls the prior's share of the population positive."""
        logits = safe_logit(scorer.score(self.prepared[self.labels.population]))
        return Stack([scorer], [1.0], -float(np.quantile(logits, 1 - self.priors.prior)))

    def folds(self, n_folds: int) -> np.ndarray:
        """Each row's fold. They follow the user's groups and time."""
        return self.splitter.folds(self.labeled, n_folds, self.seed)

    def take(self, rows: np.ndarray) -> Self:
        """The problem on some of its rows, given by their places in it or by a mask."""
        return replace(
            self,
            prepared=self.prepared[rows],
            labels=self.labels.take(rows),
            splitter=self.splitter.take(rows),
            rows=self.rows[rows],
        )

    def subsample(self, limit: int) -> Self:
        """The problem on at most `limit` known positives, and as many unlabeled rows."""
        return self.take(stratified_subsample(self.labeled, limit, self.seed))

    def with_labeled(self, labeled: np.ndarray) -> Self:
        """The same rows, with other known positives."""
        return replace(self, labels=replace(self.labels, labeled=labeled))

    def with_finds_labeled(self) -> Self:
        """Count the positives that review found as known. It suits only a method that needs no prior."""
        return self.with_labeled(self.labeled | self.labels.reviews.positive)

    def as_plain(self) -> Self:
        """Double PU without its second list. A plain problem stays as it is."""
        part = self.take(self.labels.plain_rows) if self.labels.loyal_apart else self
        task = None if self.task is None else Task(self.task.prior)
        return replace(part, labels=part.labels.without_loyalty(), task=task)


@dataclass(frozen=True)
class Territories:
    """For each node of a graph."""

    owners: dict[int, np.ndarray]  # its particle, or -1, after some rounds
    positive: np.ndarray  # whether it ended in a positive territory


@dataclass(frozen=True)
class Selection:
    """The reliable negatives that a two-step method chose, with the problem whose rows they mark."""

    problem: Problem
    negatives: np.ndarray
    territories: Territories | None = None


@dataclass(frozen=True)
class Step:
    """A point in training at which there is a usable model: an epoch, or some boosting rounds."""

    number: int
    last: int  # the number at which training ends, unless it stops early
    scorer: Scorer
    logs: dict[str, float] = field(default_factory=dict)  # measured on the training rows
    warming_up: bool = False  # such a step is kept only if training ends before any other
    policy: Scorer | None = None  # how a policy would use each unlabeled row
    pseudo_labels: bool = False  # whether its decisions are pseudo-labels in a learned embedding
    prior: PriorEstimate | None = None  # from a method that finds the prior as it goes
    tried: list[LearnerReport] = field(default_factory=list)  # the learners that it chose among
    out_of_fold_scores: np.ndarray | None = None  # by models that did not train on the row; NaN if none did
    folds_scorer: Scorer | None = None  # on the scale of those scores, for the rows that have none
    selection: Selection | None = None


def with_found_prior(task: Task | None, step: Step) -> Task | None:
    """The task with the prior that the step found, if it found one."""
    if step.prior is None:
        return task
    return Task(step.prior) if task is None else task.with_prior(step.prior)
