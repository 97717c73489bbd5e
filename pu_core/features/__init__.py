"""Fitted preprocessing, stored as JSON."""

import pandas as pd

from pu_core.features.base import Preprocessor
from pu_core.features.encoder import DEFAULT_ENCODER, Encoder
from pu_core.features.images import EncodedImagePreprocessor, ImagePreprocessor, PixelPreprocessor
from pu_core.features.smoothing import VectorPreprocessor, holds_vectors
from pu_core.features.table import TablePreprocessor
from pu_core.io.images.pictures import holds_pictures

__all__ = [
    "EncodedImagePreprocessor",
    "ImagePreprocessor",
    "PixelPreprocessor",
    "Preprocessor",
    "TablePreprocessor",
    "VectorPreprocessor",
    "fit_features",
]


def fit_features(
    inputs: pd.DataFrame, encoder: Encoder | None = None, text_encoder: Encoder | None = None
) -> Preprocessor:
    """Preprocessing that makes a table of numbers from typed columns or from pictures."""
    if holds_pictures(inputs):
        return EncodedImagePreprocessor.fit(inputs, encoder or Encoder(DEFAULT_ENCODER))
    return (
        VectorPreprocessor(inputs.shape[1])
        if holds_vectors(inputs)
        else TablePreprocessor.fit(inputs, text_encoder)
    )
