"""Kato, Teshima and Honda 2019, "Learning from positive and unlabeled data with a selection bias"."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from pu_core.data.sampling import population_rows
from pu_core.methods.base import estimator
from pu_core.methods.neural.risk import NNPU
from pu_core.scorers import Stack
from pu_core.scorers.combined import safe_logit
from pu_core.training.steps import Problem, Step


@estimator
class PUSB(NNPU):
    """If labelling favours obvious positives, scores keep their order but not their level.

    So the boundary is moved until the prior's share of the population lies beyond it.
    """

    _paper = "Kato, Teshima and Honda 2019, Learning from positive and unlabeled data with a selection bias"

    def _preset(self) -> dict[str, Any]:
        return super()._preset() | {"loss": "logistic"}

    def _steps(self, problem: Problem) -> Iterator[Step]:
        population = problem.prepared[population_rows(problem.labeled, problem.sampling)]
        for step in super()._steps(problem):
            cut = np.quantile(safe_logit(step.scorer.score(population)), 1 - problem.shares.prior)
            yield replace(step, scorer=Stack([step.scorer], [1.0], -float(cut)))
