"""Fitted preprocessing, stored as JSON."""

import pandas as pd

from pu_core.data.pictures import holds_pictures
from pu_core.features.base import Features
from pu_core.features.encoder import DEFAULT_ENCODER, Encoder
from pu_core.features.images import EncodedFeatures, ImageFeatures, PixelFeatures
from pu_core.features.smoothing import VectorFeatures, holds_vectors
from pu_core.features.table import TableFeatures

__all__ = [
    "EncodedFeatures",
    "Features",
    "ImageFeatures",
    "PixelFeatures",
    "TableFeatures",
    "VectorFeatures",
    "fit_features",
]


def fit_features(
    inputs: pd.DataFrame, encoder: Encoder | None = None, text_encoder: Encoder | None = None
) -> Features:
    """Preprocessing that makes a table of numbers from typed columns or from pictures."""
    if holds_pictures(inputs):
        return EncodedFeatures.fit(inputs, encoder or Encoder(DEFAULT_ENCODER))
    return (
        VectorFeatures(inputs.shape[1]) if holds_vectors(inputs) else TableFeatures.fit(inputs, text_encoder)
    )
