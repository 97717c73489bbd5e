"""The count of positives that an audit gives: a stratified random sample of the unlabeled rows.

It assumes nothing about how the known positives became known.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.stats import beta

from pu_core.data.labels import Labels
from pu_core.data.verdicts import UNSAMPLED, Reviews

STRATA = 5


@dataclass(frozen=True)
class Count:
    """A number of positives, with the ends of its 95% range."""

    value: float
    low: float
    high: float

    def __add__(self, other: "Count") -> "Count":
        return Count(self.value + other.value, self.low + other.low, self.high + other.high)

    def shifted(self, by: float) -> "Count":
        return self + Count(by, by, by)

    def within(self, n_rows: int) -> "Count":
        """In whole rows, as `n_rows` unchecked rows allow. Any one of those may be positive."""
        low = np.clip(np.floor(self.low + 1e-9), 0, n_rows)
        high = min(max(np.ceil(self.high - 1e-9), low, 1), n_rows)
        return Count(int(np.clip(round(self.value), low, high)), int(low), int(high))


def gap_between(first: Count, second: Count) -> Count:
    """The margins of two independent estimates add in squares (Newcombe 1998).

    >>> gap_between(Count(20, 17, 24), Count(10, 7, 14))
    Count(value=10, low=5.0, high=15.0)
    """
    value = first.value - second.value
    below = math.hypot(first.value - first.low, second.high - second.value)
    above = math.hypot(first.high - first.value, second.value - second.low)
    return Count(value, value - below, value + above)


def stratified_count(
    sizes: np.ndarray,
    drawn: np.ndarray,
    hits: np.ndarray,
    unknown: np.ndarray | int = 0,
    found: int = 0,
    tail: float = 0.025,
) -> Count:
    """The positives in strata of which each has a sample, by Korn and Graubard 1998.

    An `unknown` row counts as negative for the low end and positive for the high end. At least `found`
    positives are certain, so the high end is taken among the counts that reach that.
    """
    total = sizes.sum()
    decided = drawn - unknown
    value = sizes @ np.where(decided > 0, hits / np.maximum(decided, 1), 0.5)

    def effective(hits: np.ndarray) -> tuple[float, float]:
        """The hits and misses of a simple random sample that is as precise."""
        shares = sizes / total
        smoothed = (hits + 0.5) / (drawn + 1)
        variance = shares**2 @ (smoothed * (1 - smoothed) / drawn * (1 - drawn / sizes))
        n_effective = (shares @ smoothed) * (1 - shares @ smoothed) / max(variance, 1e-12)
        share = min(float(shares @ (hits / drawn)), 1.0)
        return n_effective * share, n_effective * (1 - share)

    fewest, misses = effective(hits)
    low = beta.ppf(tail, fewest, misses + 1) if fewest else 0.0
    most, misses = effective(hits + unknown)
    high = 1.0
    if misses:
        high = beta.isf(tail * max(beta.sf(found / total, most + 1, misses), 1e-12), most + 1, misses)
    return Count(float(value), float(total * low), float(total * high))


def undecided_positives(reviews: Reviews, among: np.ndarray) -> Count:
    """The positives that no verdict has found, among some unlabeled rows.

    `among` must not depend on which rows were drawn, so it has to hold the decided rows of its kind too.
    """
    in_frame = among & (reviews.strata != UNSAMPLED)
    undecided = among & ~reviews.decided

    def by_stratum(rows: np.ndarray) -> np.ndarray:
        return np.bincount(reviews.strata[in_frame & rows], minlength=STRATA)

    sizes = by_stratum(in_frame)
    drawn = by_stratum(reviews.audited)
    still_open = by_stratum(undecided)
    # A stratum that is decided throughout needs no estimate, and one that is drawn whole allows none.
    sampled = (drawn > 0) & (drawn < sizes) & (still_open > 0)
    n_unsampled = int(undecided.sum() - still_open[sampled].sum())
    count = Count(0, 0, 0)
    share = 0.5
    if sampled.any():
        hits, unknown = (by_stratum(reviews.audited & each) for each in (reviews.positive, undecided))
        found = int(by_stratum(reviews.positive)[sampled].sum())
        count = stratified_count(
            sizes[sampled], drawn[sampled], hits[sampled], unknown[sampled], found, reviews.tail
        )
        share = count.value / sizes[sampled].sum()
        count = count.shifted(-found).within(int(still_open[sampled].sum()))
    return (count + Count(share * n_unsampled, 0, n_unsampled)).within(int(undecided.sum()))


def covered_rows(labels: Labels) -> np.ndarray:
    """The unlabeled rows that an audit speaks for: all but those that were excluded when it was drawn."""
    return labels.unlabeled & ((labels.reviews.strata != UNSAMPLED) | labels.reviews.answered)


def hidden_positives(reviews: Reviews, among: np.ndarray) -> Count:
    """All the positives among some unlabeled rows, found or not."""
    return undecided_positives(reviews, among).shifted(int(reviews.positive[among].sum()))
