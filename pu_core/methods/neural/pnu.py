"""PNU, of Sakai, du Plessis, Niu and Sugiyama 2017."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from pu_core.methods.base import estimator
from pu_core.methods.networks import NetworkTraining
from pu_core.methods.neural.risk import LOSSES, UPU
from pu_core.methods.settings import setting
from pu_core.neural.objective import Batch, Loss, Update
from pu_core.notices import VerdictUse
from pu_core.training.steps import Problem, Step

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True)
class Samples:
    """Weights that turn a sum over a batch into a mean over each of PNU's three samples."""

    positives: "Tensor"
    negatives: "Tensor"
    population: "Tensor"


@dataclass(frozen=True)
class PNURisk:
    """The supervised risk, mixed with the PU risk for a positive eta, and the NU risk for a negative one."""

    prior: float
    eta: float
    loss: str
    non_negative: bool

    def __call__(self, logits: "Tensor", samples: Samples) -> Loss:
        as_positive, as_negative = LOSSES[self.loss](logits), LOSSES[self.loss](-logits)
        positives, negatives = self.prior * samples.positives, (1 - self.prior) * samples.negatives
        positive_risk, negative_risk = (positives * as_positive).sum(), (negatives * as_negative).sum()
        # The population, less one class, stands in for the other.
        if self.eta >= 0:
            measured = positive_risk
            inferred = ((samples.population - positives) * as_negative).sum()
        else:
            measured = negative_risk
            inferred = ((samples.population - negatives) * as_positive).sum()
        mix = abs(self.eta)
        risk = minimised = (1 - mix) * (positive_risk + negative_risk) + mix * (measured + inferred)
        if self.non_negative and mix:
            minimised = risk.where(inferred >= 0, -mix * inferred)
            risk = risk - mix * inferred.clamp(max=0)
        return Loss(minimised, {"loss": risk})


def warm_up_loss(logits: "Tensor", samples: Samples) -> Loss:
    """Tell known positives from the population, with both weighing the same."""
    cost = LOSSES["logistic"]
    return Loss.plain((samples.positives * cost(logits) + samples.population * cost(-logits)).sum() / 2)


@estimator
class PNU(UPU):
    """PNU: learn from known positives, confirmed negatives and unlabeled rows together.

    With pi the prior, P the known positives, N the confirmed negatives and X the population sample:

        R_PN = pi * E_P loss(g) + (1 - pi) * E_N loss(-g)
        R_PU = pi * E_P loss(g) + [E_X loss(-g) - pi * E_P loss(-g)]
        R_NU = (1 - pi) * E_N loss(-g) + [E_X loss(g) - (1 - pi) * E_N loss(g)]

    The objective is (1 - eta) R_PN + eta R_PU, or for a negative eta, (1 + eta) R_PN - eta R_NU. It takes N
    for a random sample of the negatives, which a review's queue does not give. Without negatives it is R_PU.

    The paper fits a kernel model, chooses eta by cross-validation, and lets the brackets go below zero. Here
    the model is a network, eta is a setting, and the brackets are held at zero as in nnPU.
    """

    eta: float = setting(
        0.5,
        "Trust in unlabeled rows (eta)",
        "0 learns from known positives and confirmed negatives alone, 1 is PU learning, and -1 learns from "
        "negatives and unlabeled rows.",
        low=-1,
        high=1,
    )
    non_negative: bool = setting(
        True, "Non-negative risk", "nnPU's guard against memorising. The paper has none."
    )

    paper = (
        "Sakai et al. 2017, Semi-supervised classification based on classification from positive and "
        "unlabeled data"
    )

    def verdict_use(self) -> VerdictUse:
        return VerdictUse.NEGATIVES

    def steps(self, problem: Problem) -> Iterator[Step]:
        labels = problem.labels
        negative = problem.labels.reviews.negative
        # Every batch then holds rows of all three samples.
        training = NetworkTraining.start(
            self, problem.with_labeled(labels.labeled | negative), marked=negative
        )
        members = training.trainer.tensor(1.0 * np.stack([labels.labeled, negative, labels.population]))

        def samples(batch: Batch) -> Samples:
            weights = members[:, batch.rows] * batch.weights
            return Samples(*(weights / weights.sum(dim=1, keepdim=True).clamp(min=1e-12)))

        classifier = training.classifier()
        training.warm_up(
            classifier, self.warmup_epochs, lambda logits, batch: warm_up_loss(logits, samples(batch))
        )
        risk = PNURisk(
            problem.priors.prior, self.eta if negative.any() else 1.0, self.loss, self.non_negative
        )
        return training.epochs(Update.of(classifier, lambda logits, batch: risk(logits, samples(batch))))
