"""The queue: which rows to check next. It follows from a run and the verdicts alone, so nothing is stored."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtr
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfVectorizer

from pu_core.crossfit.quick import QuickBlend, QuickLogits
from pu_core.data.columns import TEXT, with_kinds
from pu_core.data.dataset import TypedData, splitter_for
from pu_core.data.duplicates import duplicate_keys
from pu_core.data.labels import Labels
from pu_core.data.subsample import at_most
from pu_core.evaluation.audit import Count
from pu_core.priors.verdict_curve import FREE_TILT, TYPICAL_TILT, VerdictCurve, normal_scores
from pu_core.review.verdicts import Verdicts
from pu_core.runs.ranking import Ranking
from pu_core.runs.results import Results

_KNOWN, _LIKELIEST, _OF_THE_REST = 3_000, 25_000, 8_000  # the most rows of each kind in a pool
_MOST_CHARACTERS, _MOST_CHARACTERS_FOR_PAIRS = 30_000_000, 6_000_000  # each takes some seconds
_MOST_COLUMNS = 100  # of pixels or an encoder's vectors
# The share of the run's own ranking beside the quick blend. The run knows none of the newer verdicts.
_RUN_SHARE, _RUN_SHARE_FOR_CURVE = 0.2, 0.5

T = TypeVar("T")
RowsTo = Callable[[np.ndarray], T]


@dataclass(frozen=True, eq=False)
class Pool:
    """The rows that the queue chooses among, prepared once: of a large table, the likeliest and a sample.

    Nothing in `prepared` or `terms` was learned from labels, so rows can be held out of a new model.
    """

    rows: np.ndarray  # of the run
    prepared: np.ndarray
    terms: sparse.csr_array
    is_likely: np.ndarray  # for every row of the run
    prepare: RowsTo[np.ndarray]
    terms_of: RowsTo[sparse.csr_array]
    graph: sparse.csr_array | None  # among all the run's rows

    @classmethod
    def of(cls, results: Results) -> Self:
        labeled, seed = results.labels.labeled, results.spec.seed
        known, others = np.flatnonzero(labeled), np.flatnonzero(~labeled)
        likely, rest = np.split(
            others[np.argsort(-results.ranking_scores[others], kind="stable")], [_LIKELIEST]
        )
        parts = [
            known[at_most(_KNOWN, len(known), seed)],
            likely,
            rest[at_most(_OF_THE_REST, len(rest), seed)],
        ]
        rows = np.sort(np.concatenate(parts))
        linked = results.linked_data()
        prepare = _preparation(results, rows, linked)
        terms, terms_of = _terms(results, rows)
        is_likely = np.bincount(likely, minlength=len(labeled)) > 0
        return cls(rows, prepare(rows), terms, is_likely, prepare, terms_of, linked.graph if linked else None)

    def including(self, rows: np.ndarray) -> Self:
        if not len(new := np.setdiff1d(rows, self.rows)):
            return self
        prepared, terms = self.prepare(new), self.terms_of(new)
        both = np.concatenate([self.rows, new])
        order = np.argsort(both)
        return replace(
            self,
            rows=both[order],
            prepared=np.vstack([self.prepared, prepared])[order],
            terms=sparse.vstack([self.terms, terms], format="csr")[order],
        )

    def counts(self, labels: Labels) -> np.ndarray:
        """How many of the run's rows each row of the pool stands for."""
        counts = np.ones(len(self.rows))
        for kind in (labels.labeled, labels.undecided & ~self.is_likely):
            counts[kind[self.rows]] = kind.sum() / max(kind[self.rows].sum(), 1)
        return counts

    def nearest(self, row: int, among: np.ndarray, count: int) -> np.ndarray:
        """The rows most like one, of those that `among` marks."""
        places = np.flatnonzero(among[self.rows])
        pool = self.including(np.array([row]))
        at = np.flatnonzero(pool.rows == row)
        prepared, terms = pool.prepared[at], pool.terms[at]
        distances = ((self.prepared[places] - prepared) ** 2).mean(axis=1)
        if terms.nnz:  # shared words say more than length does
            distances = (
                distances / (distances.mean() or 1) / 20 - (self.terms[places] @ terms.T).toarray()[:, 0]
            )
        return self.rows[places[np.argsort(distances, kind="stable")[:count]]]


def _preparation(results: Results, sample: np.ndarray, linked: TypedData | None) -> RowsTo[np.ndarray]:
    preprocessor, features = results.model.preprocessor.without_labels(), results.spec.data.features
    smoothed = preprocessor.row_inputs(linked.inputs, linked.graph) if linked else None

    def prepare(rows: np.ndarray) -> np.ndarray:
        if smoothed is not None:
            return preprocessor.transform(smoothed.iloc[rows])
        return preprocessor.transform(with_kinds(results.cells(pd.Index(rows)), features))

    if preprocessor.has_columns or min(preprocessor.width, len(sample)) <= _MOST_COLUMNS:
        return prepare
    components = PCA(_MOST_COLUMNS, random_state=0).fit(prepare(sample[at_most(2000, len(sample), 0)]))
    scale = float(np.sqrt(components.explained_variance_.mean())) or 1.0
    return lambda rows: components.transform(prepare(rows)) / scale


