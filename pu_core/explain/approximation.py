"""A boundary over a map whose points cannot be turned back into inputs, as with images."""

import numpy as np
from sklearn.neighbors import NearestNeighbors

from pu_core.explain.boundary import Boundary, mesh, span

_NEIGHBOURS = 15


def over_map(scores: dict[str, np.ndarray], points: np.ndarray, threshold: float) -> Boundary:
    """Each spot gets the mean score of the nearest points, for each model's `scores`.

    The agreement leaves each point out of its own neighbourhood, or it would be flattered.
    """
    x, y = span(points[:, 0]), span(points[:, 1])
    finder = NearestNeighbors(n_neighbors=min(_NEIGHBOURS, len(points) - 1)).fit(points)
    around_spots = finder.kneighbors(mesh(x, y))[1]
    around_points = finder.kneighbors()[1]
    surfaces = {
        name: each[around_spots].mean(axis=1).reshape(len(y), len(x)) for name, each in scores.items()
    }
    final = list(scores.values())[-1]
    agreement = float(((final[around_points].mean(axis=1) >= threshold) == (final >= threshold)).mean())
    return Boundary(
        x=x,
        y=y,
        surfaces=surfaces,
        points=points,
        axis_names=("", ""),
        exact=False,
        threshold=threshold,
        agreement=agreement,
    )
