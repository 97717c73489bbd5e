"""Which preprocessor some data gets, and which one a model file holds."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from pu_core.data.columns import IMAGE, TEXT, kind_by_type
from pu_core.data.spec import EDGES
from pu_core.errors import InputError
from pu_core.features.base import Preprocessor
from pu_core.features.encoder import DEFAULT_ENCODER, Encoder, ImageEncoder, TextEncoder
from pu_core.features.fitting import MeaningColumn, fit_column
from pu_core.features.graph import GraphPreprocessor
from pu_core.features.images import EncodedImagePreprocessor, PixelPreprocessor
from pu_core.features.table import TablePreprocessor
from pu_core.files import Json
from pu_core.preparing.pictures import holds_pictures, with_one_scale


@dataclass(frozen=True)
class RowInputs:
    """Training rows in the form in which any part of them can be prepared without the rest."""

    frame: pd.DataFrame
    fit_preprocessor: Callable[[pd.DataFrame], Preprocessor]  # on a part of `frame`

    def take(self, rows: np.ndarray) -> pd.DataFrame:
        """Some rows, by their rising numbers."""
        return self.frame if len(rows) == len(self.frame) else self.frame.iloc[rows]

    def part(self, rows: np.ndarray) -> Self:
        return replace(self, frame=self.take(rows))


@dataclass(frozen=True)
class PreprocessingOptions:
    """The settings that decide how rows are prepared."""

    image_encoder: ImageEncoder | None = field(default_factory=lambda: ImageEncoder(DEFAULT_ENCODER))
    pixel_side: int = 0  # without an encoder; 0 follows the images
    text_encoder: TextEncoder | None = None  # without one, text is read by its words
    words_too: bool = False  # beside the text encoder's vectors

    def encoder_for(self, kinds: Collection[str]) -> Encoder | None:
        """The pretrained encoder that columns of these kinds need, if any."""
        if IMAGE in kinds:
            return self.image_encoder
        return self.text_encoder if TEXT in kinds else None

    def gives_vectors(self, traits: Collection[str]) -> bool:
        """Whether data of these traits becomes long vectors, in which no single number means much."""
        return EDGES in traits or self.encoder_for(traits) is not None

    def row_inputs(self, inputs: pd.DataFrame, graph: sparse.csr_array | None = None) -> RowInputs:
        """From typed columns or pictures."""
        if holds_pictures(inputs):
            inputs = with_one_scale(inputs)
        if graph is None:
            of_all = cache(lambda: self._fit(inputs))  # the prior and the final fit both ask for it
            return RowInputs(inputs, lambda part: of_all() if part is inputs else self._fit(part))
        if holds_pictures(inputs) and self.image_encoder is None:
            raise InputError(
                "Edges cannot be used with a network that trains on pixels. Use the pretrained one."
            )
        if graph.nnz == 0:
            raise InputError("No edge joins two different rows. Check the edges, or train without them.")
        preprocessor, vectors = GraphPreprocessor.fit(self._fit(inputs), inputs, graph)
        return RowInputs(vectors, lambda _: preprocessor)

    def _fit(self, inputs: pd.DataFrame) -> Preprocessor:
        if not holds_pictures(inputs):
            return TablePreprocessor.fit(inputs, self._fit_column)
        if self.image_encoder:
            return EncodedImagePreprocessor.fit(inputs, self.image_encoder)
        return PixelPreprocessor.fit(inputs, self.pixel_side)

    def _fit_column(self, column: pd.Series, among: int) -> Any:
        if self.text_encoder is None or kind_by_type(column) != TEXT:
            return fit_column(column, among)
        return MeaningColumn.fit(column, self.text_encoder, fit_column(column) if self.words_too else None)


def restore_preprocessor(manifest: Json, arrays: Mapping[str, np.ndarray]) -> Preprocessor:
    """The reverse of `Preprocessor.store`."""
    preprocessor = Preprocessor.of_kind(manifest["features"])
    if smoothing := manifest.get("smoothing"):
        nodes = restore_preprocessor(smoothing, arrays)
        directions, centre = arrays[smoothing["directions"]], arrays[smoothing["centre"]]
        return GraphPreprocessor(preprocessor.width, nodes, directions, centre)
    return preprocessor
