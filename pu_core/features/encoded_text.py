"""Free text as a pretrained encoder's vectors."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from pu_core.data.splitter import at_most
from pu_core.features.columns import COLUMN_TYPES, distinct_texts
from pu_core.features.encoder import Encoder

TEXT_SIDE = 0  # an encoder without an image size takes text
_COMPONENTS = 64


@dataclass(frozen=True)
class EncodedTextColumn:
    """The main directions of the vectors, so that one column of text does not drown the others."""

    kind: ClassVar[str] = "encoded text"
    name: str
    encoder: str
    centre: list[float]
    directions: list[list[float]]
    typical: ClassVar[str] = ""
    shares: ClassVar[list[float]] = []

    @classmethod
    def fit(cls, column: pd.Series, encoder: Encoder) -> Self:
        vectors = _vectors(encoder, column)[at_most(5000, len(column), 0)]
        centre = vectors.mean(axis=0)
        directions = np.linalg.svd(vectors - centre, full_matrices=False)[2][:_COMPONENTS].T
        directions /= ((vectors - centre) @ directions).std() or 1.0
        return cls(
            str(column.name), encoder.name, centre.tolist(), directions.astype(float).round(5).tolist()
        )

    @property
    def width(self) -> int:
        return len(self.directions[0])

    def fill(self, column: pd.Series, block: np.ndarray) -> None:
        block[:] = (_vectors(Encoder(self.encoder, TEXT_SIDE), column) - self.centre) @ np.array(
            self.directions
        )


def _vectors(encoder: Encoder, column: pd.Series) -> np.ndarray:
    places, texts = distinct_texts(column)
    return encoder.vectors([text.encode() for text in texts])[places]


COLUMN_TYPES[EncodedTextColumn.kind] = EncodedTextColumn
