"""Where two methods' lists differ, and which of them is right there.

What both list counts for both. So a few verdicts on the rest compare the lists, without any prior.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pu_core.errors import counted
from pu_core.evaluation.audit import Count, gap_between
from pu_core.lists.sample import ListSample
from pu_core.review.verdicts import Verdicts
from pu_core.runs.ranking import Ranking


def overlaps(rankings: dict[str, Ranking], size: int) -> pd.DataFrame:
    """For each pair, the share of their best `size` rows that they have in common."""
    tops = {name: each.ranking.index[:size] for name, each in rankings.items()}
    shares = [[one.isin(other).mean() for other in tops.values()] for one in tops.values()]
    return pd.DataFrame(shares, list(tops), list(tops))


@dataclass(frozen=True, eq=False)
class Difference:
    """Between the best `size` rows of two runs on the same rows."""

    rankings: dict[str, Ranking]
    size: int

    @cached_property
    def ranks(self) -> pd.DataFrame:
        """A column for each of the two, from 1."""
        orders = {name: each.ranking.index for name, each in self.rankings.items()}
        ranks = {name: pd.Series(np.arange(1, len(rows) + 1), rows) for name, rows in orders.items()}
        return pd.DataFrame(ranks).dropna().astype(int)

    def only(self, name: str) -> pd.Index:
        """The rows that this one lists and the other does not, its best first."""
        listed = self.ranks <= self.size
        return self.ranks[name][listed[name] & ~listed.all(axis=1)].sort_values().index

    def table(self, name: str, most: int) -> pd.DataFrame:
        """Those rows with both ranks, and their cells."""
        ranked, rows = self.rankings[name], self.only(name)[:most]
        table = ranked.results.with_cells(ranked.ranking.loc[rows]).drop(columns="predicted")
        for place, (own, ranks) in enumerate(self.ranks.loc[rows].items(), start=1):
            table.insert(place, f"rank by {own}", ranks, allow_duplicates=True)
        return table

    @property
    def samples(self) -> list[ListSample]:
        results = next(iter(self.rankings.values())).results
        reviews = Verdicts.now(results).labels.reviews
        return [
            ListSample.of(self.only(name).to_numpy(), reviews, results.spec.seed) for name in self.rankings
        ]

    @property
    def due_rows(self) -> np.ndarray:
        """The next to check, mixed so that a reviewer cannot tell whose each is."""
        samples = self.samples
        behind = min((each.size for each in samples if len(each.due_rows)), default=0)
        due = np.concatenate([each.due_rows[: None if each.size == behind else 0] for each in samples])
        return ListSample.of(due, samples[0].reviews, seed=2**31).rows

    @property
    def gap(self) -> Count | None:
        """How many more positives the first one's list holds, with a 95% range; None before the verdicts."""
        samples = self.samples
        return (
            gap_in_rows(*(each.finds() for each in samples)) if all(each.size for each in samples) else None
        )

    def in_words(self) -> str:
        (first, second), gap = self.rankings, self.gap
        n_own, noun = len(self.only(first)), self.rankings[first].results.spec.data.noun
        if not n_own:
            return f"{first} and {second} list the same {noun}s."
        if gap is None:
            return (
                f"Each lists {counted(n_own, noun)} that the other does not. Verdicts will say who is right."
            )
        if gap.value < 0:
            first, second, gap = second, first, Count(-gap.value, -gap.high, -gap.low)
        lead = f"{first} is right more often." if gap.low > 0 else "Neither is clearly better."
        return (
            f"{lead} By {sum(each.size for each in self.samples):,} verdicts, the list of {first} holds "
            f"{gap.value:,.0f} more positives than that of {second} "
            f"(95% range: {gap.low:,.0f} to {gap.high:,.0f})."
        )


def gap_in_rows(first: Count, second: Count) -> Count:
    """With its ends rounded outwards.

    >>> gap_in_rows(Count(20, 17, 25), Count(10, 9, 14))
    Count(value=10, low=5, high=16)
    """
    gap = gap_between(first, second)
    return Count(gap.value, math.floor(gap.low), math.ceil(gap.high))
