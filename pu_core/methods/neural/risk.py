"""uPU and nnPU: minimising an estimate of the supervised risk that needs no negatives.

du Plessis, Niu and Sugiyama 2015, "Convex formulation for learning from positive and unlabeled data".
Kiryo et al. 2017, "Positive-unlabeled learning with non-negative risk estimator".
Su, Chen and Xu 2021, "Positive-unlabeled learning from imbalanced data".
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pu_core.methods.base import estimator
from pu_core.methods.networks import LINEAR, MLP, NetworkTraining, on_rows
from pu_core.methods.neural.base import NeuralClassifier
from pu_core.methods.settings import setting
from pu_core.neural.objective import Batch, Loss, Update
from pu_core.training.steps import Problem, Step

if TYPE_CHECKING:
    from torch import Tensor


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


@dataclass(frozen=True)
class UnbiasedRisk:
    """uPU's objective: the risk on positives plus the risk on negatives."""

    prior: float
    sampling: str
    loss: str

    def __call__(self, logits: "Tensor", batch: Batch) -> Loss:
        positive_risk, negative_risk = partial_risks(
            logits[: batch.n_labeled], logits, batch.population(self.sampling), self.prior, self.loss
        )
        risk, minimised = self.combine(positive_risk, negative_risk)
        return Loss(minimised, {"loss": risk, "positive_risk": positive_risk, "negative_risk": negative_risk})

    def combine(self, positive_risk: "Tensor", negative_risk: "Tensor") -> tuple["Tensor", "Tensor"]:
        """The risk to report, and the quantity to minimise."""
        risk = positive_risk + negative_risk
        return risk, risk


@dataclass(frozen=True)
class NonNegativeRisk(UnbiasedRisk):
    """nnPU's objective: a risk on negatives below -beta is pushed back up, with the weight gamma."""

    beta: float = 0.0
    gamma: float = 1.0
    balanced_prior: float | None = None  # for the imbalanced form

    def combine(self, positive_risk: "Tensor", negative_risk: "Tensor") -> tuple["Tensor", "Tensor"]:
        if self.balanced_prior is not None:
            positive_risk = positive_risk * self.balanced_prior / self.prior
            negative_risk = negative_risk * (1 - self.balanced_prior) / (1 - self.prior)
        is_plausible = negative_risk >= -self.beta
        minimised = (positive_risk + negative_risk).where(is_plausible, -self.gamma * negative_risk)
        return positive_risk + negative_risk.clamp(min=0), minimised


@estimator
class UPU(NeuralClassifier):
    """uPU: minimise an unbiased estimate of the supervised risk.

    With pi the prior, P the known positives and X the population sample, the objective is

        pi * E_P loss(g) + [E_X loss(-g) - pi * E_P loss(-g)]

    where the bracket stands in for the risk on negatives. A flexible model can drive it below zero by
    memorising the known positives, so prefer nnPU unless the model is linear.
    """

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

    needs_prior = True
    paper = "du Plessis et al. 2015, Convex formulation for learning from positive and unlabeled data"

    def objective(self, prior: float) -> UnbiasedRisk:
        """The risk that the settings describe."""
        return UnbiasedRisk(prior, self.sampling, self.loss)

    def steps(self, problem: Problem) -> Iterator[Step]:
        training = NetworkTraining.start(self, problem)
        classifier = training.classifier()
        training.warm_up(classifier, self.warmup_epochs)
        return training.epochs(Update.of(classifier, self.objective(problem.priors.prior)))


@estimator
class NNPU(UPU):
    """nnPU: uPU's risk, kept from going below zero.

    With pi the prior, P the known positives and X the population sample, the objective is

        pi * E_P loss(g) + max(0, E_X loss(-g) - pi * E_P loss(-g))

    When the second term falls below -beta in a batch, the step pushes it back up instead. The imbalanced
    form (Su, Chen and Xu 2021) reweights both terms as if the prior were `balanced_prior`.

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> positive = rng.random(600) < 0.3
    >>> X = rng.normal(size=(600, 2)) + 4 * positive[:, None]
    >>> s = positive & (rng.random(600) < 0.7)  # the other positives hide among the unlabeled rows
    >>> classifier = NNPU(prior=0.3, model="linear", epochs=10, random_state=0).fit(X, s)
    >>> classifier.predict([[0, 0], [4, 4]]).tolist()
    [0, 1]
    """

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

    paper = "Kiryo et al. 2017, Positive-unlabeled learning with non-negative risk estimator"

    def objective(self, prior: float) -> UnbiasedRisk:
        balanced_prior = self.balanced_prior if self.imbalanced else None
        return NonNegativeRisk(
            prior, self.sampling, self.loss, beta=self.beta, gamma=self.gamma, balanced_prior=balanced_prior
        )
