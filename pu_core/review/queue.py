"""The queue: which rows to check next. It follows from a run and the verdicts alone, so nothing is stored."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import ndtr

from pu_core.crossfit.quick import QuickBlend, QuickLogits
from pu_core.data.dataset import splitter_for
from pu_core.data.duplicates.rows import duplicate_keys
from pu_core.data.labels import Labels
from pu_core.evaluation.audit import Count
from pu_core.priors.verdict_curve import FREE_TILT, TYPICAL_TILT, VerdictCurve, normal_scores
from pu_core.ranking.ranked import RankedRows
from pu_core.review.auditing import pending_rows
from pu_core.review.pool import Pool
from pu_core.workspace.results import Results

_TERMS_WEIGHT = 6  # beside 1 for each other learner
_RUN_SHARE = 0.25


@dataclass(frozen=True, eq=False)
class Queue:
    labels: Labels  # that it learned from
    pool: Pool
    order: np.ndarray  # the run's unreviewed rows, the likeliest first
    curve: VerdictCurve  # on the pool's rows

    @classmethod
    def learn(cls, ranked: RankedRows, pool: Pool) -> Self:
        """Train the quick blend on the data set's verdicts as they are now."""
        results = ranked.results
        labels = results.labels_now()
        pool = pool.including(np.flatnonzero(labels.reviews.decided))
        own, counts = labels.take(pool.rows), pool.counts(labels)
        by_run = normal_scores(results.ranking_scores)
        logits = _quick_logits(results, pool, own, counts * ndtr(2 - by_run[pool.rows]))

        is_open = listable_rows(ranked, labels) & ~labels.reviews.answered
        merits = by_run
        if labels.reviews.decided.any():
            merits = by_run - 100  # rows outside the pool come last
            merits[pool.rows] = _mixed(logits.mean, by_run[pool.rows], _RUN_SHARE)
        order = np.flatnonzero(is_open)[np.argsort(-merits[is_open], kind="stable")]

        # Scores of rows that the run trained on would set its known positives too high.
        along = _mixed(logits.out_of_fold, by_run[pool.rows], _RUN_SHARE * results.is_out_of_fold)
        tilt = TYPICAL_TILT if results.task.has_known_examples else FREE_TILT
        return cls(
            labels,
            pool,
            order,
            VerdictCurve(along, own, counts, listable_rows(ranked, labels)[pool.rows], tilt),
        )

    def expected_in(self, size: int) -> Count:
        """The positives among the next so many rows."""
        logits = self.curve.logits[np.isin(self.pool.rows, self.order[:size])]
        return self.curve.positives_among(logits, np.ones(len(logits), dtype=int))

    def next_rows(self, results: Results, size: int) -> np.ndarray:
        """It passes over rows that were reviewed since, and those that an audit must show without a score."""
        is_due = ~results.labels_now().reviews.answered
        is_due[pending_rows(results)] = False
        return self.order[is_due[self.order]][:size]


def listable_rows(ranked: RankedRows, labels: Labels) -> np.ndarray:
    return ranked.results.task.listable(labels) & ~ranked.excluded


def _quick_logits(results: Results, pool: Pool, labels: Labels, bag_weights: np.ndarray) -> QuickLogits:
    # In Double PU, the interested who are not known to be loyal are the best examples of targets.
    positive = (labels.labeled & ~labels.marked_loyal) | labels.reviews.positive
    negative = ~positive & (labels.reviews.negative | labels.marked_loyal)
    cells, duplicates = results.cells(pd.Index(pool.rows)), duplicate_keys(pd.DataFrame(pool.prepared))
    splitter = splitter_for(cells, results.spec.data, duplicates, positive)
    return QuickBlend(pool.prepared, pool.terms, positive, negative, bag_weights).logits(
        splitter, results.spec.seed
    )


def _mixed(learners: np.ndarray, by_run: np.ndarray, run_share: float) -> np.ndarray:
    weights = np.array([1, 1, 1, _TERMS_WEIGHT])[: learners.shape[1]]
    blend = learners / np.maximum(learners.std(axis=0), 1e-6) @ weights
    return (1 - run_share) * blend / (blend.std() or 1) + run_share * by_run
