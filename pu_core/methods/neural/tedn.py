"""(TED)^n: Garg et al. 2021, "Mixture proportion estimation and PU learning: a modern approach"."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from pu_core.methods.base import estimator
from pu_core.methods.networks import NetworkTraining
from pu_core.methods.neural.base import NeuralClassifier
from pu_core.methods.settings import setting
from pu_core.neural.objective import Batch, Loss, Update, cross_entropy
from pu_core.priors.bbe import bbe
from pu_core.priors.proportion import MixtureProportion
from pu_core.training.steps import Problem, Step

if TYPE_CHECKING:
    from torch import Tensor


_LARGEST_SHARE = 0.95  # so that some unlabeled rows always stay


def provisional_negatives(scores: np.ndarray, labeled: np.ndarray, share: float) -> np.ndarray:
    """The unlabeled rows, less the highest-scoring `share` of them."""
    unlabeled = np.flatnonzero(~labeled)
    ranked = unlabeled[np.argsort(-scores[unlabeled])]
    kept = ~labeled
    kept[ranked[: int(share * len(unlabeled))]] = False
    return kept


def discarding_objective(logits: "Tensor", batch: Batch, negatives: "Tensor", prior: "Tensor") -> Loss:
    """Conditional value ignoring risk. `negatives` has 1 for each training row that stands in as one."""
    losses = cross_entropy(logits, batch.labeled)
    kept = negatives[batch.rows]
    on_negatives = (kept * losses).sum() / kept.sum().clamp(min=1)
    return Loss.plain(prior * losses[: batch.n_labeled].mean() + (1 - prior) * on_negatives)


@estimator
class TEDn(NeuralClassifier):
    """TEDn: estimate the hidden share and learn, in turns.

    After each epoch, best bin estimation on held-out rows gives the share of positives among the unlabeled
    rows. That many of the highest-scoring ones are set aside, and the next epoch minimises the cross-entropy
    of the known positives against the rest.
    """

    warmup_epochs: int = setting(5, "Warm-up epochs", "Epochs with no row set aside.", low=1, high=10_000)

    needs_prior = True
    paper = "Garg et al. 2021, Mixture proportion estimation and PU learning: a modern approach"

    def steps(self, problem: Problem) -> Iterator[Step]:
        folds = problem.folds(5)
        seen, held = problem.take(folds != folds.max()), problem.take(folds == folds.max())
        training = NetworkTraining.start(self, seen)
        trainer = training.trainer
        classifier = training.classifier()
        negatives = trainer.buffer(1.0 - seen.labeled)
        prior = trainer.buffer(np.array(0.5))
        update = Update.of(classifier, partial(discarding_objective, negatives=negatives, prior=prior))

        last = self.warmup_epochs + self.epochs
        for epoch in range(1, last + 1):
            logs = trainer.epoch(update)
            scorer = training.snapshot(classifier, max(0, epoch - self.warmup_epochs))
            if epoch >= self.warmup_epochs:
                scores = scorer.score(held.prepared)
                share = min(bbe(scores[held.labeled], scores[~held.labeled]), _LARGEST_SHARE)
                logs["hidden_share"] = share
                kept = provisional_negatives(scorer.score(seen.prepared), seen.labeled, share)
                negatives.copy_(trainer.tensor(kept))
                prior.fill_(MixtureProportion.without_range(share).as_prior(problem.labels).value)
            yield Step(epoch, last, scorer, logs, warming_up=epoch <= self.warmup_epochs)
