"""Free text as a pretrained encoder's vectors."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from pu_core.data.subsample import at_most
from pu_core.features.encoder import TextEncoder
from pu_core.preparing.columns import EncodedTextColumn, TextColumn, distinct_texts

_COMPONENTS = 64


@dataclass(frozen=True)
class MeaningColumn(EncodedTextColumn):
    """Its vectors come through the cache."""

    @classmethod
    def fit(cls, column: pd.Series, encoder: TextEncoder, words: TextColumn | None) -> Self:
        places, texts = distinct_texts(column.iloc[at_most(5000, len(column), 0)])
        vectors = encoder.vectors([text.encode() for text in texts])[places]
        centre = vectors.mean(axis=0)
        directions = np.linalg.svd(vectors - centre, full_matrices=False)[2][:_COMPONENTS].T
        directions /= ((vectors - centre) @ directions).std() or 1.0
        return cls(
            name=str(column.name),
            encoder=encoder.name,
            centre=centre.tolist(),
            directions=directions.astype(float).round(5).tolist(),
            fingerprint=encoder.fingerprint(),
            words=words,
            commit=encoder.commit_in_use(),
        )

    @property
    def text_encoder(self) -> TextEncoder:
        return TextEncoder(self.encoder, commit=self.commit)

    def vectors(self, texts: list[str]) -> np.ndarray:
        items = [text.encode() for text in texts]
        return self.text_encoder.unchanged_vectors(items, self.fingerprint, len(self.centre))
