"""The rows that the queue chooses among, prepared once: of a large table, the likeliest and a sample."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.decomposition import PCA

from pu_core.data.columns import with_kinds
from pu_core.data.dataset import Dataset
from pu_core.data.labels import Labels
from pu_core.data.subsample import at_most
from pu_core.workspace.results import Results

_LIKELIEST = 25_000
_OF_THE_REST = 8_000
_KNOWN = 3_000
_MOST_COLUMNS = 100  # of pixels or an encoder's vectors

Preparation = Callable[[np.ndarray], tuple[np.ndarray, sparse.csr_array]]


@dataclass(frozen=True, eq=False)
class Pool:
    """Nothing in `prepared` or `terms` was learned from labels, so rows can be held out of a new model."""

    rows: np.ndarray  # of the run
    prepared: np.ndarray
    terms: sparse.csr_array
    is_likely: np.ndarray  # for every row of the run
    prepare: Preparation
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
            dataset = results.workspace.content.dataset(results.spec.data.unreviewed(), results.table)
        prepare = _preparation(results, rows, dataset)
        is_likely = np.bincount(likely, minlength=len(labeled)) > 0
        return cls(rows, *prepare(rows), is_likely, prepare, dataset.graph if dataset else None)

    def including(self, rows: np.ndarray) -> Self:
        if not len(new := np.setdiff1d(rows, self.rows)):
            return self
        prepared, terms = self.prepare(new)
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
        at = np.flatnonzero(self.rows == row)
        prepared, terms = (self.prepared[at], self.terms[at]) if len(at) else self.prepare(np.array([row]))
        distances = ((self.prepared[places] - prepared) ** 2).mean(axis=1)
        if terms.nnz:  # shared words say more than length does
            distances = (
                distances / (distances.mean() or 1) / 20 - (self.terms[places] @ terms.T).toarray()[:, 0]
            )
        return self.rows[places[np.argsort(distances, kind="stable")[:count]]]


def _preparation(results: Results, sample: np.ndarray, linked: Dataset | None) -> Preparation:
    preprocessor, data = results.model.preprocessor.without_labels(), results.spec.data
    smoothed = preprocessor.row_inputs(linked.inputs, linked.graph) if linked else None

    def inputs_of(rows: np.ndarray) -> pd.DataFrame:
        return (
            with_kinds(results.cells(pd.Index(rows)), data.features)
            if smoothed is None
            else smoothed.iloc[rows]
        )

    transform = preprocessor.transform
    if not preprocessor.has_columns and min(preprocessor.width, len(sample)) > _MOST_COLUMNS:
        vectors = transform(inputs_of(sample[at_most(2000, len(sample), 0)]))
        components = PCA(_MOST_COLUMNS, random_state=0).fit(vectors)
        scale = float(np.sqrt(components.explained_variance_.mean())) or 1.0

        def transform(rows: object) -> np.ndarray:
            return components.transform(preprocessor.transform(rows)) / scale

    def prepare(rows: np.ndarray) -> tuple[np.ndarray, sparse.csr_array]:
        inputs = inputs_of(rows)
        return transform(inputs), preprocessor.terms(inputs)

    return prepare
