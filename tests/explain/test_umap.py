import numpy as np
import pytest
from sklearn.manifold import trustworthiness

from pu_core.explain.embedding import Plane
from pu_core.explain.umap import fuzzy_graph, umap_coordinates


def test_a_row_is_surely_linked_to_its_nearest_and_links_go_both_ways():
    points = np.random.default_rng(0).normal(size=(60, 3))
    graph = fuzzy_graph(points).toarray()
    distances = np.linalg.norm(points[:, None] - points, axis=2) + 99 * np.eye(60)
    np.testing.assert_allclose(graph[np.arange(60), distances.argmin(axis=1)], 1)
    np.testing.assert_allclose(graph, graph.T)
    # Each row's own weights sum to log2(15). The union adds less than those of the others.
    assert np.log2(15) < graph.sum(axis=1).mean() < 2 * np.log2(15)


def test_it_keeps_apart_the_clusters_that_no_plane_can():
    rng = np.random.default_rng(0)
    cluster = np.repeat(np.arange(12), 30)
    points = 8 * np.eye(12)[cluster] + rng.normal(size=(360, 12))
    places = umap_coordinates(points, seed=0)
    assert trustworthiness(points, places) > 0.96 > trustworthiness(points, Plane.fit(points).project(points))
    np.testing.assert_array_equal(places, umap_coordinates(points, seed=0))


@pytest.mark.parametrize("points", [np.ones((40, 3)), np.eye(3)[:2], np.arange(30.0)[:, None] % 2])
def test_copies_and_a_handful_of_rows_get_places(points):
    places = umap_coordinates(points, seed=0)
    assert places.shape == (len(points), 2)
    assert np.isfinite(places).all()
