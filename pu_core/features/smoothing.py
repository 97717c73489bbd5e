"""Smoothing a table along a graph's edges. What comes out is a table of vectors, which any method takes."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from pu_core.data.splitter import at_most
from pu_core.features import Preprocessor

COMPONENTS = 128
ROUNDS = 10
FROM_NEIGHBOURS = 0.85
_VECTORS = "vectors"  # the name of such a table's column index
_FITTED_ROWS = 20_000


def holds_vectors(inputs: pd.DataFrame) -> bool:
    return bool(inputs.columns.name == _VECTORS)


def spread(own: np.ndarray, graph: sparse.csr_array) -> np.ndarray:
    """Each node takes most of its value from itself and its neighbours, round after round."""
    neighbourhoods = (graph.sum(axis=1) + 1)[:, None]
    values = own
    for _ in range(ROUNDS):
        values = FROM_NEIGHBOURS * (graph @ values + values) / neighbourhoods + (1 - FROM_NEIGHBOURS) * own
    return values


@dataclass(frozen=True, eq=False)
class Smoothing:
    """It sees every node's columns and edges, and no label."""

    features: Preprocessor
    directions: np.ndarray
    centre: np.ndarray

    @classmethod
    def fit(
        cls, features: Preprocessor, inputs: pd.DataFrame, graph: sparse.csr_array
    ) -> tuple[Self, pd.DataFrame]:
        sample = _scaled(features.transform(inputs.iloc[at_most(_FITTED_ROWS, len(inputs), 0)]))
        directions = np.eye(features.width, dtype=np.float32)
        if features.width > COMPONENTS:
            directions = randomized_svd(sample, COMPONENTS, n_iter=2, random_state=0)[2].T
        smoothed = _smoothed(features, directions, inputs, graph)
        smoothing = cls(features, directions, smoothed.mean(axis=0))
        return smoothing, smoothing._as_table(smoothed)

    def apply(self, inputs: pd.DataFrame, graph: sparse.csr_array) -> pd.DataFrame:
        return self._as_table(_smoothed(self.features, self.directions, inputs, graph))

    def _as_table(self, smoothed: np.ndarray) -> pd.DataFrame:
        vectors = smoothed - self.centre
        if self.features.width > COMPONENTS:
            vectors = _scaled(vectors) * np.float32(4)
        return pd.DataFrame(vectors, columns=pd.RangeIndex(vectors.shape[1]).astype(str).rename(_VECTORS))


def _scaled(rows: np.ndarray) -> np.ndarray:
    """In a wide table, as of word counts, a row's length says little about its kind."""
    return normalize(rows) if rows.shape[1] >= COMPONENTS else rows


def _smoothed(
    features: Preprocessor, directions: np.ndarray, inputs: pd.DataFrame, graph: sparse.csr_array
) -> np.ndarray:
    starts = range(0, len(inputs), _FITTED_ROWS)
    own = [
        _scaled(features.transform(inputs.iloc[start : start + _FITTED_ROWS])) @ directions
        for start in starts
    ]
    return spread(np.concatenate(own), graph)


@dataclass(frozen=True)
class VectorPreprocessor(Preprocessor):
    """Smoothed vectors need nothing more."""

    kind = "vectors"
    size: int

    @property
    def names(self) -> list[str]:
        return [str(place) for place in range(self.size)]

    @property
    def width(self) -> int:
        return self.size

    def select(self, rows: object) -> pd.DataFrame:
        return pd.DataFrame(rows)

    def transform(self, rows: object) -> np.ndarray:
        return np.array(rows, dtype=np.float32, order="C")

    def to_json(self) -> dict[str, Any]:
        return {"kind": self.kind, "size": self.size}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return cls(int(stored["size"]))
