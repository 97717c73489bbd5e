"""uPU and nnPU: minimising an estimate of the supervised risk that needs no negatives.

du Plessis, Niu and Sugiyama 2015, "Convex formulation for learning from positive and unlabeled data".
Kiryo et al. 2017, "Positive-unlabeled learning with non-negative risk estimator".
Su, Chen and Xu 2021, "Positive-unlabeled learning from imbalanced data".
"""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from pu_core.methods.base import estimator
from pu_core.methods.neural.base import LINEAR, MLP, NeuralClassifier, on_rows
from pu_core.methods.settings import setting
from pu_core.training.steps import Problem, Step

if TYPE_CHECKING:
    from torch import Tensor

    from pu_core.neural.loop import Batch, Trainer
    from pu_core.neural.trainable import TrainableNetwork

LOSSES: dict[str, Callable[["Tensor"], "Tensor"]] = {
    "sigmoid": lambda margin: (-margin).sigmoid(),
    "logistic": lambda margin: (-margin).logaddexp(margin.new_zeros(())),
}


def partial_risks(
    positives: "Tensor", population: "Tensor", population_weights: "Tensor", prior: float, loss: str
) -> tuple["Tensor", "Tensor"]:
    """The risk on positives and the risk on negatives, from the logits of the two samples."""
    cost = LOSSES[loss]
    positive_risk = prior * cost(positives).mean()
    negative_risk = (population_weights * cost(-population)).sum() - prior * cost(-positives).mean()
    return positive_risk, negative_risk


def warm_up(trainer: "Trainer", classifier: "TrainableNetwork", epochs: int) -> None:
    """Tell known positives from unlabeled rows, with both weighing the same."""

    def update(batch: "Batch") -> dict[str, "Tensor"]:
        losses = batch.cross_entropy(classifier(batch.augmented), batch.labeled)
        loss = (losses[: batch.n_labeled].mean() + losses[batch.n_labeled :].mean()) / 2
        classifier.descend(loss)
        return {"loss": loss}

    for _ in range(epochs):
        trainer.epoch(update)


@estimator
class UPU(NeuralClassifier):
    """The unbiased risk. A flexible model can drive it below zero by memorising the known positives."""

    model: str = setting(MLP, "Model", "mlp is a neural network.", choices=(MLP, LINEAR), when=on_rows)
    loss: str = setting(
        "sigmoid",
        "Loss",
        "sigmoid is bounded, and resists outliers. logistic is convex.",
        choices=tuple(LOSSES),
    )
    warmup_epochs: int = setting(
        3,
        "Warm-up epochs",
        "Epochs that only tell known positives from unlabeled rows. Without them, rare positives make the "
        "sigmoid loss call every row negative.",
        high=10_000,
    )

    _paper = "du Plessis et al. 2015, Convex formulation for learning from positive and unlabeled data"

    def _objective(
        self, positive_risk: "Tensor", negative_risk: "Tensor", prior: float
    ) -> tuple["Tensor", "Tensor"]:
        """The risk to report, and the quantity to descend on."""
        risk = positive_risk + negative_risk
        return risk, risk

    def _steps(self, problem: Problem) -> Iterator[Step]:
        prior = problem.shares.prior
        trainer = self._trainer(problem)
        classifier = self._classifier(trainer, problem)

        def update(batch: "Batch") -> dict[str, "Tensor"]:
            logits = classifier(batch.augmented)
            risks = partial_risks(
                logits[: batch.n_labeled], logits, batch.population(self.sampling), prior, self.loss
            )
            risk, descended = self._objective(*risks, prior)
            classifier.descend(descended)
            return {"loss": risk, "positive_risk": risks[0], "negative_risk": risks[1]}

        warm_up(trainer, classifier, self.warmup_epochs)
        return self._epochs(trainer, classifier, update)


@estimator
class NNPU(UPU):
    """The non-negative risk: when the risk on negatives falls below zero, it is pushed back up."""

    imbalanced: bool = setting(
        False,
        "Imbalanced form",
        "Trains as if positives were common. Where they are rare it finds more, with more false alarms.",
    )
    balanced_prior: float = setting(
        0.5,
        "Balanced prior",
        "The share of positives that the imbalanced form trains for.",
        low=0.01,
        high=0.99,
        when=lambda method: method.imbalanced,
    )
    beta: float = setting(0.0, "Tolerance (beta)", "How far below zero the negative risk may go.", high=1000)
    gamma: float = setting(1.0, "Correction (gamma)", "How hard it is then pushed back.", high=1)

    _paper = "Kiryo et al. 2017, Positive-unlabeled learning with non-negative risk estimator"

    def _objective(
        self, positive_risk: "Tensor", negative_risk: "Tensor", prior: float
    ) -> tuple["Tensor", "Tensor"]:
        if self.imbalanced:
            positive_risk = positive_risk * self.balanced_prior / prior
            negative_risk = negative_risk * (1 - self.balanced_prior) / (1 - prior)
        descended = (positive_risk + negative_risk).where(
            negative_risk >= -self.beta, -self.gamma * negative_risk
        )
        return positive_risk + negative_risk.clamp(min=0), descended
