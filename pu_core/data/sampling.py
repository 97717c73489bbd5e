"""The two ways in which positives are collected, and the shares that follow from each.

single-sample    One sample of the population, in which some positives were revealed.
case-control     Positives collected apart; the unlabeled rows are a sample of the population.

prior            The share of positives in the population.
unlabeled_prior  The share of positives among the unlabeled rows.
label_frequency  The share of the table's positives that are labeled.
"""

from dataclasses import dataclass, replace
from numbers import Real

import numpy as np

from pu_core.errors import InputError

SINGLE_SAMPLE = "single-sample"
CASE_CONTROL = "case-control"
SAMPLINGS = (SINGLE_SAMPLE, CASE_CONTROL)


def check_sampling(sampling: str) -> None:
    if sampling not in SAMPLINGS:
        raise InputError(f'The sampling is "{sampling}". Choose "{SINGLE_SAMPLE}" or "{CASE_CONTROL}".')


def check_prior(prior: float, labeled: np.ndarray, sampling: str) -> None:
    """Refuse a prior that these labels rule out."""
    if not isinstance(prior, Real) or not 0 < prior < 1:
        raise InputError(
            f"The prior is {prior}, but it is a share, above 0 and below 1. Give 0.2 for 20%, "
            "or leave it out to have it estimated."
        )
    if sampling == SINGLE_SAMPLE and prior < labeled.mean():
        lowest = np.ceil(labeled.mean() * 1e6) / 1e6
        raise InputError(
            f"A prior of {prior:g} is impossible: {labeled.sum():,} of {len(labeled):,} rows are already "
            f"known positives, so the lowest possible value is {lowest:g} ({100 * lowest:g}%). Raise it, or "
            "choose case-control if the positives were collected separately."
        )


def population_rows(labeled: np.ndarray, sampling: str) -> np.ndarray:
    """Mark the rows that together form a fair sample of the population."""
    return np.ones_like(labeled) if sampling == SINGLE_SAMPLE else ~labeled


@dataclass(frozen=True)
class ClassPriors:
    """A prior in all its meanings, for a table in which `labeled_share` of the rows are labeled.

    >>> shares = ClassPriors(prior=0.4, labeled_share=0.1, sampling="single-sample")
    >>> round(shares.unlabeled_prior, 4), round(shares.label_frequency, 4)
    (0.3333, 0.25)
    """

    prior: float
    labeled_share: float
    sampling: str

    @classmethod
    def from_label_frequency(
        cls, label_frequency: float, labeled_share: float, sampling: str
    ) -> "ClassPriors":
        in_table = labeled_share / label_frequency
        in_unlabeled = (in_table - labeled_share) / (1 - labeled_share)
        return cls(in_table if sampling == SINGLE_SAMPLE else in_unlabeled, labeled_share, sampling)

    @property
    def unlabeled_prior(self) -> float:
        if self.sampling == CASE_CONTROL:
            return self.prior
        # A split's labeled share can exceed, by rounding, a prior that suits the whole table.
        return max(0.0, (self.prior - self.labeled_share) / (1 - self.labeled_share))

    @property
    def label_frequency(self) -> float:
        return self.labeled_share / (self.labeled_share + self.unlabeled_prior * (1 - self.labeled_share))

    def given_unlabeled(self, scores: np.ndarray) -> np.ndarray:
        """Turn population scores into scores for rows that are known to have stayed unlabeled."""
        if self.sampling == CASE_CONTROL:
            return scores
        # At a label frequency of 1 every score would be 0, and the order lost.
        frequency = min(self.label_frequency, 0.999)
        return (1 - frequency) * scores / (1 - frequency * scores)


@dataclass(frozen=True)
class Loyalty:
    """In Double PU, the known positives are the interested, of whom the loyal are no targets."""

    known: np.ndarray  # the rows that are known to be loyal, all of them labeled
    apart: bool = False  # whether they are a sample of their own, and so no part of the interested list
    prior: float = 0.0  # the share of the population that is interested and loyal

    def of(self, rows: np.ndarray) -> "Loyalty":
        return replace(self, known=self.known[rows])

    def interested(self, labeled: np.ndarray) -> np.ndarray:
        """The rows that are a fair sample of the interested."""
        return labeled & ~self.known if self.apart else labeled

    def lowest_prior(self, prior: float, labeled: np.ndarray) -> float:
        """The loyal prior if every loyal row of the interested list is known to be so."""
        return 0.0 if self.apart else prior * float(self.known.sum() / labeled.sum())

    def target_weights(self, labeled: np.ndarray, prior: float) -> np.ndarray:
        """Weights that turn a mean over rows into one over targets: the interested, less the loyal."""
        interested = self.interested(labeled)
        loyal_prior = self.prior if self.known.any() else 0.0
        of_interested, of_loyal = (rows / max(rows.sum(), 1) for rows in (interested, self.known))
        return (prior * of_interested - loyal_prior * of_loyal) / (prior - loyal_prior)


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
            f"A loyal prior of {loyal_prior:g} is impossible: {known:.2%} of the rows are already known to "
            "be interested and loyal. Raise it to that or more."
        )
