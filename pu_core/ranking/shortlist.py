"""The top of a run's ranking: who is on it, and what to expect of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from pu_core.export.score_file import with_columns
from pu_core.ranking.forecast import Forecast, recall_of
from pu_core.ranking.measured import measured_forecast
from pu_core.ranking.ranked import RankedRows
from pu_core.workspace.audited import Audited
from pu_core.workspace.results import Results

MOST_WITH_REASONS = 50_000


@dataclass(frozen=True, eq=False)
class Shortlist:
    ranked: RankedRows
    size: int  # the rows to act on
    control_share: float = 0.0  # of the list, to be left alone
    length: int | None = None  # with the control group; by default that comes on top of `size`
    with_interested: bool = False  # in Double PU, whether the known interested come first, beyond `size`

    @classmethod
    def usual(cls, ranked: RankedRows) -> "Shortlist":
        return cls(ranked, min(100, len(ranked.ranking)))

    @property
    def results(self) -> Results:
        return self.ranked.results

    @property
    def available(self) -> int:
        return len(self.ranked.ranking)

    def reaching(self, score: float) -> int:
        """How many of the available rows have at least this score."""
        return int((self.ranked.ranking["score"] >= score).sum())

    def among_best(self, depth: int) -> int:
        """How many of the best `depth` unlabeled rows are available."""
        return int(np.searchsorted(self.ranked.depths, depth))

    def within(self, length: int) -> "Shortlist":
        """The list of this length, of which any control group is a part."""
        return replace(self, size=length - round(self.control_share * length), length=length)

    @property
    def n_unlabeled(self) -> int:
        """The unlabeled rows on the list."""
        return min(self.length or round(self.size / (1 - self.control_share)), self.available)

    @cached_property
    def rows(self) -> pd.DataFrame:
        """ID, rank, score, decision and any group."""
        rows = self.ranked.ranking.iloc[: self.n_unlabeled]
        extra: dict[str, np.ndarray] = {}
        if self.with_interested:
            rows = pd.concat([self.ranked.interested, rows])
            extra["known interested"] = self.results.labels.labeled[rows.index].astype(int)
        if self.control_share:
            drawn = np.random.default_rng(self.results.spec.seed).permutation(len(rows))
            extra["group"] = np.where(drawn < round(self.control_share * len(rows)), "control", "act")
        ranks = pd.DataFrame({"rank": np.arange(1, len(rows) + 1)}, rows.index)
        return with_columns(rows.iloc[:, :1], ranks, rows.iloc[:, 1:], pd.DataFrame(extra, rows.index))

    def table(self, n_reasons: int, carried: Sequence[str], top: int | None = None) -> pd.DataFrame:
        rows, why = self.rows.iloc[:top], []
        if n_reasons and len(rows):
            reasons = self.results.explainer.reasons(rows.index[:MOST_WITH_REASONS], n_reasons)
            why = [reasons.reindex(rows.index, fill_value="")]
        return with_columns(rows, *why, self.results.cells(rows.index)[list(carried)])

    @cached_property
    def forecast(self) -> Forecast:
        """Of the unlabeled rows on the list."""
        audited = Audited.of(self.results)
        return measured_forecast(self.ranked, audited, self.n_unlabeled) if audited else self.estimate

    @cached_property
    def estimate(self) -> Forecast:
        """The forecast that the run itself makes, without any verdict that came after it."""
        results, size = self.results, self.n_unlabeled
        task, evaluation_set = results.task, results.evaluation_set()
        n_rows = results.labels.n_unlabeled
        share = size / n_rows
        recall, low, high = recall_of(self.ranked.depths[:size], n_rows, results.test_scores, evaluation_set)
        least, most = (
            evaluation_set.supposing(prior).hidden_share for prior in (task.prior.low, task.prior.high)
        )

        def finds(hidden: float, recall: float) -> float:
            return size * min(1.0, hidden * recall / share)

        return Forecast(
            size=size,
            share=share,
            recall=recall,
            recall_range=(low, high),
            held_out=evaluation_set.labels.n_labeled,
            finds=(finds(evaluation_set.hidden_share, recall), finds(least, low), finds(most, high)),
            task=task,
            hidden=(least, most),
        )
