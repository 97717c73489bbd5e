"""The queue: which rows to check next. It follows from a run and the verdicts alone, so nothing is stored."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import ndtr

from pu_core.crossfit.quick import QuickBlend, QuickLogits
from pu_core.data.dataset import splitter_for
from pu_core.data.duplicates import duplicate_keys
from pu_core.data.labels import Labels
from pu_core.evaluation.audit import Count
from pu_core.priors.verdict_curve import FREE_TILT, TYPICAL_TILT, VerdictCurve, normal_scores
from pu_core.review.pool import Pool
from pu_core.review.verdicts import Verdicts
from pu_core.runs.ranking import Ranking
from pu_core.runs.results import Results

# The share of the run's own ranking beside the quick blend. The run knows none of the newer verdicts.
_RUN_SHARE, _RUN_SHARE_FOR_CURVE = 0.2, 0.5


@dataclass(frozen=True, eq=False)
class Queue:
    labels: Labels  # that it learned from
    pool: Pool
    order: np.ndarray  # the run's unreviewed rows, the likeliest first
    curve: VerdictCurve  # on the pool's rows

    @classmethod
    def learn(cls, ranked: Ranking, pool: Pool) -> Self:
        """Train the quick blend on the data set's verdicts as they are now."""
        results = ranked.results
        labels = Verdicts.now(results).labels
        pool = pool.including(np.flatnonzero(labels.reviews.decided))
        own, counts = labels.take(pool.rows), pool.counts(labels)
        by_run = normal_scores(results.ranking_scores)
        logits = _quick_logits(results, pool, own, counts * ndtr(2 - by_run[pool.rows]))

        is_open = listable_rows(ranked, labels) & ~labels.reviews.answered
        merits = by_run
        if labels.reviews.decided.any():
            merits = by_run - 100  # rows outside the pool come last
            merits[pool.rows] = (1 - _RUN_SHARE) * logits.mean + _RUN_SHARE * by_run[pool.rows]
        order = np.flatnonzero(is_open)[np.argsort(-merits[is_open], kind="stable")]

        # Scores of rows that the run trained on would set its known positives too high.
        share = _RUN_SHARE_FOR_CURVE if results.is_out_of_fold else 0.0
        along = (1 - share) * logits.out_of_fold + share * by_run[pool.rows]
        tilt = TYPICAL_TILT if results.task.has_known_examples else FREE_TILT
        task, frequency = results.task, None
        if task.has_known_examples and task.prior.ends is None:
            frequency = task.class_priors(labels.labeled_share, labels.sampling).label_frequency
        if own.has_loyal:  # the curve is of targets, which the loyal are known not to be
            examples = Labels.plain(own.labeled & ~own.marked_loyal, own.sampling)
            own = examples.with_reviews(replace(own.reviews, apart=own.reviews.apart | own.marked_loyal))
        sought = listable_rows(ranked, labels)[pool.rows]
        return cls(
            labels, pool, order, VerdictCurve(along, own, counts, sought, tilt, label_frequency=frequency)
        )

    def expected_in(self, size: int) -> Count:
        """The positives among the next so many rows."""
        return self.curve.positives_among(np.isin(self.pool.rows, self.order[:size]))

    def next_rows(self, results: Results, size: int) -> np.ndarray:
        """It passes over rows that were reviewed since, and those that an audit must show without a score."""
        is_due = ~Verdicts.now(results).labels.reviews.answered
        is_due[Verdicts.now(results).pending_rows] = False
        return self.order[is_due[self.order]][:size]


def listable_rows(ranked: Ranking, labels: Labels) -> np.ndarray:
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
