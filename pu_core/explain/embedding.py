"""Two-dimensional maps of rows."""

from dataclasses import dataclass

import numpy as np
from sklearn.decomposition import PCA

from pu_core.errors import InputError
from pu_core.scorers.model import Model

INPUTS = "inputs"
HIDDEN = "hidden"


def spaces_of(model: Model) -> list[str]:
    """The spaces in which this model's rows can be mapped."""
    has_network = model.scorer.hidden(np.zeros((1, model.preprocessor.width), dtype=np.float32)) is not None
    return [INPUTS, HIDDEN] if has_network else [INPUTS]


def vectors(model: Model, rows: object, space: str) -> np.ndarray:
    prepared = model.preprocessor.transform(rows)
    chosen = prepared if space == INPUTS else model.scorer.hidden(prepared)
    if chosen is None:
        raise InputError("This model has no hidden layer. Map its inputs, or train a network.")
    return chosen.astype(float)


@dataclass(frozen=True)
class Plane:
    """The two directions along which some vectors vary most."""

    centre: np.ndarray
    axes: np.ndarray  # shape (2, width)
    explained: float  # the share of the variance that lies in the plane

    @classmethod
    def fit(cls, points: np.ndarray) -> "Plane":
        axes = np.zeros((2, points.shape[1]))
        if not points.var(axis=0).any():
            return cls(points[0], axes, 1.0)
        pca = PCA(min(2, *points.shape), random_state=0).fit(points)
        axes[: pca.n_components_] = pca.components_
        return cls(pca.mean_, axes, float(pca.explained_variance_ratio_.sum()))

    def project(self, points: np.ndarray) -> np.ndarray:
        return (points - self.centre) @ self.axes.T
