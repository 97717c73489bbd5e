"""A whole classifier: preprocessing, scorer and decision rule."""

import math
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import sparse

from pu_core.devices import one_thread, threads
from pu_core.errors import InputError
from pu_core.features.base import Preprocessor
from pu_core.files import Json
from pu_core.io.tables.normaliser import read_frame
from pu_core.io.tables.options import ReadOptions
from pu_core.preparing.edges import as_graph
from pu_core.preparing.names import match_columns
from pu_core.scorers.base import Scorer

THRESHOLD = 0.5
_BATCH_ROWS = 25_000
_LEAST_BATCHES, _LEAST_BATCH_ROWS = 4, 2_000  # so that a middling table also keeps several cores busy
_BATCH_VALUES = 10_000_000
_MOST_THREADS = 8  # each holds a batch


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

    preprocessor: Preprocessor = field(repr=False)
    scorer: Scorer = field(repr=False)
    threshold: float = THRESHOLD
    calibrated: bool = False
    id_column: str | None = None
    origin: Json = field(default_factory=dict)

    @property
    def needs_edges(self) -> bool:
        """Whether it was trained on a graph."""
        return self.preprocessor.needs_edges

    @property
    def columns(self) -> list[str]:
        """The columns that the model needs."""
        return self.preprocessor.names

    @property
    def missing_codes(self) -> list[str]:
        """The values that stood for a missing one in training, and do so in new rows."""
        data = self.origin.get("data")
        return list(data.get("missing", [])) if isinstance(data, dict) else []

    @property
    def reading(self) -> ReadOptions:
        """How new rows are read: where they leave doubt, as those of its training were."""
        data = self.origin.get("data")
        spellings = data.get("spellings", ()) if isinstance(data, dict) else ()
        return ReadOptions(
            id=self.id_column,
            missing=tuple(self.missing_codes),
            spellings=tuple((name, spelling) for name, spelling in spellings),
        )

    def download_notices(self) -> list[str]:
        """What scoring will fetch from the internet, if anything."""
        return list(filter(None, {encoder.download_notice() for encoder in self.preprocessor.encoders()}))

    def predict_proba(self, X: object, edges: object = None) -> np.ndarray:
        """Score raw rows.

        Parameters
        ----------
        X : DataFrame, array or sparse matrix of shape (rows, columns), or images
            A DataFrame's columns are matched by name, in any order or letter case; others are ignored. An
            image model takes what `read_images` does or returns, an array, or a list of paths or PIL images.
        edges : pairs or adjacency matrix, optional
            For a model that was trained on a graph, the edges among the rows: pairs of their IDs, or of row
            numbers if there is no ID column.

        Returns
        -------
        array of shape (rows, 2)
            The positive class is second.
        """
        cells = self.preprocessor.select(X)
        if not self.preprocessor.picture_columns:
            cells = read_frame(cells, self.reading)[0]
        frame = self.preprocessor.typed(cells)
        graph, report = self.graph(X, edges) if self.needs_edges else (None, [])
        for message in [*self.preprocessor.unreadable(cells, frame), *report[1:]]:
            warnings.warn(message, stacklevel=2)
        scores = self.score_typed(frame, graph)
        return np.column_stack([1 - scores, scores])

    def graph(self, X: object, edges: object) -> tuple[sparse.csr_array, list[str]]:
        """The graph among the rows of `X`, and a report on it."""
        if edges is None:
            raise InputError(
                "This model was trained on a graph, and needs the edges among the new rows as well. Give "
                "their edge list too (--edges, or edges= in Python)."
            )
        id_column = None
        if isinstance(X, pd.DataFrame) and self.id_column:
            id_column = match_columns([self.id_column], map(str, X.columns)).get(self.id_column)
        return as_graph(edges, X, id_column)

    def score_typed(self, frame: pd.DataFrame, graph: sparse.csr_array | None = None) -> np.ndarray:
        """The score of each row that the preprocessor has typed."""
        return self.score_inputs(self.preprocessor.row_inputs(frame, graph))

    def score_inputs(self, inputs: pd.DataFrame) -> np.ndarray:
        """The score of each of the preprocessor's `row_inputs`, a batch at a time."""
        share = max(_LEAST_BATCH_ROWS, math.ceil(len(inputs) / _LEAST_BATCHES))
        size = max(1, min(share, _BATCH_ROWS, _BATCH_VALUES // self.preprocessor.width))

        def score(start: int) -> np.ndarray:
            return self.scorer.score(self.preprocessor.transform(inputs.iloc[start : start + size]))

        starts = range(0, len(inputs), size)
        # An encoder uses every core by itself.
        if len(starts) < 2 or not self.preprocessor.has_columns or self.preprocessor.encoders():
            return np.concatenate([np.empty(0), *map(score, starts)])
        with one_thread(), ThreadPoolExecutor(min(threads(), _MOST_THREADS)) as pool:
            return np.concatenate(list(pool.map(score, starts)))

    def predict(self, X: object, edges: object = None) -> np.ndarray:
        """Decide on raw rows.

        Parameters
        ----------
        X, edges
            As for `predict_proba`.

        Returns
        -------
        array of shape (rows,)
            1 for each row whose score reaches `threshold`, else 0.
        """
        return (self.predict_proba(X, edges)[:, 1] >= self.threshold).astype(int)

    def calibration_in_words(self) -> str:
        if self.calibrated:
            return "Scores are estimated probabilities, and only as right as the prior behind them."
        return "Scores order the rows, but are not calibrated probabilities."
