"""A whole classifier: preprocessing, scorer and decision rule."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pu_core.features import EncodedFeatures, Features, ImageFeatures
from pu_core.features.encoder import Encoder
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

    features: Features = field(repr=False)
    scorer: Scorer = field(repr=False)
    threshold: float = 0.5
    calibrated: bool = False
    id_column: str | None = None
    origin: dict[str, Any] = field(default_factory=dict)

    @property
    def columns(self) -> list[str]:
        """The columns that the model needs."""
        return self.features.names

    @property
    def takes_images(self) -> bool:
        return isinstance(self.features, ImageFeatures)

    def download_notices(self) -> list[str]:
        """What scoring will fetch from the internet, if anything."""
        notice = (
            isinstance(self.features, EncodedFeatures) and Encoder(self.features.encoder).download_notice()
        )
        return [notice] if notice else []

    def predict_proba(self, X: object) -> np.ndarray:
        """Scores of shape (rows, 2), the positive class second.

        A DataFrame's columns are matched by name, in any order or letter case; others are ignored. An
        image model takes what `read_images` does or returns, an array, or a list of paths or PIL images.
        """
        frame = self.features.select(X)
        scores = np.empty(len(frame))
        size = max(1, min(_BATCH_ROWS, _BATCH_VALUES // self.features.width))
        for start in range(0, len(frame), size):
            batch = slice(start, start + size)
            scores[batch] = self.scorer.score(self.features.transform(frame.iloc[batch]))
        return np.column_stack([1 - scores, scores])

    def predict(self, X: object) -> np.ndarray:
        """1 for each row that the model calls positive, else 0."""
        return (self.predict_proba(X)[:, 1] >= self.threshold).astype(int)
