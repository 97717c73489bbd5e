"""Zhao et al. 2022, "Dist-PU: positive-unlabeled learning from a label distribution perspective"."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from pu_core.methods.base import estimator
from pu_core.methods.neural.base import NeuralClassifier
from pu_core.training.steps import Problem, Step

if TYPE_CHECKING:
    from torch import Tensor

    from pu_core.neural.loop import Batch


def misalignment(on_positives: "Tensor", on_population: "Tensor", prior: float) -> "Tensor":
    """How far the two mean predictions are from 1 and from the prior."""
    return (on_positives - 1).abs() + (on_population - prior).abs() / (2 * prior)


@estimator
class DistPU(NeuralClassifier):
    """Forces the share of positives to the prior. Half the epochs align; the rest also mix rows."""

    _paper = "Zhao et al. 2022, Dist-PU: positive-unlabeled learning from a label distribution perspective"

    def _steps(self, problem: Problem) -> Iterator[Step]:
        trainer, prior = self._trainer(problem), problem.shares.prior
        classifier, draw_share = self._classifier(trainer, problem), trainer.beta(6)
        latest = trainer.buffer(problem.labeled.astype(float))  # each row's last prediction
        entropy_weight = trainer.buffer(np.array(0.002))
        partners = trainer.tensor(np.random.default_rng(problem.seed).permutation(trainer.batch_size))

        def entropy(batch: "Batch", logits: "Tensor") -> "Tensor":
            return batch.cross_entropy(logits, logits.sigmoid())

        def alignment(batch: "Batch") -> "Tensor":
            logits = classifier(batch.augmented).clamp(-10, 10)
            scores = logits.sigmoid()
            latest[batch.rows] = scores.detach().maximum(batch.labeled)
            on_population = (batch.population(self.sampling) * scores).sum()
            loss = misalignment(scores[: batch.n_labeled].mean(), on_population, prior)
            return loss + entropy_weight * entropy(batch, logits)[batch.n_labeled :].mean()

        def align(batch: "Batch") -> dict[str, "Tensor"]:
            classifier.descend(loss := alignment(batch))
            return {"loss": loss}

        def mix(batch: "Batch") -> dict[str, "Tensor"]:
            targets, share = latest[batch.rows], draw_share()
            logits = classifier(share * batch.augmented + (1 - share) * batch.augmented[partners]).clamp(
                -10, 10
            )
            mixed = 5 * batch.cross_entropy(logits, share * targets + (1 - share) * targets[partners])
            classifier.descend(loss := alignment(batch) + (mixed + 0.04 * entropy(batch, logits)).mean())
            return {"loss": loss}

        first = math.ceil(self.epochs / 2)
        for epoch in range(self.epochs):
            if epoch == first:
                classifier.learning_rate /= 10
            if epoch >= first:
                entropy_weight.fill_(0.004 * (1 - math.cos(math.pi / 2 * (epoch - first) / first)))
            logs = trainer.epoch(align if epoch < first else mix)
            yield Step(epoch + 1, self.epochs, self._snapshot(trainer, classifier, epoch), logs)
