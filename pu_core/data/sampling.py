"""The two ways in which positives are collected, and the shares that follow from each.

single-sample    One sample of the population, in which some positives were revealed.
case-control     Positives collected apart; the unlabeled rows are a sample of the population.

prior            The share of positives in the population.
unlabeled_prior  The share of positives among the unlabeled rows.
label_frequency  The share of the table's positives that are labeled.
"""

from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Self

import numpy as np

from pu_core.errors import InputError

SINGLE_SAMPLE = "single-sample"
CASE_CONTROL = "case-control"
SAMPLINGS = (SINGLE_SAMPLE, CASE_CONTROL)

# Whether the known positives are like the hidden ones, as the user says. Ranges depend on it, and no model.
UNSURE, TYPICAL, BIASED = LABELLINGS = ("unsure", "typical", "biased")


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
            f"A prior of {100 * prior:g}% is impossible: {labeled.sum():,} of {len(labeled):,} rows are "
            f"already known positives, so the lowest possible value is {100 * lowest:g}% (--prior "
            f"{lowest:g}). "
            "Raise it, or choose case-control if the positives were collected separately."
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
class PriorEstimate:
    """The population's share of positives.

    Attributes
    ----------
    value : float
        The best estimate, from 0 to 1.
    low, high : float
        The ends of the plausible range.
    if_typical : PriorEstimate
        With the narrower range that holds if the known positives are typical.
    """

    value: float
    low: float
    high: float

    @property
    def ends(self) -> tuple[float, float] | None:
        """The range; None for a prior that was not estimated."""
        return self.low, self.high

    @property
    def is_unsettled(self) -> bool:
        """Whether the range is too wide for the estimate to mean much."""
        return self.if_typical.high - self.low > max(min(self.value, 0.4), 0.02)

    @property
    def if_typical(self) -> "PriorEstimate":
        return self

    def widened_to(self, other: "PriorEstimate") -> Self:
        return replace(self, low=min(self.low, other.low), high=max(self.high, other.high))


@dataclass(frozen=True)
class WidenedPrior(PriorEstimate):
    """An estimate whose high end allows for known positives that are not typical."""

    typical_high: float = field(repr=False)

    @property
    def if_typical(self) -> PriorEstimate:
        return PriorEstimate(self.value, self.low, self.typical_high)


class GivenPrior(PriorEstimate):
    """A prior that the user states or supposes."""

    @classmethod
    def of(cls, prior: float) -> Self:
        return cls(prior, prior, prior)

    @property
    def ends(self) -> None:
        return None
