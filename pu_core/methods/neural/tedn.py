"""(TED)^n: Garg et al. 2021, "Mixture proportion estimation and PU learning: a modern approach"."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from pu_core.data.splitter import hold_out
from pu_core.methods.base import estimator
from pu_core.methods.neural.base import NeuralClassifier
from pu_core.methods.settings import setting
from pu_core.priors.bbe import bbe
from pu_core.priors.proportion import MixtureProportion
from pu_core.training.steps import Problem, Step

if TYPE_CHECKING:
    from torch import Tensor

    from pu_core.neural.loop import Batch

_LARGEST_SHARE = 0.95  # so that some unlabeled rows always stay


def provisional_negatives(scores: np.ndarray, labeled: np.ndarray, share: float) -> np.ndarray:
    """The unlabeled rows, less the highest-scoring `share` of them."""
    unlabeled, kept = np.flatnonzero(~labeled), ~labeled
    kept[unlabeled[np.argsort(-scores[unlabeled])[: int(share * len(unlabeled))]]] = False
    return kept


@estimator
class TEDn(NeuralClassifier):
    """Each epoch estimates the hidden share by BBE, and sets that many unlabeled rows aside."""

    warmup_epochs: int = setting(5, "Warm-up epochs", "Epochs with no row set aside.", low=1, high=10_000)

    _paper = "Garg et al. 2021, Mixture proportion estimation and PU learning: a modern approach"

    def _steps(self, problem: Problem) -> Iterator[Step]:
        training, held = map(problem.subset, hold_out(problem.labeled, problem.seed))
        trainer = self._trainer(training)
        classifier = self._classifier(trainer, training)
        negatives, prior = trainer.buffer(1.0 - training.labeled), trainer.buffer(np.array(0.5))

        def update(batch: "Batch") -> dict[str, "Tensor"]:
            losses = batch.cross_entropy(classifier(batch.augmented), batch.labeled)
            kept = negatives[batch.rows]
            on_negatives = (kept * losses).sum() / kept.sum().clamp(min=1)
            classifier.descend(loss := prior * losses[: batch.n_labeled].mean() + (1 - prior) * on_negatives)
            return {"loss": loss}

        last = self.warmup_epochs + self.epochs
        for epoch in range(1, last + 1):
            logs = trainer.epoch(update)
            scorer = self._snapshot(trainer, classifier, max(0, epoch - self.warmup_epochs))
            if epoch >= self.warmup_epochs:
                scores = scorer.score(held.prepared)
                logs["hidden_share"] = share = min(
                    bbe(scores[held.labeled], scores[~held.labeled]), _LARGEST_SHARE
                )
                negatives.copy_(
                    trainer.tensor(
                        provisional_negatives(scorer.score(training.prepared), training.labeled, share)
                    )
                )
                prior.fill_(
                    MixtureProportion(share, share, share).as_prior(problem.labeled, problem.sampling).value
                )
            yield Step(epoch, last, scorer, logs, warming_up=epoch <= self.warmup_epochs)
