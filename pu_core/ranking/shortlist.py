"""The top of a run's ranking: who is on it, and what to expect of it."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pu_core.data.columns import DATE, NUMBER, kind_by_type, kind_of, with_kinds
from pu_core.data.sampling import SINGLE_SAMPLE
from pu_core.evaluation.curves import Ranking
from pu_core.evaluation.metrics import EvaluationSet, wilson
from pu_core.explain.reasons import no_reasons, reasons
from pu_core.export.score_file import with_columns
from pu_core.io.tables.cells import as_keys
from pu_core.methods.base import THRESHOLD
from pu_core.reporting.priors import rounded
from pu_core.review.verdicts import found_negative
from pu_core.workspace.results import Results

MOST_WITH_REASONS = 50_000
_SIZES = 200
_SEGMENTS = 12
_FEW = 10  # held-out positives above the cut; below this, chance alone can halve the count


@dataclass(frozen=True)
class Forecast:
    size: int
    share: float  # of the unlabeled rows
    recall: float
    recall_range: tuple[float, float]
    held_out: int  # known positives
    finds: tuple[float, float, float]  # expected, lowest, highest
    hidden: tuple[float, float]  # the range of the unlabeled rows' share of positives

    @property
    def lift(self) -> float:
        return self.recall / self.share

    @property
    def lift_range(self) -> tuple[float, float]:
        return self.recall_range[0] / self.share, self.recall_range[1] / self.share

    @property
    def is_rough(self) -> bool:
        return self.recall * self.held_out < _FEW

    def cards(self, double: bool) -> list[tuple[str, str, str]]:
        """Each headline figure's name, value and footing. What needs no prior comes first."""
        basis = "Rests on the priors" if double else "Measured"
        (low, high), (least, most) = self.recall_range, self.lift_range
        likely, fewest, all_told = map(rounded, self.finds)
        middle = "too few cases to say more" if self.is_rough else f"best guess {likely}"
        return [
            ("Recall", f"{self.recall:.0%}", f"{basis}; {low:.0%} to {high:.0%}"),
            ("Lift", f"{self.lift:.1f}x", f"{basis}; {least:.1f}x to {most:.1f}x"),
            ("Expected finds", f"{fewest} to {all_told}", f"Rests on the prior; {middle}"),
        ]

    def in_words(self, noun: str, double: bool) -> tuple[str, str]:
        """What was measured, and what rests on the prior."""
        (low, high), (least, most) = self.recall_range, self.hidden
        kind = "targets, as estimated from rows" if double else f"{self.held_out:,} known positives that were"
        supposed = f"{least:.1%}" if f"{least:.1%}" == f"{most:.1%}" else f"{least:.1%} to {most:.1%}"
        caution = " Few of them fall within this list, so these figures are rough." if self.is_rough else ""
        return (
            f"This cut-off selects {self.share:.1%} of the unlabeled {noun}s and captures {self.recall:.0%} "
            f"({low:.0%} to {high:.0%}) of the {kind} withheld from training: about {self.lift:.1f} times "
            f"chance.{caution}",
            f"If {supposed} of the unlabeled {noun}s are hidden {'targets' if double else 'positives'}, the "
            f"list of {self.size:,} holds roughly {rounded(self.finds[1])} to {rounded(self.finds[2])} of "
            "them. That assumes that the known positives resemble the hidden ones.",
        )


def gain_curve(scores: np.ndarray, evaluation_set: EvaluationSet) -> tuple[np.ndarray, np.ndarray]:
    """Shares of the unlabeled rows, from the top, and the recall at each."""
    sweep = Ranking(scores, evaluation_set, THRESHOLD, ~evaluation_set.labeled).sweep()
    return sweep.unlabeled, sweep.recall


def recall_of_top(
    share: float, scores: np.ndarray, evaluation_set: EvaluationSet
) -> tuple[float, float, float]:
    """The recall of this top share of the unlabeled rows, and the ends of its 95% interval.

    Both the positives and the unlabeled rows that place the cut are samples, so the two errors add.
    """
    shares = (share, *wilson(share, int((~evaluation_set.labeled).sum())))
    recall, shallow, deep = np.interp(shares, *gain_curve(scores, evaluation_set)).tolist()
    low, high = evaluation_set.recall_interval(recall)
    below, above = math.hypot(recall - low, recall - shallow), math.hypot(high - recall, deep - recall)
    return recall, max(recall - below, 0.0), min(recall + above, 1.0)


def cost_curve(
    results: Results, missed: float, wasted: float, evaluation_set: EvaluationSet | None = None
) -> pd.Series:
    """The estimated cost of missed positives and wasted contacts, by the length of the list."""
    evaluation_set, n_rows = evaluation_set or results.evaluation_set(), len(results.ranking)
    sizes = np.unique(np.round(n_rows * np.linspace(0, 1, _SIZES) ** 2).astype(int))
    hidden = evaluation_set.hidden_share * n_rows
    found = np.minimum(
        hidden * np.interp(sizes / n_rows, *gain_curve(results.test_scores, evaluation_set)), sizes
    )
    return pd.Series(missed * (hidden - found) + wasted * (sizes - found), sizes)


