"""Some random rows of a list, whose verdicts measure its finds.

Every row of a run has a fixed turn, drawn by the run's seed, and a list's sample is its rows in that order.
So nothing is stored, and a list of another length uses the verdicts that it can.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.stats import hypergeom

from pu_core.data.verdicts import Reviews
from pu_core.evaluation.audit import Count

SAMPLE_SIZE = 30


@dataclass(frozen=True, eq=False)
class ListSample:
    rows: np.ndarray  # of the run, in turn
    reviews: Reviews

    @classmethod
    def of(cls, listed: np.ndarray, reviews: Reviews, seed: int) -> Self:
        turns = np.random.default_rng([seed, SAMPLE_SIZE]).random(len(reviews.positive))
        return cls(listed[np.argsort(turns[listed])], reviews)

    @property
    def size(self) -> int:
        """How many count: those answered in turn, by thirties. Stopping at will would bias it."""
        n_answered = int(np.append(self.reviews.answered[self.rows], False).argmin())
        return n_answered if n_answered == len(self.rows) else n_answered - n_answered % SAMPLE_SIZE

    @property
    def due_rows(self) -> np.ndarray:
        """Those that the next thirty still lack."""
        rows = self.rows[self.size : self.size + SAMPLE_SIZE]
        return rows[~self.reviews.answered[rows]]

    @property
    def hits(self) -> int:
        return int(self.reviews.positive[self.rows[: self.size]].sum())

    def finds(self) -> Count:
        """With an exact 95% range. An unsure row is negative at its low end, and positive at its high end."""
        n_rows, size, hits, reviews = len(self.rows), self.size, self.hits, self.reviews
        most = hits + int(reviews.unsure[self.rows[:size]].sum())
        counts = np.unique(np.linspace(0, n_rows, 1001).round())
        low = counts[hypergeom.sf(hits - 1, n_rows, counts, size) > 0.025].min()
        high = counts[hypergeom.cdf(most, n_rows, counts, size) > 0.025].max()
        certain = reviews.positive[self.rows].sum(), n_rows - reviews.negative[self.rows].sum()
        value, low, high = np.clip([round(n_rows * (hits + most) / (2 * size)), low, high], *certain)
        return Count(float(value), float(low), float(high))
