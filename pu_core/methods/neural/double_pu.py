"""Kato et al. 2025, "Learning from double positive and unlabeled data for potential-customer
identification"."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from pu_core.methods.base import estimator
from pu_core.methods.networks import LINEAR, MLP, NetworkTraining, on_rows
from pu_core.methods.neural.base import NeuralClassifier
from pu_core.methods.neural.risk import LOSSES
from pu_core.methods.settings import Settings, setting
from pu_core.neural.objective import Batch, Loss, Update
from pu_core.scorers.model import THRESHOLD
from pu_core.training.steps import Problem, Step

if TYPE_CHECKING:
    from torch import Tensor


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


def corrected_risk(
    risks: tuple["Tensor", "Tensor", "Tensor"], correction: str, missed_cost: float, wasted_cost: float
) -> tuple["Tensor", "Tensor"]:
    """The risk to report, and what to minimise: the risk, or minus those terms that fell below zero."""
    targets, uninterested, loyal = risks
    missed = 2 * missed_cost / (missed_cost + wasted_cost)
    wasted = 2 * wasted_cost / (missed_cost + wasted_cost)
    risk = missed * targets + wasted * (uninterested + loyal)
    if correction == UNBIASED:
        return risk, risk
    deficit = wasted * uninterested.clamp(max=0)
    if correction == BOTH:
        deficit = deficit + missed * targets.clamp(max=0)
    return risk - deficit, risk.where(deficit >= 0, -deficit)


@dataclass(frozen=True, kw_only=True)
class DoubleRisk:
    """Double PU's objective."""

    # For each training row. Times a batch's own weights, they make each sample's mean, scaled by its prior.
    interested: "Tensor"
    loyal: "Tensor"
    sampling: str
    loss: str
    correction: str
    missed_cost: float
    wasted_cost: float

    def __call__(self, logits: "Tensor", batch: Batch) -> Loss:
        risks = double_risks(
            logits,
            batch.population(self.sampling),
            batch.weights * self.interested[batch.rows],
            batch.weights * self.loyal[batch.rows],
            DOUBLE_LOSSES[self.loss],
        )
        risk, minimised = corrected_risk(risks, self.correction, self.missed_cost, self.wasted_cost)
        names = ("target_risk", "uninterested_risk", "loyal_risk")
        return Loss(minimised, {"loss": risk, **dict(zip(names, risks, strict=True))})


@estimator
class DoublePU(NeuralClassifier):
    """Double PU: find the interested who are not loyal.

    With beta the share of the interested I, gamma that of the loyal L, and X the population, it minimises

        [beta E_I loss(g) - gamma E_L loss(g)] + [E_X loss(-g) - beta E_I loss(-g)] + gamma E_L loss(-g)

    which are the risks on the targets, the uninterested and the loyal. The brackets are kept from going below
    zero. Without loyal rows it is nnPU.
    """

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

    needs_loyalty = True
    needs_prior = True
    paper = "Kato et al. 2025, Learning from double positive and unlabeled data (arXiv 2506.00436)"

    def _preset(self) -> Settings:
        # Held-out figures are a difference of two small samples here, and so too noisy to choose an epoch by.
        steady: Settings = {"keep": "last", "averaging": 0.95, "learning_rate": 3e-3}
        return steady if on_rows(self) else super()._preset()

    def validation_score(self, step: Step, validation: Problem) -> float:
        evaluation_set = validation.evaluation_set
        observed = evaluation_set.observe(step.scorer.score(validation.prepared), THRESHOLD)
        prior = evaluation_set.sought.prior
        found = prior * observed.recall
        cost = self.missed_cost * (prior - found) + self.wasted_cost * (observed.flagged - found)
        mean_cost = (self.missed_cost + self.wasted_cost) / 2
        return observed.unclipped_auc(evaluation_set.sought) - cost / mean_cost

    def steps(self, problem: Problem) -> Iterator[Step]:
        training = NetworkTraining.start(self, problem)
        classifier = training.classifier()
        task = problem.evaluation_set.task

        def sample_weights(rows: np.ndarray, prior: float) -> "Tensor":
            return training.trainer.tensor(prior * rows / (rows.mean() or 1))

        objective = DoubleRisk(
            interested=sample_weights(problem.labels.interested, task.prior.value),
            loyal=sample_weights(problem.labels.loyal, task.prior.value - task.sought_prior),
            sampling=self.sampling,
            loss=self.loss,
            correction=self.correction,
            missed_cost=self.missed_cost,
            wasted_cost=self.wasted_cost,
        )
        training.warm_up(classifier, self.warmup_epochs)
        return training.epochs(Update.of(classifier, objective))
