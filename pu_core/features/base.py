"""What every preprocessor can do. The rest of the package asks it, and never tests for the kind of data."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy import sparse

from pu_core.data.splitter import Splitter
from pu_core.features.encoder import Encoder
from pu_core.files import Json

_KINDS: dict[str, type["Preprocessor"]] = {}

Shape = tuple[int, int, int]  # height, width, channels


class Preprocessor(ABC):
    """The input schema and the preprocessing, fixed at training.

        raw rows -> typed -> row_inputs -> transform -> prepared rows, which a scorer takes

    `row_inputs` is the one stage in which rows affect each other, as a graph's do. `transform` can then
    take any part of them.
    """

    kind: ClassVar[str]  # its name in a model file
    space_name: ClassVar[str]  # what a map of the prepared rows shows
    needs_edges: ClassVar[bool] = False
    # Whether each prepared number comes from one of the user's columns. If not, they are a dense vector,
    # in which no single number means much.
    has_columns: ClassVar[bool] = False
    max_points: ClassVar[int] = 3000  # on a chart

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            _KINDS[cls.kind] = cls

    @property
    @abstractmethod
    def names(self) -> list[str]:
        """The input columns."""

    @property
    @abstractmethod
    def width(self) -> int:
        """The length of a prepared row."""

    @property
    def picture_columns(self) -> list[str]:
        """The input columns that hold pictures. They are shown as such, and go into no table's file."""
        return []

    @property
    def input_noun(self) -> str:
        """What one input is called."""
        return "image" if self.picture_columns else "row"

    @property
    def suits_trees(self) -> bool:
        """Whether single prepared numbers mean enough to split on. In a vector, none does."""
        return self.has_columns

    @property
    def sources(self) -> np.ndarray:
        """For each prepared column, the number of the cell that it came from."""
        return np.arange(self.width)

    @property
    def swappable_cells(self) -> np.ndarray:
        """Like `sources`, but each number of a vector is a cell of its own."""
        return self.sources

    @property
    def image_shape(self) -> Shape | None:
        """If a prepared row is an image's pixels, their shape."""
        return None

    @property
    def input_columns(self) -> tuple[Any, ...]:
        """The fitted columns of a table among the inputs, against which new rows can drift."""
        return ()

    @property
    def row_wise(self) -> "Preprocessor":
        """The part of this preprocessor that comes after `row_inputs`."""
        return self

    def encoders(self) -> list[Encoder]:
        """The pretrained encoders that it needs."""
        return []

    # Preparing rows

    @abstractmethod
    def select(self, rows: object) -> pd.DataFrame:
        """The input columns of whatever a caller gives as X."""

    def typed(self, rows: object) -> pd.DataFrame:
        """The input columns, read once so that every batch of them is read alike."""
        return self.select(rows)

    def unreadable(self, rows: object, typed: pd.DataFrame) -> list[str]:
        """A warning for each column with cells that `typed` could make nothing of."""
        return []

    def row_inputs(self, typed: pd.DataFrame, graph: sparse.csr_array | None) -> pd.DataFrame:
        return typed

    @abstractmethod
    def transform(self, rows: object) -> np.ndarray:
        """float32 of shape (rows, width)."""

    def for_training(
        self, inputs: pd.DataFrame, labeled: np.ndarray, splitter: Splitter, seed: int
    ) -> "tuple[Preprocessor, np.ndarray]":
        """This preprocessor with whatever it learns from labels, and the training rows prepared by it."""
        return self, self.transform(inputs)

    def among(self, columns: Sequence[str]) -> "Preprocessor":
        """This preprocessor for arrays that have these columns, of which it may use only some."""
        return self

    def without_labels(self) -> "Preprocessor":
        """This preprocessor less whatever `for_training` taught it."""
        return self

    def trial_row(self) -> np.ndarray:
        """One prepared row that costs no download, to try a scorer on."""
        return np.zeros((1, self.width), dtype=np.float32)

    # ONNX

    def save_onnx_trial(
        self, rows: pd.DataFrame | None, path: Path, id_column: str | None
    ) -> tuple[object, list[str]]:
        """Save some of `rows`, or made-up ones, as the ONNX script reads them.

        Returns them as X, and the name by which an edge would know each.
        """
        raise NotImplementedError

    # Storage

    @abstractmethod
    def to_json(self) -> Json: ...

    @classmethod
    @abstractmethod
    def from_json(cls, stored: Json) -> Self: ...

    def store(self, add_array: Callable[[np.ndarray], object]) -> Json:
        """Its entries in a model's manifest. `add_array` stores an array, and returns what stands for it."""
        return {"features": self.to_json()}

    @staticmethod
    def of_kind(stored: Json) -> "Preprocessor":
        return _KINDS[stored["kind"]].from_json(stored)
