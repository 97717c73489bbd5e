"""Planes on which to see where a model draws its line. Their ground shows how it scores the real rows."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.special import expit, logit

from pu_core.data.columns import CATEGORY, NUMBER
from pu_core.explain.embedding import Plane
from pu_core.explain.importance import importance, table_preprocessor
from pu_core.scorers.model import Model

Replay = dict[str, np.ndarray]  # the rows' scores at each step; the last are the final model's

_RESOLUTION = 70
_NEIGHBOURS = 10
_REACH = 0.05  # of the plane's width: ground that is further from every row stays blank
_MARKS = (0.001, 0.01, 0.05, 0.2, 0.5, 0.8, 0.95, 0.99, 0.999)
_SMALLEST = 1e-4


@dataclass(frozen=True)
class Axis:
    name: str
    positions: np.ndarray  # of the rows; NaN where one has none
    grid: np.ndarray
    ticks: dict[float, str] = field(default_factory=dict)

    @classmethod
    def numeric(cls, name: str, positions: np.ndarray) -> Self:
        """Over the bulk of the positions, so that one outlier cannot squeeze the rest."""
        known = positions[~np.isnan(positions)]
        low, high = np.quantile(known, [0.005, 0.995]) if len(known) else (0.0, 0.0)
        margin = 0.08 * (high - low) or 1.0
        return cls(name, positions, np.linspace(low - margin, high + margin, _RESOLUTION))

    @classmethod
    def of(cls, column: pd.Series) -> Self:
        name = str(column.name)
        if column.dtype == float:
            return cls.numeric(name, column.to_numpy())
        categories = column.astype("str").value_counts().index[:20]
        places = categories.get_indexer(column.astype("str")).astype(float)
        # Spread over their category's band, or the points would hide each other.
        jitter = np.random.default_rng(list(name.encode())).uniform(-0.35, 0.35, len(places))
        grid = np.linspace(-0.49, len(categories) - 0.51, _RESOLUTION)
        return cls(name, np.where(places < 0, np.nan, places + jitter), grid, dict(enumerate(categories)))

    def shares(self, positions: np.ndarray) -> np.ndarray:
        return (positions - self.grid[0]) / np.ptp(self.grid)

    def values(self, positions: np.ndarray) -> np.ndarray:
        """The column's, at these positions."""
        return np.array([*self.ticks.values()])[positions.round().astype(int)] if self.ticks else positions


@dataclass(frozen=True)
class Boundary:
    across: Axis
    up: Axis
    surfaces: dict[str, np.ndarray]  # for each step, scores of shape (up, across); NaN on empty ground
    threshold: float
    agreement: float  # the share of the drawn rows that the plane decides as the final model does
    exact: bool = False  # whether the ground has the model's own scores, and not those of the rows nearby

    @property
    def points(self) -> np.ndarray:
        return np.column_stack([self.across.positions, self.up.positions])

    def in_words(self, noun: str) -> str:
        if self.exact:
            return f"The line is exact: every {noun} lies on the side that the model gives it."
        return f"The line agrees with the model on {self.agreement:.0%} of the {noun}s."


def axis_columns(model: Model) -> list[str]:
    return [name for name, kind in table_preprocessor(model).kinds.items() if kind in (NUMBER, CATEGORY)]


def strongest_columns(model: Model, rows: pd.DataFrame) -> list[str]:
    """The columns that can be axes, numbers first, each kind in the order of its importance."""
    kinds = table_preprocessor(model).kinds
    usable = importance(model, rows).index.intersection(axis_columns(model), sort=False)
    return sorted(usable, key=lambda name: kinds[name] != NUMBER)


def of_rows(replay: Replay, across: Axis, up: Axis, threshold: float) -> Boundary:
    """Each spot gets the mean score of the rows nearest to it.

    The agreement leaves each row out of its own neighbourhood, or it would be flattered.
    """
    points = np.column_stack([across.shares(across.positions), up.shares(up.positions)])
    drawn = np.flatnonzero(~np.isnan(points).any(axis=1))
    if len(drawn) < 2:
        blank = np.full((_RESOLUTION, _RESOLUTION), np.nan)
        return Boundary(across, up, dict.fromkeys(replay, blank), threshold, 0.0)
    tree, places = KDTree(points[drawn]), np.arange(1, min(_NEIGHBOURS, len(drawn) - 1) + 1)
    distances, around = tree.query(_mesh(across.shares(across.grid), up.shares(up.grid)), places)
    surfaces = {
        step: np.where(distances[:, 0] > _REACH, np.nan, scores[drawn][around].mean(axis=1)).reshape(
            _RESOLUTION, _RESOLUTION
        )
        for step, scores in replay.items()
    }
    final = list(replay.values())[-1][drawn]
    nearby = final[tree.query(points[drawn], places + 1)[1]].mean(axis=1)
    return Boundary(
        across, up, surfaces, threshold, float(np.mean((nearby >= threshold) == (final >= threshold)))
    )


def along_score(replay: Replay, vectors: np.ndarray, threshold: float) -> Boundary:
    """The final score runs across, and up goes whatever varies most besides."""
    *_, (step, final) = replay.items()
    smallest = min(_SMALLEST, threshold / 2, (1 - threshold) / 2) or _SMALLEST
    odds = logit(np.clip(final, smallest, 1 - smallest))
    line = np.column_stack([odds, np.ones(len(odds))])
    besides = vectors - line @ np.linalg.lstsq(line, vectors)[0]
    across = replace(Axis.numeric("Score", odds), ticks={logit(mark): f"{mark:g}" for mark in _MARKS})
    up = Axis.numeric("What varies most besides", Plane.fit(besides).project(besides)[:, 0])
    boundary = of_rows(replay, across, up, threshold)
    ground = np.where(np.isnan(boundary.surfaces[step]), np.nan, expit(across.grid))
    return replace(boundary, surfaces=boundary.surfaces | {step: ground}, agreement=1.0, exact=True)


def of_two_column_model(models: dict[str, Model], across: Axis, up: Axis) -> Boundary:
    """The plane is all that it sees, so it can score every spot itself."""
    x, y = _mesh(across.grid, up.grid).T
    spots = pd.DataFrame({across.name: across.values(x), up.name: up.values(y)})
    surfaces = {
        step: model.predict_proba(spots)[:, 1].reshape(_RESOLUTION, _RESOLUTION)
        for step, model in models.items()
    }
    return Boundary(across, up, surfaces, list(models.values())[-1].threshold, 1.0, exact=True)


def _mesh(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Every spot of the grid, of shape (len(y) * len(x), 2)."""
    return np.column_stack([axis.ravel() for axis in np.meshgrid(x, y)])
