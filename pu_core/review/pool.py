"""The rows that the queue chooses among, prepared once: of a large table, the likeliest and a sample."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfVectorizer

from pu_core.data.columns import TEXT, with_kinds
from pu_core.data.dataset import TypedData
from pu_core.data.labels import Labels
from pu_core.data.subsample import at_most
from pu_core.runs.results import Results

_LIKELIEST = 25_000
_OF_THE_REST = 8_000
_KNOWN = 3_000
_MOST_CHARACTERS, _MOST_CHARACTERS_FOR_PAIRS = 30_000_000, 6_000_000  # each takes some seconds
_MOST_COLUMNS = 100  # of pixels or an encoder's vectors

T = TypeVar("T")
RowsTo = Callable[[np.ndarray], T]


@dataclass(frozen=True, eq=False)
class Pool:
    """Nothing in `prepared` or `terms` was learned from labels, so rows can be held out of a new model."""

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
        dataset = None
        if results.model.needs_edges:
            dataset = results.storage.content.dataset(results.spec.data.unreviewed(), results.table)
        prepare = _preparation(results, rows, dataset)
        terms, terms_of = _terms(results, rows)
        is_likely = np.bincount(likely, minlength=len(labeled)) > 0
        return cls(
            rows, prepare(rows), terms, is_likely, prepare, terms_of, dataset.graph if dataset else None
        )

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