def _terms(results: Results, sample: np.ndarray) -> tuple[sparse.csr_array, RowsTo[sparse.csr_array]]:
    """The TF-IDF of the sample's free text, all columns as one, and a way to get that of other rows."""
    columns = [name for name, kind in results.spec.data.features.items() if kind == TEXT]

    def texts_of(rows: np.ndarray) -> list[str]:
        cells = results.cells(pd.Index(rows))[columns].astype("str").fillna("")
        return [" ".join(own)[: _MOST_CHARACTERS // len(sample)] for own in cells.to_numpy().tolist()]

    texts = texts_of(sample)
    longest = 2 if sum(map(len, texts)) <= _MOST_CHARACTERS_FOR_PAIRS else 1
    vectorizer = TfidfVectorizer(ngram_range=(1, longest), sublinear_tf=True, min_df=2, dtype=np.float32)
    try:
        terms = sparse.csr_array(vectorizer.fit_transform(texts))
    except ValueError:  # there is no text, or no word of it recurs
        return sparse.csr_array((len(sample), 0)), lambda rows: sparse.csr_array((len(rows), 0))
    return terms, lambda rows: sparse.csr_array(vectorizer.transform(texts_of(rows)))


@dataclass(frozen=True, eq=False)
class Queue:
    labels: Labels  # that it learned from
    pool: Pool
    order: np.ndarray  # the run's unreviewed rows, the likeliest first
    curve: VerdictCurve  # on the pool's rows
    hits: pd.Series  # as in `Verdicts.queue_hits`

    @classmethod
    def learn(cls, ranked: Ranking, pool: Pool) -> Self:
        """Train the quick blend on the data set's verdicts as they are now."""
        results = ranked.results
        now = Verdicts.now(results)
        labels = now.labels
        pool = pool.including(np.flatnonzero(labels.reviews.decided))
        own, counts = labels.take(pool.rows), pool.counts(labels)
        by_run = normal_scores(results.ranking_scores)
        bag_weights = counts * ndtr(2 - by_run[pool.rows])
        if "background" in results.rows:  # the others are unlabeled only because nobody looked
            bag_weights *= np.where(results.rows["background"].to_numpy()[pool.rows], 1, 1e-3)
        logits = _quick_logits(results, pool, own, bag_weights)

        listable = listable_rows(ranked, labels)
        is_open = listable & ~labels.reviews.answered
        merits = by_run
        if labels.reviews.decided.any():
            merits = by_run - 100  # rows outside the pool come last
            merits[pool.rows] = (1 - _RUN_SHARE) * logits.mean + _RUN_SHARE * by_run[pool.rows]
        order = np.flatnonzero(is_open)[np.argsort(-merits[is_open], kind="stable")]

        # Scores of rows that the run trained on would set its known positives too high.
        share = _RUN_SHARE_FOR_CURVE if results.is_out_of_fold else 0.0
        along = (1 - share) * logits.out_of_fold + share * by_run[pool.rows]
        task, frequency = results.task, None
        tilt = TYPICAL_TILT if task.has_known_examples else FREE_TILT
        if task.has_known_examples and task.prior.ends is None:
            frequency = task.class_priors(labels.labeled_share, labels.sampling).label_frequency
        if own.has_loyal:  # the curve is of targets, which the loyal are known not to be
            examples = Labels.plain(own.labeled & ~own.marked_loyal, own.sampling)
            own = examples.with_reviews(replace(own.reviews, apart=own.reviews.apart | own.marked_loyal))
        curve = VerdictCurve(along, own, counts, listable[pool.rows], tilt, label_frequency=frequency)
        return cls(labels, pool, order, curve, now.queue_hits)

    def expected_in(self, size: int) -> Count:
        """The positives among the next so many rows."""
        return self.curve.positives_among(np.isin(self.pool.rows, self.order[:size]))

    def next_rows(self, results: Results, size: int) -> np.ndarray:
        """It passes over rows that were reviewed since, and those that an audit must show without a score."""
        now = Verdicts.now(results)
        is_due = ~now.labels.reviews.answered
        is_due[now.pending_rows] = False
        return self.order[is_due[self.order]][:size]


def listable_rows(ranked: Ranking, labels: Labels) -> np.ndarray:
    return ranked.results.task.listable(labels) & ~ranked.excluded


def _quick_logits(results: Results, pool: Pool, labels: Labels, bag_weights: np.ndarray) -> QuickLogits:
    # In Double PU, the interested who are not known to be loyal are the best examples of targets.
    positive = (labels.labeled & ~labels.marked_loyal) | labels.reviews.positive
    negative = ~positive & (labels.reviews.negative | labels.marked_loyal)
    cells, duplicates = results.cells(pd.Index(pool.rows)), duplicate_keys(pd.DataFrame(pool.prepared))
    splitter = splitter_for(cells, results.spec.data, duplicates, positive)
    blend = QuickBlend(pool.prepared, pool.terms, positive, negative, bag_weights)
    return blend.logits(splitter, results.spec.seed)
