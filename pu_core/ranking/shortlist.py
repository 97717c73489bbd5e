"""The top of a run's ranking: who is on it, and what to expect of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pu_core.data.roles import VERDICT
from pu_core.explain.reasons import reasons
from pu_core.export.score_file import with_columns
from pu_core.ranking.forecast import Forecast, recall_of_top
from pu_core.ranking.ranked import RankedRows
from pu_core.workspace.results import Results

MOST_WITH_REASONS = 50_000


@dataclass(frozen=True, eq=False)
class Shortlist:
    ranked: RankedRows
    size: int  # the rows to act on
    excluded: np.ndarray | None = None  # marks rows of the table
    control_share: float = 0.0  # of the list, to be left alone

    @classmethod
    def usual(cls, ranked: RankedRows) -> "Shortlist":
        return cls(ranked, min(100, len(ranked.ranking)))

    @property
    def results(self) -> Results:
        return self.ranked.results

    @cached_property
    def _places(self) -> np.ndarray:
        """The places in the ranking of the rows that may be chosen."""
        results = self.results
        barred = found_negative(results.table) | (False if self.excluded is None else self.excluded)
        return np.flatnonzero(~barred[results.rows["row"].to_numpy()[self.ranked.ranking.index]])

    @property
    def available(self) -> int:
        return len(self._places)

    def reaching(self, score: float) -> int:
        """How many of the available rows have at least this score."""
        return int((self.ranked.ranking["score"].to_numpy()[self._places] >= score).sum())

    @cached_property
    def rows(self) -> pd.DataFrame:
        """ID, rank, score, decision and any group. A control group lengthens the list."""
        rows = self.ranked.ranking.iloc[self._places[: round(self.size / (1 - self.control_share))]]
        ranks = pd.DataFrame({"rank": np.arange(1, len(rows) + 1)}, rows.index)
        rows = with_columns(rows.iloc[:, :1], ranks, rows.iloc[:, 1:])
        if self.control_share:
            drawn = np.random.default_rng(self.results.spec.seed).permutation(len(rows))
            groups = np.where(drawn < round(self.control_share * len(rows)), "control", "act")
            rows = with_columns(rows, pd.DataFrame({"group": groups}, rows.index))
        return rows

    def table(self, n_reasons: int, carried: Sequence[str], top: int | None = None) -> pd.DataFrame:
        rows, model = self.rows.iloc[:top], self.results.model
        cells, why = self.results.cells(rows.index), []
        if n_reasons and len(rows) and not model.preprocessor.no_reasons():
            why = [
                reasons(model, cells.head(MOST_WITH_REASONS), n_reasons).reindex(rows.index, fill_value="")
            ]
        return with_columns(rows, *why, cells[list(carried)])

    @cached_property
    def forecast(self) -> Forecast:
        results, size = self.results, len(self.rows)
        task, evaluation_set = results.task, results.evaluation_set()
        depth = int(self._places[size - 1]) + 1  # excluded rows lie above the cut too
        share = depth / len(self.ranked.ranking)
        recall, low, high = recall_of_top(share, results.test_scores, evaluation_set)
        least, most = (
            results.evaluation_set(task.supposing(prior)).hidden_share
            for prior in (task.prior.low, task.prior.high)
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


def found_negative(cells: pd.DataFrame) -> np.ndarray:
    """Mark the rows that an earlier review ruled out."""
    return (cells[VERDICT] == "negative").to_numpy() if VERDICT in cells else np.zeros(len(cells), dtype=bool)
