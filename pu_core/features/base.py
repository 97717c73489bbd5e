"""What every kind of preprocessing can do."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

_KINDS: dict[str, type["Features"]] = {}


class Features(ABC):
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

    def surprises(self, rows: object) -> list[str]:
        """Warnings about what `transform` cannot make use of."""
        return []

    @abstractmethod
    def to_json(self) -> dict[str, Any]: ...

    @classmethod
    @abstractmethod
    def from_json(cls, stored: dict[str, Any]) -> Self: ...

    @staticmethod
    def restore(stored: dict[str, Any]) -> "Features":
        return _KINDS[stored["kind"]].from_json(stored)
