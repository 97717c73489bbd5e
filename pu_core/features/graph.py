"""Smoothing a table along a graph's edges. What comes out is a table of vectors, which any method takes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from pu_core.data.subsample import at_most
from pu_core.features.base import Preprocessor
from pu_core.features.encoder import Encoder
from pu_core.files import Json
from pu_core.preparing.smoothing import COMPONENTS, centred, projected, scaled, spread

_FITTED_ROWS = 20_000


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
        sample = scaled(nodes.transform(inputs.iloc[at_most(_FITTED_ROWS, len(inputs), 0)]))
        directions = np.eye(nodes.width, dtype=np.float32)
        if nodes.width > COMPONENTS:
            directions = randomized_svd(sample, COMPONENTS, n_iter=2, random_state=0)[2].T
        smoothed = spread(_own_vectors(nodes, directions, inputs), graph)
        preprocessor = cls(smoothed.shape[1], nodes, directions, smoothed.mean(axis=0))
        return preprocessor, pd.DataFrame(centred(smoothed, preprocessor.centre, directions))

    @property
    def names(self) -> list[str]:
        return self.nodes.names

    @property
    def picture_columns(self) -> list[str]:
        return self.nodes.picture_columns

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

    def among(self, columns: Sequence[str]) -> Preprocessor:
        return replace(self, nodes=self.nodes.among(columns))

    def typed(self, rows: object) -> pd.DataFrame:
        return self.nodes.typed(rows)

    def unreadable(self, rows: object, typed: pd.DataFrame) -> list[str]:
        return self.nodes.unreadable(rows, typed)

    def row_inputs(self, typed: pd.DataFrame, graph: sparse.csr_array | None) -> pd.DataFrame:
        return pd.DataFrame(self.from_smoothed(spread(self.own_vectors(typed), graph)))

    def own_vectors(self, typed: pd.DataFrame) -> np.ndarray:
        """Each node's columns before any smoothing."""
        return _own_vectors(self.nodes, self.directions, typed)

    def from_smoothed(self, smoothed: np.ndarray) -> np.ndarray:
        return self.transform(centred(smoothed, self.centre, self.directions))

    def trial_row(self) -> np.ndarray:
        return self.from_smoothed(projected([self.nodes.trial_row()], self.directions))

    def save_onnx_trial(
        self, rows: pd.DataFrame | None, path: Path, id_column: str | None
    ) -> tuple[object, list[str]]:
        return self.nodes.save_onnx_trial(rows, path, id_column)

    def store(self, add_array: Callable[[np.ndarray], object]) -> Json:
        arrays = {"directions": add_array(self.directions), "centre": add_array(self.centre)}
        return {"features": self.to_json(), "smoothing": {"features": self.nodes.to_json(), **arrays}}


def _own_vectors(nodes: Preprocessor, directions: np.ndarray, inputs: pd.DataFrame) -> np.ndarray:
    starts = range(0, len(inputs), _FITTED_ROWS)
    return projected(
        (nodes.transform(inputs.iloc[start : start + _FITTED_ROWS]) for start in starts), directions
    )
