"""Free text as a pretrained encoder's vectors."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from pu_core.data.columns import TEXT, kind_by_type
from pu_core.data.subsample import at_most
from pu_core.features.base import Preprocessor
from pu_core.features.columns import COLUMN_TYPES, distinct_texts
from pu_core.features.encoder import Encoder, TextEncoder
from pu_core.features.fitting import fit_column
from pu_core.features.table import TablePreprocessor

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
        block[:] = (_vectors(TextEncoder(self.encoder), column) - self.centre) @ np.array(self.directions)


def _vectors(encoder: Encoder, column: pd.Series) -> np.ndarray:
    places, texts = distinct_texts(column)
    return encoder.vectors([text.encode() for text in texts])[places]


COLUMN_TYPES[EncodedTextColumn.kind] = EncodedTextColumn


@dataclass(frozen=True)
class TextPreprocessor(TablePreprocessor):
    """A table whose free text is read for its meaning, by a pretrained encoder."""

    @classmethod
    def fit_with(cls, inputs: pd.DataFrame, encoder: TextEncoder) -> Self:
        def fit_one(column: pd.Series) -> Any:
            is_text = kind_by_type(column) == TEXT
            return EncodedTextColumn.fit(column, encoder) if is_text else fit_column(column)

        return cls.fit(inputs, fit_one)

    @property
    def kinds(self) -> dict[str, str]:
        return super().kinds | {column.name: TEXT for column in self._encoded_columns}

    def encoders(self) -> list[Encoder]:
        return [TextEncoder(column.encoder) for column in self._encoded_columns]

    def trial_row(self) -> np.ndarray:
        return Preprocessor.trial_row(self)

    @property
    def _encoded_columns(self) -> list[EncodedTextColumn]:
        return [column for column in self.columns if isinstance(column, EncodedTextColumn)]
