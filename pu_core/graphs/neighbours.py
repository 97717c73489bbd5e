"""Edges for rows that come without any."""

import numpy as np
from sklearn.neighbors import NearestNeighbors


def nearest_neighbours(points: np.ndarray, count: int) -> np.ndarray:
    """The two ends of an edge from each row to each of its `count` nearest."""
    count = min(count, len(points) - 1)
    nearest = NearestNeighbors(n_neighbors=count).fit(points.astype(float)).kneighbors(return_distance=False)
    return np.array([np.repeat(np.arange(len(points)), count), nearest.ravel()])
