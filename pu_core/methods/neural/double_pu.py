"""Kato et al. 2025, "Learning from double positive and unlabeled data for potential-customer
identification"."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from pu_core.data.sampling import Loyalty
from pu_core.methods.base import THRESHOLD, estimator
from pu_core.methods.neural.base import LINEAR, MLP, NeuralClassifier, on_rows
from pu_core.methods.neural.risk import LOSSES, warm_up
from pu_core.methods.settings import setting
from pu_core.training.steps import Problem, Step

if TYPE_CHECKING:
    from torch import Tensor

    from pu_core.neural.loop import Batch

DOUBLE_LOSSES: dict[str, Callable[["Tensor"], "Tensor"]] = {
    **LOSSES,
    "squared": lambda margin: (margin - 1) ** 2,
    "hinge": lambda margin: (1 - margin).clamp(min=0),
}
BOTH, PAPERS, UNBIASED = "both", "paper", "none"


def double_risks(
    logits: "Tensor",
    population: "Tensor",
    interested: "Tensor",
    loyal: "Tensor",
    loss: Callable[["Tensor"], "Tensor"],
) -> tuple["Tensor", "Tensor", "Tensor"]:
    """The risks on targets, on the uninterested and on the loyal.

    Each sample's weights sum to its share of the population: 1, the prior, and the loyal prior.
    """
    as_target, as_other = loss(logits), loss(-logits)
    return (interested - loyal) @ as_target, (population - interested) @ as_other, loyal @ as_other


@estimator
class DoublePU(NeuralClassifier):
    """Finds the interested who are not loyal. Without loyal rows it is nnPU."""

    model: str = setting(MLP, "Model", "mlp is a neural network.", choices=(MLP, LINEAR), when=on_rows)
    loss: str = setting(
        "logistic",
        "Loss",
        "logistic is convex. sigmoid is bounded, and resists outliers.",
        choices=tuple(DOUBLE_LOSSES),
    )
    correction: str = setting(
        BOTH,
        "Non-negative correction",
        "both keeps the risks on targets and on the uninterested from going below zero; paper, only the "
        "second.",
        choices=(BOTH, PAPERS, UNBIASED),
    )
    missed_cost: float = setting(
        1.0, "Cost of a missed target", "Higher flags more rows.", low=1e-3, high=1e6
    )
    wasted_cost: float = setting(
        1.0, "Cost of a wasted contact", "Higher flags fewer rows.", low=1e-3, high=1e6
    )
    warmup_epochs: int = setting(
        3, "Warm-up epochs", "Epochs that only tell the interested from unlabeled rows.", high=10_000
    )

    _needs_loyalty = True
    _paper = "Kato et al. 2025, Learning from double positive and unlabeled data (arXiv 2506.00436)"

    def _preset(self) -> dict[str, Any]:
        # Held-out figures are a difference of two small samples here, and so too noisy to choose an epoch by.
        steady = {"keep": "last", "averaging": 0.95, "learning_rate": 3e-3}
        return steady if on_rows(self) else super()._preset()

    def _objective(
        self, targets: "Tensor", uninterested: "Tensor", loyal: "Tensor"
    ) -> tuple["Tensor", "Tensor"]:
        """The risk to report, and what to descend on: the risk, or minus those terms that fell below zero."""
        missed, wasted = (
            2 * cost / (self.missed_cost + self.wasted_cost) for cost in (self.missed_cost, self.wasted_cost)
        )
        risk = missed * targets + wasted * (uninterested + loyal)
        if self.correction == UNBIASED:
            return risk, risk
        deficit = wasted * uninterested.clamp(max=0)
        if self.correction == BOTH:
            deficit = deficit + missed * targets.clamp(max=0)
        return risk - deficit, risk.where(deficit >= 0, -deficit)

    def _merit(self, step: Step, validation: Problem) -> float:
        evaluation_set = validation.evaluation_set
        observed = evaluation_set.observe(step.scorer.score(validation.prepared), THRESHOLD)
        prior = evaluation_set.sought.prior
        found = prior * observed.recall
        cost = self.missed_cost * (prior - found) + self.wasted_cost * (observed.flagged - found)
        return observed.unclipped_auc(evaluation_set.sought) - 2 * cost / (
            self.missed_cost + self.wasted_cost
        )

    def _steps(self, problem: Problem) -> Iterator[Step]:
        loyalty = problem.loyalty or Loyalty(np.zeros_like(problem.labeled))
        trainer = self._trainer(problem)
        classifier = self._classifier(trainer, problem)
        # Times a batch's own weights, these make each sample's mean, scaled by its prior.
        interested, loyal = (
            trainer.tensor(prior * rows / (rows.mean() or 1))
            for prior, rows in (
                (problem.shares.prior, loyalty.interested(problem.labeled)),
                (loyalty.prior, loyalty.known),
            )
        )

        def update(batch: "Batch") -> dict[str, "Tensor"]:
            risks = double_risks(
                classifier(batch.augmented),
                batch.population(self.sampling),
                batch.weights * interested[batch.rows],
                batch.weights * loyal[batch.rows],
                DOUBLE_LOSSES[self.loss],
            )
            risk, descended = self._objective(*risks)
            classifier.descend(descended)
            return {
                "loss": risk,
                "target_risk": risks[0],
                "uninterested_risk": risks[1],
                "loyal_risk": risks[2],
            }

        warm_up(trainer, classifier, self.warmup_epochs)
        return self._epochs(trainer, classifier, update)
