"""What every kind of fitted model can do."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np

from pu_core.files import Json

_KINDS: dict[str, type["Scorer"]] = {}


@dataclass
class Weights:
    """The arrays of a scorer and of the scorers inside it, under the names that their JSON refers to."""

    arrays: dict[str, np.ndarray] = field(default_factory=dict)

    def add(self, array: np.ndarray) -> str:
        name = str(len(self.arrays))
        self.arrays[name] = np.ascontiguousarray(array)
        return name


class Scorer(ABC):
    """Maps prepared rows, float32 of shape (rows, width), to scores in [0, 1]. It never changes."""

    kind: ClassVar[str]

    def __init_subclass__(cls) -> None:
        _KINDS[cls.kind] = cls

    @abstractmethod
    def score(self, prepared: np.ndarray) -> np.ndarray: ...

    def hidden(self, prepared: np.ndarray) -> np.ndarray | None:
        """The last hidden layer, if there is a network inside."""
        return None

    def portable(self) -> "Scorer":
        """The same scorer with nothing left on a training device."""
        return self

    @abstractmethod
    def fields(self, weights: Weights) -> Json: ...

    @classmethod
    @abstractmethod
    def from_fields(cls, stored: Json, weights: Weights) -> Self: ...

    def store(self, weights: Weights) -> Json:
        return {"kind": self.kind, **self.fields(weights)}

    @staticmethod
    def restore(stored: Json, weights: Weights) -> "Scorer":
        return _KINDS[stored["kind"]].from_fields(stored, weights)
