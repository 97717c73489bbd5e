"""A logistic model on RBF features."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from pu_core.records import Json
from pu_core.scorers.base import Scorer, Weights


def default_gamma(rows: np.ndarray) -> float:
    """The inverse of the rows' total variance, so that the kernel's width follows their spread."""
    return 1 / (float(rows.var(axis=0).sum()) or 1.0)


def rbf_features(rows: np.ndarray, centres: np.ndarray, gamma: float) -> np.ndarray:
    """exp(-gamma * squared distance) of each row from each centre, in the rows' precision."""
    centres = centres.astype(rows.dtype)
    squared = (rows**2).sum(axis=1)[:, None] - 2 * rows @ centres.T + (centres**2).sum(axis=1)
    return np.exp(-gamma * np.maximum(squared, 0))


@dataclass(frozen=True, eq=False)
class Kernel(Scorer):
    kind = "kernel"
    centres: np.ndarray
    gamma: float
    coefficients: np.ndarray
    intercept: float

    def score(self, prepared: np.ndarray) -> np.ndarray:
        return expit(
            rbf_features(prepared.astype(float), self.centres, self.gamma) @ self.coefficients
            + self.intercept
        )

    def fields(self, weights: Weights) -> Json:
        arrays = {"centres": weights.add(self.centres), "coefficients": weights.add(self.coefficients)}
        return {**arrays, "gamma": self.gamma, "intercept": self.intercept}

    @classmethod
    def from_fields(cls, stored: Json, weights: Weights) -> Self:
        centres, coefficients = (weights.arrays[stored[name]] for name in ("centres", "coefficients"))
        return cls(centres, float(stored["gamma"]), coefficients, float(stored["intercept"]))
