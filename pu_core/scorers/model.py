"""A whole classifier: preprocessing, scorer and decision rule."""

import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from pu_core.data.attachments.edges import as_graph
from pu_core.errors import InputError
from pu_core.features import Preprocessor
from pu_core.features.images import ImagePreprocessor
from pu_core.features.smoothing import Smoothing
from pu_core.io.tables.names import match_columns
from pu_core.scorers.base import Scorer

_BATCH_ROWS = 50_000
_BATCH_VALUES = 20_000_000


@dataclass(frozen=True, eq=False)
class Model:
    """A trained classifier that takes raw rows.

    Attributes
    ----------
    threshold : float
        `predict` gives 1 from this score up.
    calibrated : bool
        Whether scores are meant as probabilities. If not, only their order and the threshold count.
    id_column : str or None
        The column that named the rows in training.
    origin : dict
        Where the model came from: method, settings, prior, data and versions.
    """

    features: Preprocessor = field(repr=False)
    scorer: Scorer = field(repr=False)
    threshold: float = 0.5
    calibrated: bool = False
    id_column: str | None = None
    origin: dict[str, Any] = field(default_factory=dict)
    smoothing: Smoothing | None = field(default=None, repr=False)

    @property
    def inputs(self) -> Preprocessor:
        """What meets the raw rows."""
        return self.smoothing.features if self.smoothing else self.features

    @property
    def needs_edges(self) -> bool:
        return self.smoothing is not None

    @property
    def columns(self) -> list[str]:
        """The columns that the model needs."""
        return self.inputs.names

    @property
    def takes_images(self) -> bool:
        return isinstance(self.inputs, ImagePreprocessor)

    def calibration_in_words(self) -> str:
        if self.calibrated:
            return "Scores are estimated probabilities, and only as right as the prior behind them."
        return "Scores order the rows, but are not calibrated probabilities."

    def download_notices(self) -> list[str]:
        """What scoring will fetch from the internet, if anything."""
        return list(filter(None, {encoder.download_notice() for encoder in self.inputs.encoders()}))

    def predict_proba(self, X: object, edges: object = None) -> np.ndarray:
        """Scores of shape (rows, 2), the positive class second.

        A DataFrame's columns are matched by name, in any order or letter case; others are ignored. An
        image model takes what `read_images` does or returns, an array, or a list of paths or PIL images.
        A model that was trained on a graph needs the `edges` among the rows: pairs of their IDs, pairs of
        row numbers if there is no ID column, or an adjacency matrix.
        """
        frame = self.inputs.typed(X)
        graph, report = self.graph(X, edges) if self.smoothing else (None, [])
        for message in [*self.inputs.unreadable(X, frame), *report[1:]]:
            warnings.warn(message, stacklevel=2)
        scores = self.score_typed(frame, graph)
        return np.column_stack([1 - scores, scores])

    def graph(self, X: object, edges: object) -> tuple[sparse.csr_array, list[str]]:
        if edges is None:
            raise InputError(
                "This model was trained on a graph, and needs the edges among the new rows as well. Give "
                "their edge list too (--edges, or edges= in Python)."
            )
        named = (
            isinstance(X, pd.DataFrame)
            and self.id_column
            and match_columns([self.id_column], map(str, X.columns))
        )
        return as_graph(edges, X, next(iter(named.values())) if named else None)

    def score_typed(self, frame: pd.DataFrame, graph: sparse.csr_array | None = None) -> np.ndarray:
        if self.smoothing:
            frame = self.smoothing.apply(frame, graph)
        scores = np.empty(len(frame))
        size = max(1, min(_BATCH_ROWS, _BATCH_VALUES // self.features.width))
        for start in range(0, len(frame), size):
            batch = slice(start, start + size)
            scores[batch] = self.scorer.score(self.features.transform(frame.iloc[batch]))
        return scores

    def predict(self, X: object, edges: object = None) -> np.ndarray:
        """1 for each row that the model calls positive, else 0."""
        return (self.predict_proba(X, edges)[:, 1] >= self.threshold).astype(int)