def usual_costs(results: Results) -> tuple[float, float]:
    settings = results.spec.settings
    return float(settings.get("missed_cost", 1)), float(settings.get("wasted_cost", 1))


def across_priors(results: Results) -> pd.DataFrame:
    """Double PU: for other values of both priors, the cheapest list and the estimated figures."""
    outcome, scores, rows = results.outcome, results.test_scores, []
    single = results.spec.data.sampling == SINGLE_SAMPLE
    lowest, lowest_loyal = (single * results.rows[name].mean() for name in ("labeled", "loyal"))
    for prior, loyal in itertools.product(
        outcome["prior"] * np.linspace(0.7, 1.3, 5), outcome["loyal_prior"] * np.linspace(0.5, 1.5, 5)
    ):
        row = {"prior": prior, "loyal_prior": loyal, "size": np.nan, "auc": np.nan, "precision": np.nan}
        if lowest <= prior < 1 and 0.999 * lowest_loyal <= loyal < prior:
            evaluation_set = results.evaluation_set(prior, loyal)
            row |= evaluation_set.observe(scores, THRESHOLD).metrics(evaluation_set.sought)
            row["size"] = cost_curve(results, *usual_costs(results), evaluation_set).idxmin()
        rows.append(row)
    return pd.DataFrame(rows, dtype=float)


@dataclass(frozen=True, eq=False)
class Shortlist:
    results: Results
    size: int  # the rows to act on
    excluded: np.ndarray | None = None  # marks rows of the table
    control_share: float = 0.0  # of the list, to be left alone

    @classmethod
    def usual(cls, results: Results) -> "Shortlist":
        return cls(results, min(100, len(results.ranking)))

    @cached_property
    def _places(self) -> np.ndarray:
        """The places in the ranking of the rows that may be chosen."""
        results = self.results
        barred = found_negative(results.table) | (False if self.excluded is None else self.excluded)
        return np.flatnonzero(~barred[results.rows["row"].to_numpy()[results.ranking.index]])

    @property
    def available(self) -> int:
        return len(self._places)

    def reaching(self, score: float) -> int:
        """How many of the available rows have at least this score."""
        return int((self.results.ranking["score"].to_numpy()[self._places] >= score).sum())

    @cached_property
    def rows(self) -> pd.DataFrame:
        """ID, rank, score, decision and any group. A control group lengthens the list."""
        rows = self.results.ranking.iloc[self._places[: round(self.size / (1 - self.control_share))]]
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
        if n_reasons and len(rows) and not no_reasons(model):
            why = [
                reasons(model, cells.head(MOST_WITH_REASONS), n_reasons).reindex(rows.index, fill_value="")
            ]
        return with_columns(rows, *why, cells[list(carried)])

    @cached_property
    def forecast(self) -> Forecast:
        results, evaluation_set, size = self.results, self.results.evaluation_set(), len(self.rows)
        depth = int(self._places[size - 1]) + 1  # excluded rows lie above the cut too
        share = depth / len(results.ranking)
        recall, low, high = recall_of_top(share, results.test_scores, evaluation_set)
        least, most = (
            results.evaluation_set(prior).hidden_share
            for prior in results.outcome["prior_range"] or [None] * 2
        )

        def finds(hidden: float, recall: float) -> float:
            return size * min(1.0, hidden * recall / share)

        expected = (finds(evaluation_set.hidden_share, recall), finds(least, low), finds(most, high))
        return Forecast(
            size, share, recall, (low, high), int(evaluation_set.labeled.sum()), expected, (least, most)
        )


def recall_by_segment(results: Results, column: str, share: float) -> pd.DataFrame:
    """Of the held-out known positives in each segment, those in the top `share`, with 95% intervals."""
    rows = results.test_rows
    known = rows[rows["labeled"] & ~rows.get("loyal", np.False_)]
    caught = known["test_score"] >= rows["test_score"][~rows["labeled"]].quantile(1 - share)
    cells = results.table[column].iloc[known["row"]].set_axis(known.index)
    values = with_kinds(cells.to_frame(), {column: kind_of(cells)})[column].set_axis(known.index)
    if kind_by_type(values) in (NUMBER, DATE) and values.nunique() > _SEGMENTS:
        quarters = pd.qcut(values, 4, labels=False, duplicates="drop")
        ends = [cells[values.groupby(quarters).agg(end)].to_numpy() for end in ("idxmin", "idxmax")]
        names = quarters.map(dict(enumerate(f"{low} to {high}" for low, high in zip(*ends, strict=True))))
        names = names[values.sort_values().index]
    else:
        names = cells.groupby(as_keys(cells)).transform("first").replace("", None)
        names = names.where(
            names.isin(names.value_counts().index[:_SEGMENTS]) | names.isna(), "(others)"
        ).sort_values()
    table = (
        caught[names.index].groupby(names.fillna("(blank)"), sort=False).agg(recall="mean", positives="size")
    )
    table[["low", "high"]] = [wilson(*pair) for pair in table.to_numpy()]
    return table
