"""What is sought: in plain PU the positives, and in Double PU the interested who are not loyal.

A task holds the priors, and says how each row counts when scores are judged or listed. Everything else
is written once, for both.
"""

from dataclasses import dataclass, field, replace
from numbers import Real
from typing import ClassVar, Self

import numpy as np

from pu_core.data.labels import Labels
from pu_core.data.sampling import CASE_CONTROL, SINGLE_SAMPLE, ClassPriors, GivenPrior, PriorEstimate
from pu_core.errors import InputError


@dataclass(frozen=True)
class Task:
    """Plain PU."""

    prior: PriorEstimate
    loyal_prior: PriorEstimate | None = field(default=None, init=False, repr=False)  # plain PU has none

    sought_noun: ClassVar[str] = "positives"
    # Whether some rows are known to be sought. If none is, even recall rests on the priors.
    has_known_examples: ClassVar[bool] = True

    @property
    def sought_prior(self) -> float:
        """The share of the population that is sought."""
        return self.prior.value

    def class_priors(self, labeled_share: float, sampling: str) -> ClassPriors:
        """The priors of what is sought. `unlabeled_prior` is its share of the `contrast_rows`."""
        return ClassPriors(self.prior.value, labeled_share, sampling)

    def sought_weights(self, labels: Labels) -> np.ndarray:
        """Weights that turn a mean over rows into a mean over what is sought."""
        return labels.labeled / labels.labeled.sum()

    def contrast_rows(self, labels: Labels) -> np.ndarray:
        """Mark the rows that the proxy AUC sets the sought ones against."""
        return labels.unlabeled

    def listable(self, labels: Labels) -> np.ndarray:
        """Mark the rows that a ranking holds."""
        return labels.unlabeled

    def list_scores(self, scores: np.ndarray, labels: Labels) -> np.ndarray:
        """Turn the model's scores into chances that allow for what is known of each row."""
        return self.class_priors(labels.labeled_share, labels.sampling).given_unlabeled(scores)

    def with_prior(self, prior: PriorEstimate) -> Self:
        return replace(self, prior=prior)

    def supposing(self, prior: float, sought_share: float | None = None) -> Self:
        """This task under another prior, of which `sought_share` is sought; by default as much as now."""
        return self.with_prior(GivenPrior.of(prior))


@dataclass(frozen=True)
class DoubleTask(Task):
    """Double PU. `prior` is the share of the interested, and `loyal_prior` of those who are loyal too."""

    loyal_prior: PriorEstimate = field()  # without the default that it would inherit

    sought_noun = "targets"
    has_known_examples = False

    @property
    def sought_prior(self) -> float:
        return self.prior.value - self.loyal_prior.value

    def class_priors(self, labeled_share: float, sampling: str) -> ClassPriors:
        # The contrast rows are a sample of the whole population, as case-control's unlabeled rows are.
        return ClassPriors(self.sought_prior, labeled_share, CASE_CONTROL)

    def sought_weights(self, labels: Labels) -> np.ndarray:
        """The interested, less the loyal."""
        prior = self.prior.value
        loyal_prior = self.loyal_prior.value if labels.loyal.any() else 0.0
        of_interested = labels.interested / max(labels.interested.sum(), 1)
        of_loyal = labels.loyal / max(labels.loyal.sum(), 1)
        return (prior * of_interested - loyal_prior * of_loyal) / (prior - loyal_prior)

    def contrast_rows(self, labels: Labels) -> np.ndarray:
        return labels.population

    def listable(self, labels: Labels) -> np.ndarray:
        return labels.unlabeled & ~labels.marked_loyal

    def list_scores(self, scores: np.ndarray, labels: Labels) -> np.ndarray:
        return scores

    def with_prior(self, prior: PriorEstimate) -> Self:
        """The loyal keep their share of the interested."""
        factor = prior.value / self.prior.value
        loyal = self.loyal_prior
        scaled = replace(loyal, value=factor * loyal.value, low=factor * loyal.low, high=factor * loyal.high)
        return replace(self, prior=prior, loyal_prior=scaled)

    def supposing(self, prior: float, sought_share: float | None = None) -> Self:
        if sought_share is None:
            sought_share = self.sought_prior / self.prior.value
        return replace(
            self, prior=GivenPrior.of(prior), loyal_prior=GivenPrior.of(prior * (1 - sought_share))
        )


def check_loyal_prior(loyal_prior: float, prior: float | None, known: float = 0.0) -> None:
    if not isinstance(loyal_prior, Real) or not 0 <= loyal_prior < 1:
        raise InputError(
            f"The loyal prior is {loyal_prior}, but it is a share from 0 up to 1. Give 0.1 for 10%."
        )
    if prior is not None and loyal_prior >= prior:
        raise InputError(
            f"These priors are impossible together: the loyal ({loyal_prior:.1%}) are a part of the "
            f"interested ({prior:.1%}), and must leave some targets. Lower the first, or raise the second."
        )
    if loyal_prior < known:
        raise InputError(
            f"A loyal prior of {100 * loyal_prior:g}% is impossible: {known:.2%} of the rows are already "
            "known to "
            "be interested and loyal. Raise it to that or more."
        )


def check_given_loyal_prior(loyal_prior: float | None, prior: float | None, labels: Labels) -> None:
    """Refuse a loyal prior that these labels rule out."""
    if loyal_prior is None:
        return
    if loyal_prior and not labels.has_loyal:
        raise InputError("A loyal prior was given, but no loyal rows. Mark those too (--loyal).")
    known = float(labels.loyal.mean()) if labels.sampling == SINGLE_SAMPLE else 0.0
    check_loyal_prior(loyal_prior, prior, known)
