"""Smoothing a table along a graph's edges. What comes out is a table of vectors, which any method takes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from pu_core.data.subsample import at_most
from pu_core.features.base import Preprocessor
from pu_core.features.encoder import Encoder
from pu_core.records import Json

COMPONENTS = 128
ROUNDS = 10
FROM_NEIGHBOURS = 0.85
_FITTED_ROWS = 20_000


def spread(own: np.ndarray, graph: sparse.csr_array) -> np.ndarray:
    """Each node takes most of its value from itself and its neighbours, round after round."""
    neighbourhoods = (graph.sum(axis=1) + 1)[:, None]
    values = own
    for _ in range(ROUNDS):
        values = FROM_NEIGHBOURS * (graph @ values + values) / neighbourhoods + (1 - FROM_NEIGHBOURS) * own
    return values


@dataclass(frozen=True)
class VectorPreprocessor(Preprocessor):
    """Rows that are vectors already."""

    kind = "vectors"
    space_name = "The columns, smoothed along the edges"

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

    def to_json(self) -> Json:
        return {"kind": self.kind, "size": self.size}

    @classmethod
    def from_json(cls, stored: Json) -> Self:
        return cls(int(stored["size"]))


@dataclass(frozen=True, eq=False)
class GraphPreprocessor(VectorPreprocessor):
    """A node's own columns, mixed with its neighbours'. It sees every node and edge, and no label."""

    needs_edges = True

    nodes: Preprocessor  # for each node's own columns
    directions: np.ndarray
    centre: np.ndarray

    @classmethod
    def fit(
        cls, nodes: Preprocessor, inputs: pd.DataFrame, graph: sparse.csr_array
    ) -> tuple[Self, pd.DataFrame]:
        """The preprocessor, and its `row_inputs` for these rows."""
        sample = _scaled(nodes.transform(inputs.iloc[at_most(_FITTED_ROWS, len(inputs), 0)]))
        directions = np.eye(nodes.width, dtype=np.float32)
        if nodes.width > COMPONENTS:
            directions = randomized_svd(sample, COMPONENTS, n_iter=2, random_state=0)[2].T
        smoothed = _smoothed(nodes, directions, inputs, graph)
        preprocessor = cls(smoothed.shape[1], nodes, directions, smoothed.mean(axis=0))
        return preprocessor, preprocessor._centred(smoothed)

    @property
    def names(self) -> list[str]:
        return self.nodes.names

    @property
    def input_noun(self) -> str:
        return self.nodes.input_noun

    @property
    def input_columns(self) -> tuple[Any, ...]:
        return self.nodes.input_columns

    @property
    def row_wise(self) -> Preprocessor:
        return VectorPreprocessor(self.size)

    def encoders(self) -> list[Encoder]:
        return self.nodes.encoders()

    def select(self, rows: object) -> pd.DataFrame:
        return self.nodes.select(rows)

    def typed(self, rows: object) -> pd.DataFrame:
        return self.nodes.typed(rows)

    def unreadable(self, rows: object, typed: pd.DataFrame) -> list[str]:
        return self.nodes.unreadable(rows, typed)

    def row_inputs(self, typed: pd.DataFrame, graph: sparse.csr_array | None) -> pd.DataFrame:
        return self._centred(_smoothed(self.nodes, self.directions, typed, graph))

    def trial_row(self) -> np.ndarray:
        return self.transform(self._centred(_scaled(self.nodes.trial_row()) @ self.directions))

    def no_reasons(self) -> str:
        return "On a graph, a score comes from a row's neighbours too, so its columns are no reasons."

    def no_onnx(self) -> str:
        return "A graph model has no ONNX form: each score depends on other rows. Use its .pumodel file."

    def store(self, add_array: Callable[[np.ndarray], str]) -> Json:
        arrays = {"directions": add_array(self.directions), "centre": add_array(self.centre)}
        return {"features": self.to_json(), "smoothing": {"features": self.nodes.to_json(), **arrays}}

    def _centred(self, smoothed: np.ndarray) -> pd.DataFrame:
        vectors = smoothed - self.centre
        if self.nodes.width > COMPONENTS:
            vectors = _scaled(vectors) * np.float32(4)
        return pd.DataFrame(vectors)


def _scaled(rows: np.ndarray) -> np.ndarray:
    """In a wide table, as of word counts, a row's length says little about its kind."""
    return normalize(rows) if rows.shape[1] >= COMPONENTS else rows


def _smoothed(
    nodes: Preprocessor, directions: np.ndarray, inputs: pd.DataFrame, graph: sparse.csr_array
) -> np.ndarray:
    starts = range(0, len(inputs), _FITTED_ROWS)
    own = [
        _scaled(nodes.transform(inputs.iloc[start : start + _FITTED_ROWS])) @ directions for start in starts
    ]
    return spread(np.concatenate(own), graph)
