"""Linear models and multilayer perceptrons. They score in NumPy, wherever they were trained."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from pu_core.files import Json
from pu_core.scorers.base import Scorer, Weights

DenseLayer = tuple[np.ndarray, np.ndarray]  # weights of shape (inputs, outputs), and biases


@dataclass(frozen=True, eq=False)
class Linear(Scorer):
    kind = "linear"
    coefficients: np.ndarray
    intercept: float

    def score(self, prepared: np.ndarray) -> np.ndarray:
        return expit(prepared.astype(float) @ self.coefficients + self.intercept)

    def fields(self, weights: Weights) -> Json:
        return {"coefficients": weights.add(self.coefficients), "intercept": self.intercept}

    @classmethod
    def from_fields(cls, stored: Json, weights: Weights) -> Self:
        return cls(weights.arrays[stored["coefficients"]], float(stored["intercept"]))


@dataclass(frozen=True, eq=False)
class Network(Scorer):
    """Dense layers with ReLU between them. Double precision keeps a row's score free of its batch."""

    kind = "mlp"
    layers: list[DenseLayer]

    def hidden(self, prepared: np.ndarray) -> np.ndarray:
        values = prepared.astype(float)
        for weight, bias in self.layers[:-1]:
            values = np.maximum(values @ weight + bias, 0)
        return values

    def score(self, prepared: np.ndarray) -> np.ndarray:
        weight, bias = self.layers[-1]
        return expit(self.hidden(prepared) @ weight + bias)[:, 0]

    def fields(self, weights: Weights) -> Json:
        return {"layers": [[weights.add(weight), weights.add(bias)] for weight, bias in self.layers]}

    @classmethod
    def from_fields(cls, stored: Json, weights: Weights) -> Self:
        return cls([(weights.arrays[weight], weights.arrays[bias]) for weight, bias in stored["layers"]])
