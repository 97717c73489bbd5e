"""What passes between a method and the code that drives it."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse

from pu_core.data.sampling import ClassPriors, Loyalty
from pu_core.evaluation.metrics import EvaluationSet
from pu_core.features import Preprocessor
from pu_core.neural.checkpoints import Checkpoints
from pu_core.priors.proportion import PriorEstimate
from pu_core.scorers import Scorer


@dataclass(frozen=True)
class Problem:
    """All that a method is told. True classes are no part of it."""

    features: Preprocessor
    prepared: np.ndarray
    labeled: np.ndarray
    sampling: str
    prior: float | None  # given or estimated; None only if the method has no use for one
    seed: int
    notes: list[str] = field(default_factory=list)  # where a method leaves what the user should be told
    loyalty: Loyalty | None = None
    graph: sparse.csr_array | None = None  # it may have nodes that are held out, and so are no rows
    nodes: np.ndarray | None = None  # each row's number in the data set, and so its node
    groups: np.ndarray | None = None  # rows that belong in one fold
    checkpoints: Checkpoints | None = None

    @property
    def shares(self) -> ClassPriors:
        assert self.prior is not None, "a method that reads the prior must say so in `_uses_prior`"
        return ClassPriors(self.prior, float(self.labeled.mean()), self.sampling)

    @property
    def evaluation_set(self) -> EvaluationSet:
        return EvaluationSet(self.labeled, self.shares, self.loyalty)

    def subset(self, rows: np.ndarray) -> "Problem":
        return replace(
            self,
            prepared=self.prepared[rows],
            labeled=self.labeled[rows],
            loyalty=self.loyalty and self.loyalty.of(rows),
            nodes=None if self.nodes is None else self.nodes[rows],
            groups=None if self.groups is None else self.groups[rows],
        )

    def interest_only(self) -> "Problem":
        """Double PU without its second list."""
        apart = self.loyalty and self.loyalty.apart
        return replace(self.subset(~self.loyalty.known) if self.loyalty and apart else self, loyalty=None)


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
    tried: list[dict[str, Any]] = field(default_factory=list)  # the learners that it chose among
    out_of_fold_scores: np.ndarray | None = None  # by models that did not train on the row; NaN if none did
    selection: Selection | None = None
