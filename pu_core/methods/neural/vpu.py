"""Chen et al. 2020, "A variational approach for learning from positive and unlabeled data"."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from pu_core.data.sampling import SINGLE_SAMPLE, population_rows
from pu_core.methods.base import estimator
from pu_core.methods.neural.base import NeuralClassifier
from pu_core.methods.settings import setting
from pu_core.scorers import Rescaled
from pu_core.training.steps import Problem, Step

if TYPE_CHECKING:
    from torch import Tensor

    from pu_core.neural.loop import Batch


def variational_loss(log_positives: "Tensor", log_population: "Tensor", weights: "Tensor") -> "Tensor":
    """log E_X phi - E_P log phi, which no rescaling of phi changes."""
    return (log_population + weights.log()).logsumexp(0) - log_positives.mean()


@estimator
class VPU(NeuralClassifier):
    """Needs no prior, but some region must be purely positive."""

    mixup: float = setting(0.03, "Mix-up weight", "How much mixed rows must get mixed scores.", high=100)

    _paper = "Chen et al. 2020, A variational approach for learning from positive and unlabeled data"

    def _uses_prior(self) -> bool:
        return False

    def _merit(self, step: Step, validation: Problem) -> float:
        assert isinstance(step.scorer, Rescaled)
        phi, labeled = np.maximum(step.scorer.inner.score(validation.prepared), 1e-12), validation.labeled
        return float(
            np.log(phi[labeled]).mean() - np.log(phi[population_rows(labeled, self.sampling)].mean())
        )

    def _steps(self, problem: Problem) -> Iterator[Step]:
        from torch.nn.functional import logsigmoid

        trainer = self._trainer(problem)
        classifier, draw_share = self._classifier(trainer, problem), trainer.beta(0.3)
        partners = trainer.tensor(np.arange(trainer.batch_size) % trainer.n_labeled)

        def update(batch: "Batch") -> dict[str, "Tensor"]:
            log_phi, weights = logsigmoid(classifier(batch.augmented)), batch.population(self.sampling)
            loss = variational_loss(log_phi[: batch.n_labeled], log_phi, weights)
            share = draw_share()
            mixed = share * batch.augmented + (1 - share) * batch.augmented[partners]
            target = (share * log_phi.exp() + 1 - share).clamp(min=1e-12)
            inconsistency = (weights * (target.log() - logsigmoid(classifier(mixed))) ** 2).sum()
            classifier.descend(loss + self.mixup * inconsistency)
            return {"loss": loss}

        population = problem.prepared[population_rows(problem.labeled, self.sampling)]
        for step in self._epochs(trainer, classifier, update):
            highest = max(float(step.scorer.score(population).max()), 1e-12)
            yield replace(step, scorer=Rescaled(step.scorer, highest, SINGLE_SAMPLE))
