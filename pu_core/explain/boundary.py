"""The real model's scores over a plane: two of its columns, or the PCA plane of its inputs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors

from pu_core.data.columns import CATEGORY, NUMBER
from pu_core.explain.embedding import INPUTS, Plane, vectors
from pu_core.explain.importance import importance, table_preprocessor
from pu_core.features.table import TablePreprocessor
from pu_core.scorers.model import Model

_RESOLUTION = 70
_NEIGHBOURS = 15


@dataclass(frozen=True)
class Boundary:
    x: np.ndarray
    y: np.ndarray
    surfaces: dict[str, np.ndarray]  # for each model, scores of shape (len(y), len(x))
    points: np.ndarray  # where the given rows lie
    axis_names: tuple[str, str]
    exact: bool  # whether the plane is all that the model sees
    threshold: float
    agreement: float  # the share of rows that the last model decides alike in full and on the plane
    categories: tuple[list[str], list[str]] = ([], [])  # names of the positions 0, 1, ... on an axis


@dataclass(frozen=True)
class _Axis:
    name: str
    positions: np.ndarray  # of the rows
    grid: np.ndarray
    categories: list[str]

    @classmethod
    def numeric(cls, name: str, positions: np.ndarray) -> "_Axis":
        return cls(name, positions, _span(positions), [])

    @classmethod
    def of(cls, column: pd.Series) -> "_Axis":
        name = str(column.name)
        if column.dtype == float:
            return cls.numeric(name, column.to_numpy())
        categories = column.astype("str").value_counts().index[:20]
        places = categories.get_indexer(column.astype("str")).astype(float)
        # Spread over their category's band, or the points would hide each other.
        jitter = np.random.default_rng(list(name.encode())).uniform(-0.35, 0.35, len(places))
        grid = np.linspace(-0.49, len(categories) - 0.51, _RESOLUTION)
        return cls(name, np.where(places < 0, np.nan, places + jitter), grid, categories.tolist())

    def values(self, positions: np.ndarray) -> np.ndarray:
        if not self.categories:
            return positions
        places = np.nan_to_num(positions, nan=len(self.categories)).round().astype(int)
        return np.array([*self.categories, "(another value)"], dtype=object)[places]


def strongest_columns(model: Model, rows: pd.DataFrame) -> list[str]:
    """The columns that can be axes, numbers first, each kind in the order of its importance."""
    kinds = table_preprocessor(model).kinds
    usable = [name for name in importance(model, rows).index if kinds[name] in (NUMBER, CATEGORY)]
    return sorted(usable, key=lambda name: kinds[name] != NUMBER)


def on_columns(models: dict[str, Model], rows: pd.DataFrame, columns: tuple[str, str]) -> Boundary:
    """Vary two columns, holding each other one at its median or its commonest value."""
    typical = table_preprocessor(list(models.values())[-1]).typical_row()
    across = _Axis.of(rows[columns[0]])
    up = _Axis.of(rows[columns[1]])

    def score(model: Model, coordinates: np.ndarray) -> np.ndarray:
        # Only the two columns are prepared for every point; the rest is one row, repeated.
        preprocessor = table_preprocessor(model)
        prepared = np.repeat(preprocessor.transform(typical), len(coordinates), axis=0)
        for axis, positions in zip((across, up), coordinates.T, strict=True):
            place = preprocessor.names.index(axis.name)
            alone = TablePreprocessor((preprocessor.columns[place],))
            prepared[:, preprocessor.sources == place] = alone.transform(axis.values(positions)[:, None])
        return model.scorer.score(prepared)

    return _evaluate(models, rows, score, across, up, exact=rows.shape[1] == 2)


def on_pca_plane(models: dict[str, Model], rows: pd.DataFrame) -> Boundary:
    """Vary the two main directions of the prepared inputs, holding the others at their means."""
    final = list(models.values())[-1]
    prepared = vectors(final, rows, INPUTS)
    plane = Plane.fit(prepared)

    def score(model: Model, coordinates: np.ndarray) -> np.ndarray:
        lifted = plane.lift(coordinates).astype(np.float32)
        return model.scorer.score(table_preprocessor(model).adopt(lifted, table_preprocessor(final)))

    points = plane.project(prepared)
    across = _Axis.numeric("Main direction", points[:, 0])
    up = _Axis.numeric("Second direction", points[:, 1])
    return _evaluate(models, rows, score, across, up, exact=False)


def over_map(scores: dict[str, np.ndarray], points: np.ndarray, threshold: float) -> Boundary:
    """Each spot gets the mean score of the nearest points, for each model's `scores`.

    The agreement leaves each point out of its own neighbourhood, or it would be flattered.
    """
    x, y = _span(points[:, 0]), _span(points[:, 1])
    finder = NearestNeighbors(n_neighbors=min(_NEIGHBOURS, len(points) - 1)).fit(points)
    around_spots = finder.kneighbors(_mesh(x, y))[1]
    around_points = finder.kneighbors()[1]
    surfaces = {
        name: each[around_spots].mean(axis=1).reshape(len(y), len(x)) for name, each in scores.items()
    }
    final = list(scores.values())[-1]
    agreement = float(((final[around_points].mean(axis=1) >= threshold) == (final >= threshold)).mean())
    return Boundary(x, y, surfaces, points, ("", ""), exact=False, threshold=threshold, agreement=agreement)


def _evaluate(
    models: dict[str, Model],
    rows: pd.DataFrame,
    score: Callable[[Model, np.ndarray], np.ndarray],
    across: _Axis,
    up: _Axis,
    *,
    exact: bool,
) -> Boundary:
    x, y = across.grid, up.grid
    spots = _mesh(x, y)
    points = np.column_stack([across.positions, up.positions])
    final = list(models.values())[-1]
    return Boundary(
        x=x,
        y=y,
        surfaces={name: score(model, spots).reshape(len(y), len(x)) for name, model in models.items()},
        points=points,
        axis_names=(across.name, up.name),
        exact=exact,
        threshold=final.threshold,
        agreement=float(((score(final, points) >= final.threshold) == final.predict(rows)).mean()),
        categories=(across.categories, up.categories),
    )


def _mesh(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Every spot of the grid, of shape (len(y) * len(x), 2)."""
    return np.column_stack([axis.ravel() for axis in np.meshgrid(x, y)])


def _span(positions: np.ndarray) -> np.ndarray:
    """Evenly spaced values over the bulk of the positions, so that one outlier cannot squeeze the rest."""
    known = positions[~np.isnan(positions)]
    low, high = np.quantile(known, [0.005, 0.995]) if len(known) else (0.0, 0.0)
    margin = 0.08 * (high - low) or 1.0
    return np.linspace(low - margin, high + margin, _RESOLUTION)
