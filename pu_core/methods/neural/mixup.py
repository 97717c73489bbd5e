"""Methods that train on mixtures of two rows.

Zhang et al. 2018, "mixup: beyond empirical risk minimization".
Li et al. 2022, "Who is your right mixup partner in positive and unlabeled learning".
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from pu_core.data.subsample import at_most
from pu_core.methods.base import estimator
from pu_core.methods.networks import NetworkTraining
from pu_core.methods.neural.base import NeuralClassifier
from pu_core.methods.neural.risk import NNPU
from pu_core.methods.settings import setting
from pu_core.neural.objective import Batch, Loss, Update, cross_entropy
from pu_core.training.steps import Problem, Step

if TYPE_CHECKING:
    from torch import Tensor

PLAIN, EARLY_LEARNING, CORRECTION = "plain", "e", "c"
_SCORED_POSITIVES = 5000  # among which the pool is chosen


def _shape_setting() -> float:
    help = "Mixing shares follow Beta(alpha, alpha). A lower alpha keeps a mixture nearer to one of its rows."
    return setting(1.0, "Mixing (alpha)", help, low=0.01, high=100)


def mixed(own: "Tensor", partners: "Tensor", share: "Tensor") -> "Tensor":
    """The larger share stays with a row itself, so that a mixture still counts as that row."""
    share = share.maximum(1 - share)
    return share * own + (1 - share) * partners


@estimator
class NNPUMixup(NNPU):
    """nnPU on mixtures: known positives are mixed with each other, and so are unlabeled rows.

    The objective is nnPU's. Since no mixture joins the two samples, each keeps its label.
    """

    alpha: float = _shape_setting()

    paper = (
        "Chen et al. 2020, A variational approach for learning from positive and unlabeled data (a baseline)"
    )

    def steps(self, problem: Problem) -> Iterator[Step]:
        training = NetworkTraining.start(self, problem)
        trainer = training.trainer
        classifier = training.classifier()
        training.warm_up(classifier, self.warmup_epochs)
        risk = self.objective(problem.priors.prior)
        draw_share = trainer.beta(self.alpha)
        # Each batch is a new random draw, so a row's neighbour in it is a random partner.
        kinds = np.split(np.arange(trainer.batch_size), [trainer.n_labeled])
        partners = trainer.tensor(np.concatenate([np.roll(places, 1) for places in kinds]))

        def loss_of(batch: Batch) -> Loss:
            return risk(classifier(mixed(batch.augmented, batch.augmented[partners], draw_share())), batch)

        return training.epochs(Update(classifier, loss_of))


def is_marginal(scores: "Tensor", labeled: "Tensor", confidence: "Tensor") -> "Tensor":
    """The unlabeled rows of which the classifier is unsure, and which may well be hidden positives."""
    return (labeled == 0) & (scores >= 1 - confidence) & (scores <= confidence)


def p3mix_objective(logits: "Tensor", targets: "Tensor", n_labeled: int, unlabeled_weight: float) -> "Tensor":
    losses = cross_entropy(logits, targets)
    return losses[:n_labeled].mean() + unlabeled_weight * losses[n_labeled:].mean()


def early_learning_penalty(logits: "Tensor", teacher: "Tensor") -> "Tensor":
    """log(1 - agreement), which falls as predictions keep to the teacher's earlier ones (Liu et al. 2020)."""
    scores = logits.sigmoid().clamp(1e-4, 1 - 1e-4)
    return (1 - scores * teacher - (1 - scores) * (1 - teacher)).log().mean()


@estimator
class P3Mix(NeuralClassifier):
    """P3Mix: mix the doubtful unlabeled rows with the known positives that lie nearest the boundary.

    Unlabeled rows count as negative, and the classifier minimises the mean cross-entropy of mixed known
    positives plus `unlabeled_weight` times that of mixed unlabeled rows. An unlabeled row whose score is
    unsure takes its partner from the pool of known positives of highest entropy; any other, from its batch.
    """

    variant: str = setting(
        CORRECTION,
        "Variant",
        "c counts an unlabeled row as positive once the classifier is sure of it. e keeps predictions near "
        "those of the averaged network. plain does neither.",
        choices=(CORRECTION, EARLY_LEARNING, PLAIN),
    )
    alpha: float = _shape_setting()
    confidence: float = setting(
        0.6, "Confidence (gamma)", "A score beyond it, on either side, counts as sure.", low=0.5, high=1
    )
    pool_size: int = setting(
        100, "Pool size", "The known positives that serve as partners.", low=1, high=5000
    )
    unlabeled_weight: float = setting(
        1.0,
        "Weight of unlabeled rows (beta)",
        "Against the known positives. More flags fewer rows.",
        high=100,
    )
    penalty: float = setting(
        1.0,
        "Early-learning weight",
        "How firmly predictions keep to the averaged network's.",
        high=100,
        when=lambda method: method.variant == EARLY_LEARNING,
    )
    warmup_epochs: int = setting(5, "Warm-up epochs", "Epochs in which every partner is random.", high=10_000)

    paper = "Li et al. 2022, Who is your right mixup partner in positive and unlabeled learning"

    def steps(self, problem: Problem) -> Iterator[Step]:
        import torch

        training = NetworkTraining.start(self, problem)
        trainer = training.trainer
        classifier = training.classifier()
        draw_share = trainer.beta(self.alpha)
        generator = trainer.generator
        positives = problem.prepared[problem.labeled]
        positives = positives[at_most(_SCORED_POSITIVES, len(positives), problem.seed)]
        pool = trainer.buffer(positives[: self.pool_size])
        confidence = trainer.buffer(np.array(0.0))  # in the warm-up no row is marginal, and none is corrected

        def loss_of(batch: Batch) -> Loss:
            with torch.no_grad():
                scores = classifier(batch.plain).sigmoid()
            marginal = is_marginal(scores, batch.labeled, confidence)
            targets = batch.labeled
            if self.variant == CORRECTION:
                targets = targets.maximum(((scores > confidence) & (confidence > 0)).to(targets.dtype))
            size = (trainer.batch_size,)
            share = draw_share()
            others = torch.randint(trainer.batch_size, size, generator=generator, device=trainer.device)
            pooled = trainer.augment(
                pool[torch.randint(len(pool), size, generator=generator, device=trainer.device)]
            )

            def mixture_of(labels: "Tensor") -> "Tensor":
                return mixed(labels, labels[others].where(~marginal, 1.0), share)

            logits = classifier(
                mixed(batch.augmented, pooled.where(marginal[:, None], batch.augmented[others]), share)
            )
            loss = p3mix_objective(logits, mixture_of(targets), batch.n_labeled, self.unlabeled_weight)
            if self.variant != EARLY_LEARNING:
                return Loss.plain(loss)
            with torch.no_grad():
                teacher = mixture_of(classifier(batch.plain, classifier.average).sigmoid())
            return Loss(loss + self.penalty * early_learning_penalty(logits, teacher), {"loss": loss})

        update = Update(classifier, loss_of)
        last = self.warmup_epochs + self.epochs
        for epoch in range(last):
            logs = trainer.epoch(update)
            scorer = training.snapshot(classifier, epoch)
            if epoch + 1 >= self.warmup_epochs:
                nearest = np.argsort(np.abs(scorer.score(positives) - 0.5), kind="stable")[: len(pool)]
                pool.copy_(trainer.tensor(positives[nearest]))
                confidence.fill_(self.confidence)
            yield Step(epoch + 1, last, scorer, logs, warming_up=epoch < self.warmup_epochs)
