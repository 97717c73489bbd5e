"""What every kind of preprocessing can do."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from pu_core.features.encoder import Encoder

_KINDS: dict[str, type["Preprocessor"]] = {}


class Preprocessor(ABC):
    """The input schema and the preprocessing, fixed at training."""

    kind: ClassVar[str]

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            _KINDS[cls.kind] = cls

    @property
    @abstractmethod
    def names(self) -> list[str]:
        """The input columns."""

    @property
    @abstractmethod
    def width(self) -> int: ...

    @property
    def sources(self) -> np.ndarray:
        """For each prepared column, the number of the cell that it came from."""
        return np.arange(self.width)

    @abstractmethod
    def select(self, rows: object) -> pd.DataFrame:
        """The input columns of whatever a caller gives as X."""

    @abstractmethod
    def transform(self, rows: object) -> np.ndarray:
        """float32 of shape (rows, width)."""

    def typed(self, rows: object) -> pd.DataFrame:
        """The input columns, read once so that every batch of them is read alike."""
        return self.select(rows)

    def unreadable(self, rows: object, typed: pd.DataFrame) -> list[str]:
        """A warning for each column with cells that `typed` could make nothing of."""
        return []

    def for_training(
        self, inputs: pd.DataFrame, labeled: np.ndarray, seed: int
    ) -> "tuple[Preprocessor, np.ndarray]":
        """These features with whatever they learn from labels, and the training rows prepared by them."""
        return self, self.transform(inputs)

    def encoders(self) -> list[Encoder]:
        """The pretrained encoders that it needs."""
        return []

    @abstractmethod
    def to_json(self) -> dict[str, Any]: ...

    @classmethod
    @abstractmethod
    def from_json(cls, stored: dict[str, Any]) -> Self: ...

    @staticmethod
    def restore(stored: dict[str, Any]) -> "Preprocessor":
        return _KINDS[stored["kind"]].from_json(stored)
