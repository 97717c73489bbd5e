"""Starting from nothing: searching a data set's rows, and ticking the first few positives."""

import io
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from pu_core.data.columns import TEXT
from pu_core.data.label_columns import MIN_ROWS_OF_EACH
from pu_core.data.subsample import at_most
from pu_core.datasets import search
from pu_core.datasets.building import Build
from pu_core.errors import InputError
from pu_core.features.encoder import (
    DEFAULT_ENCODER,
    ENGLISH_ENCODER,
    MULTILINGUAL_ENCODER,
    Encoder,
    ImageEncoder,
    TextEncoder,
)
from pu_core.io.file_sets import FILE
from pu_core.preparing.cells import tidy
from pu_core.preparing.pictures import PICTURE, as_trained, read_picture, scale_of
from pu_core.studio.dataset import Dataset

WORDS, TEXT_EXAMPLE, ANY_LANGUAGE, PICTURE_EXAMPLE = (
    "Words",
    "An example text",
    "An example, in any language",
    "An example picture",
)
FEWEST_TICKED = MIN_ROWS_OF_EACH
_TEXT_ENCODERS = {TEXT_EXAMPLE: ENGLISH_ENCODER, ANY_LANGUAGE: MULTILINGUAL_ENCODER}


@dataclass(frozen=True)
class Search:
    """Rows are named by their positions in the table as it was read."""

    dataset: Dataset

    @cached_property
    def build(self) -> Build:
        return search.without_ticks(self.dataset.build)

    @cached_property
    def ticked(self) -> np.ndarray:
        return search.ticked(self.build, self.dataset.definition)

    @property
    def cells(self) -> pd.DataFrame:
        return self.build.source_table.cells

    @property
    def _text_columns(self) -> list[str]:
        return [
            name for name, each in self.build.profiles.items() if each.kind == TEXT and name in self.cells
        ]

    @property
    def ways(self) -> list[str]:
        if self.build.is_images:
            return [PICTURE_EXAMPLE, WORDS]
        return [WORDS, *_TEXT_ENCODERS] if self._text_columns else [WORDS]

    def encoder(self, way: str) -> Encoder:
        return ImageEncoder(DEFAULT_ENCODER) if way == PICTURE_EXAMPLE else TextEncoder(_TEXT_ENCODERS[way])

    def at_random(self) -> np.ndarray:
        return at_most(search.MOST_FOUND, len(self.cells), 0)

    def find(self, way: str, query: str | bytes, report: search.Report | None = None) -> np.ndarray:
        """The best matches first. For `PICTURE_EXAMPLE`, the query is a picture's file."""
        request = (self.build.definition.source.table, way, query)
        return self.build.memo("found", request, partial(self._find, way, query, report))

    def _find(self, way: str, query: str | bytes, report: search.Report | None) -> np.ndarray:
        if isinstance(query, bytes):
            try:
                picture = read_picture(io.BytesIO(query))
            except InputError as error:
                raise InputError(f"The example is {error}. Give another picture.") from error
            (example,) = as_trained([picture], scale_of(self.cells[PICTURE]) or ())
            return search.by_example(self.encoder(way), self.cells[PICTURE].tolist(), example, report)
        if way == WORDS:
            return search.by_words(search.searchable(self.cells), query)
        texts = [tidy(text).encode() for text in search.searchable(self.cells, self._text_columns)]
        return search.by_example(self.encoder(way), texts, tidy(query).encode(), report)

    def tick(self, position: int, is_positive: bool) -> None:
        search.tick(self.dataset.folder, self.build, position, is_positive)

    def picture(self, position: int) -> tuple[bytes, str]:
        return self.cells[PICTURE].iloc[position], self.cells[FILE].iloc[position]

    def row_html(self, position: int, query: str) -> str:
        return search.found_row_html(self.cells.iloc[position], search.words_in(query))
