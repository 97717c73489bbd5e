"""A logistic model on RBF features."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from pu_core.data.subsample import at_most
from pu_core.files import Json
from pu_core.scorers.base import Scorer, Weights

_CENTRES = 200
ROWS_IN_A_CENTRE = 10
_SAMPLE_ROWS = 10_000


def default_gamma(rows: np.ndarray) -> float:
    """The inverse of the rows' total variance, so that the kernel's width follows their spread."""
    return 1 / (float(rows.var(axis=0).sum()) or 1.0)


def _squared_distances(rows: np.ndarray, centres: np.ndarray) -> np.ndarray:
    distances = rows @ (-2 * centres.T)
    distances += (rows**2).sum(axis=1)[:, None]
    distances += (centres**2).sum(axis=1)
    return distances


def rbf_features(rows: np.ndarray, centres: np.ndarray, gamma: float) -> np.ndarray:
    """exp(-gamma * squared distance) of each row from each centre, in the rows' precision."""
    exponents = _squared_distances(rows, centres.astype(rows.dtype))
    exponents *= -gamma  # in place, since fresh memory for each step would cost more than the step
    return np.exp(np.minimum(exponents, 0, out=exponents), out=exponents)


def neighbourhoods(rows: np.ndarray, seed: int) -> list[np.ndarray]:
    """Groups of ten different rows that lie near each other, by their numbers.

    No row is in two groups, since the difference of two overlapping means would show it.
    """
    sample = at_most(_SAMPLE_ROWS, len(rows), seed)
    # Rounded, so that copies which differ only by arithmetic count as one.
    distinct = np.array(list({(rows[row].round(4) + 0).tobytes(): row for row in sample}.values()))
    starts = distinct[at_most(min(_CENTRES, len(distinct) // ROWS_IN_A_CENTRE), len(distinct), seed)]
    taken = np.zeros(len(distinct), dtype=bool)
    groups = []
    for distances in _squared_distances(rows[starts], rows[distinct]):
        nearest = np.argpartition(np.where(taken, np.inf, distances), ROWS_IN_A_CENTRE - 1)[:ROWS_IN_A_CENTRE]
        taken[nearest] = True
        groups.append(distinct[nearest])
    return groups


def centres_among(rows: np.ndarray, seed: int) -> np.ndarray:
    """Points that follow the rows but are none of them, since a model file keeps them.

    They are the means of neighbourhoods. A small table has too few, and gets random points around those too.
    """
    groups = [rows[group] for group in neighbourhoods(rows, seed)]
    if not groups:  # prepared rows lie around 0, with a spread near 1
        return np.random.default_rng(seed).normal(size=(_CENTRES, rows.shape[1])).astype(np.float32)
    means = np.array([group.mean(axis=0) for group in groups])
    spread = np.sqrt(np.mean([group.var(axis=0) for group in groups], axis=0))
    around = np.resize(means, (_CENTRES - len(means), rows.shape[1]))
    scattered = around + spread * np.random.default_rng(seed).normal(size=around.shape)
    return np.concatenate([means, scattered]).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Nystroem:
    """Features on which a linear model approximates one with a Gaussian kernel. They follow no label."""

    centres: np.ndarray
    gamma: float
    whitening: np.ndarray

    @classmethod
    def fit(cls, rows: np.ndarray, seed: int) -> Self:
        centres, gamma = centres_among(rows, seed), default_gamma(rows)
        values, vectors = np.linalg.eigh(rbf_features(centres.astype(float), centres, gamma))
        return cls(centres, gamma, vectors / np.sqrt(np.maximum(values, 1e-4)))

    def transform(self, rows: np.ndarray) -> np.ndarray:
        return rbf_features(rows, self.centres, self.gamma) @ self.whitening.astype(np.float32)

    def scorer(self, coefficients: np.ndarray, intercept: float) -> "Kernel":
        """From a linear model of these features."""
        return Kernel(self.centres, self.gamma, self.whitening @ coefficients, intercept)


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
