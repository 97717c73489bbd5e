"""Zhao et al. 2022, "Dist-PU: positive-unlabeled learning from a label distribution perspective"."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from pu_core.methods.base import estimator
from pu_core.methods.networks import NetworkTraining
from pu_core.methods.neural.base import NeuralClassifier
from pu_core.neural.objective import Batch, Loss, Update, cross_entropy
from pu_core.training.steps import Problem, Step

if TYPE_CHECKING:
    from torch import Tensor


def misalignment(on_positives: "Tensor", on_population: "Tensor", prior: float) -> "Tensor":
    """How far the two mean predictions are from 1 and from the prior."""
    return (on_positives - 1).abs() + (on_population - prior).abs() / (2 * prior)


def entropy(logits: "Tensor") -> "Tensor":
    return cross_entropy(logits, logits.sigmoid())


def alignment_objective(
    logits: "Tensor", batch: Batch, prior: float, sampling: str, entropy_weight: "Tensor"
) -> "Tensor":
    """The misalignment, plus the unlabeled rows' entropy, without which every score could be the prior."""
    scores = logits.sigmoid()
    on_population = (batch.population(sampling) * scores).sum()
    loss = misalignment(scores[: batch.n_labeled].mean(), on_population, prior)
    return loss + entropy_weight * entropy(logits)[batch.n_labeled :].mean()


def mixup_objective(logits: "Tensor", targets: "Tensor") -> "Tensor":
    """Mixed rows should get their mixed targets, and confidently."""
    return (5 * cross_entropy(logits, targets) + 0.04 * entropy(logits)).mean()


@estimator
class DistPU(NeuralClassifier):
    """Dist-PU: force the share of positives to the prior.

    With pi the prior, it minimises |E_P score - 1| + |E_X score - pi| / (2 pi), plus a little of the
    unlabeled rows' entropy. The second half of the epochs adds mix-up against its own predictions.
    """

    needs_prior = True
    paper = "Zhao et al. 2022, Dist-PU: positive-unlabeled learning from a label distribution perspective"

    def steps(self, problem: Problem) -> Iterator[Step]:
        training = NetworkTraining.start(self, problem)
        trainer = training.trainer
        classifier = training.classifier()
        prior = problem.priors.prior
        draw_share = trainer.beta(6)
        latest = trainer.buffer(problem.labeled.astype(float))  # each row's last prediction
        entropy_weight = trainer.buffer(np.array(0.002))
        partners = trainer.tensor(np.random.default_rng(problem.seed).permutation(trainer.batch_size))

        def aligning_loss(batch: Batch) -> Loss:
            logits = classifier(batch.augmented).clamp(-10, 10)
            latest[batch.rows] = logits.detach().sigmoid().maximum(batch.labeled)
            return Loss.plain(alignment_objective(logits, batch, prior, self.sampling, entropy_weight))

        def mixing_loss(batch: Batch) -> Loss:
            targets = latest[batch.rows]
            share = draw_share()
            mixed = share * batch.augmented + (1 - share) * batch.augmented[partners]
            mixed_targets = share * targets + (1 - share) * targets[partners]
            mixup = mixup_objective(classifier(mixed).clamp(-10, 10), mixed_targets)
            return Loss.plain(aligning_loss(batch).minimised + mixup)

        align, mix = Update(classifier, aligning_loss), Update(classifier, mixing_loss)
        first = math.ceil(self.epochs / 2)
        for epoch in range(self.epochs):
            if epoch == first:
                classifier.learning_rate /= 10
            if epoch >= first:
                entropy_weight.fill_(0.004 * (1 - math.cos(math.pi / 2 * (epoch - first) / first)))
            logs = trainer.epoch(align if epoch < first else mix)
            yield Step(epoch + 1, self.epochs, training.snapshot(classifier, epoch), logs)
