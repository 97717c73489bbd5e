"""What passes between a method and the code that drives it."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from pu_core.features import Features
from pu_core.priors.share import PriorEstimate
from pu_core.sampling import Shares
from pu_core.scorers import Scorer


@dataclass(frozen=True)
class Problem:
    """All that a method is told. True classes are no part of it."""

    features: Features
    prepared: np.ndarray
    labeled: np.ndarray
    sampling: str
    prior: float | None  # given or estimated; None only if the method has no use for one
    seed: int
    notes: list[str] = field(default_factory=list)  # where a method leaves what the user should be told

    @property
    def shares(self) -> Shares:
        assert self.prior is not None, "a method that reads the prior must say so in `_uses_prior`"
        return Shares(self.prior, float(self.labeled.mean()), self.sampling)

    def subset(self, rows: np.ndarray) -> "Problem":
        return replace(self, prepared=self.prepared[rows], labeled=self.labeled[rows])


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
    unseen_scores: np.ndarray | None = None  # for the training rows, by models that did not train on them
