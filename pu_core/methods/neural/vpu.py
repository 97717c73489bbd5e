"""Chen et al. 2020, "A variational approach for learning from positive and unlabeled data"."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from pu_core.data.sampling import SINGLE_SAMPLE
from pu_core.methods.base import estimator
from pu_core.methods.networks import NetworkTraining
from pu_core.methods.neural.base import NeuralClassifier
from pu_core.methods.settings import setting
from pu_core.neural.objective import Batch, Loss, Update
from pu_core.scorers import Rescaled
from pu_core.training.steps import Problem, Step

if TYPE_CHECKING:
    from torch import Tensor


def variational_loss(log_positives: "Tensor", log_population: "Tensor", weights: "Tensor") -> "Tensor":
    """log E_X phi - E_P log phi, which no rescaling of phi changes."""
    return (log_population + weights.log()).logsumexp(0) - log_positives.mean()


def variational_objective(
    logits: "Tensor", batch: Batch, mixed_logits: "Tensor", share: "Tensor", sampling: str, mixup: float
) -> Loss:
    """The variational loss, plus the inconsistency of rows that were mixed with known positives."""
    from torch.nn.functional import logsigmoid

    log_phi = logsigmoid(logits)
    weights = batch.population(sampling)
    loss = variational_loss(log_phi[: batch.n_labeled], log_phi, weights)
    target = (share * log_phi.exp() + 1 - share).clamp(min=1e-12)
    inconsistency = (weights * (target.log() - logsigmoid(mixed_logits)) ** 2).sum()
    return Loss(loss + mixup * inconsistency, {"loss": loss})


@estimator
class VPU(NeuralClassifier):
    """VPU: a variational objective that needs no prior.

    It minimises log E_X phi - E_P log phi, plus a mix-up term, and divides phi by its largest value. So some
    kind of row must be purely positive.
    """

    mixup: float = setting(0.03, "Mix-up weight", "How much mixed rows must get mixed scores.", high=100)

    paper = "Chen et al. 2020, A variational approach for learning from positive and unlabeled data"

    def uses_prior(self) -> bool:
        return False

    def validation_score(self, step: Step, validation: Problem) -> float:
        assert isinstance(step.scorer, Rescaled)
        phi = np.maximum(step.scorer.inner.score(validation.prepared), 1e-12)
        labeled = validation.labeled
        return float(np.log(phi[labeled]).mean() - np.log(phi[validation.labels.population].mean()))

    def steps(self, problem: Problem) -> Iterator[Step]:
        training = NetworkTraining.start(self, problem)
        trainer = training.trainer
        classifier = training.classifier()
        draw_share = trainer.beta(0.3)
        partners = trainer.tensor(np.arange(trainer.batch_size) % trainer.n_labeled)

        def loss_of(batch: Batch) -> Loss:
            logits = classifier(batch.augmented)
            share = draw_share()
            mixed = share * batch.augmented + (1 - share) * batch.augmented[partners]
            return variational_objective(logits, batch, classifier(mixed), share, self.sampling, self.mixup)

        population = problem.prepared[problem.labels.population]
        for step in training.epochs(Update(classifier, loss_of)):
            highest = max(float(step.scorer.score(population).max()), 1e-12)
            yield replace(step, scorer=Rescaled(step.scorer, highest, SINGLE_SAMPLE))
