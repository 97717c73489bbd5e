"""Kato, Teshima and Honda 2019, "Learning from positive and unlabeled data with a selection bias"."""

from collections.abc import Iterator
from dataclasses import replace

from pu_core.methods.base import estimator
from pu_core.methods.neural.risk import NNPU
from pu_core.methods.settings import Settings
from pu_core.training.steps import Problem, Step


@estimator
class PUSB(NNPU):
    """PUSB: nnPU for known positives that are the obvious ones.

    If labelling favours obvious positives, scores keep their order but not their level. So it minimises
    nnPU's risk with the logistic loss, and then moves the boundary until the prior's share of the
    population lies beyond it.
    """

    paper = "Kato, Teshima and Honda 2019, Learning from positive and unlabeled data with a selection bias"

    def _preset(self) -> Settings:
        return super()._preset() | {"loss": "logistic"}

    def steps(self, problem: Problem) -> Iterator[Step]:
        for step in super().steps(problem):
            yield replace(step, scorer=problem.flagging_the_prior(step.scorer))
