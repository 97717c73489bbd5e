import numpy as np
import pandas as pd
import pytest

from pu_core import InputError
from pu_core.data.columns import typed
from pu_core.explain.boundary import on_columns, on_pca_plane, strongest_columns
from pu_core.explain.embedding import HIDDEN, INPUTS, Plane, spaces_of, vectors
from tests.problems import customers, quick

TABLE = customers()


def model_on(*columns, model="trees"):
    rows = typed(TABLE.assign(noise=np.random.default_rng(5).normal(size=500))[list(columns)])
    return quick("elkan-noto", model=model).fit(rows, TABLE["bought"]).model_, rows


def scores_on_grid(model, boundary, **held):
    x, y = np.meshgrid(boundary.x, boundary.y)
    grid = pd.DataFrame(dict(zip(boundary.axis_names, (x.ravel(), y.ravel()), strict=True)) | held)
    return model.predict_proba(grid)[:, 1].reshape(x.shape)


def test_with_two_columns_the_boundary_is_the_model_itself():
    model, rows = model_on("spend", "visits")
    boundary = on_columns({"final": model}, rows, ("visits", "spend"))
    assert (boundary.exact, boundary.agreement) == (True, 1)
    np.testing.assert_allclose(boundary.surfaces["final"], scores_on_grid(model, boundary))


def test_a_slice_is_the_real_model_with_the_rest_held_typical():
    model, rows = model_on("spend", "visits", "region", "noise")
    boundary = on_columns({"final": model}, rows, ("spend", "noise"))
    held = {"visits": rows["visits"].median(), "region": rows["region"].mode()[0]}
    assert not boundary.exact
    assert boundary.agreement < 1
    np.testing.assert_allclose(boundary.surfaces["final"], scores_on_grid(model, boundary, **held))
    assert strongest_columns(model, rows)[2:] == ["noise", "region"]


def test_a_category_can_be_an_axis_and_the_pca_plane_follows_the_model():
    model, rows = model_on("spend", "visits", "region", model="linear")
    by_region = on_columns({"final": model}, rows, ("region", "visits"))
    assert sorted(by_region.categories[0]) == ["north", "south", "zürich"]
    assert len(np.unique(by_region.surfaces["final"][35].round(9))) == 3
    assert on_pca_plane({"final": model}, rows).agreement > 0.9


def test_only_a_network_has_a_hidden_layer_to_map():
    network, rows = model_on("spend", "visits", model="mlp")
    trees, _ = model_on("spend", "visits")
    assert (spaces_of(network), spaces_of(trees)) == ([INPUTS, HIDDEN], [INPUTS])
    assert vectors(network, rows, HIDDEN).shape == (500, 3 * 16)
    with pytest.raises(InputError, match="no hidden layer"):
        vectors(trees, rows, HIDDEN)


@pytest.mark.parametrize("points", [np.ones((5, 3)), np.arange(5.0)[:, None], np.eye(3)])
def test_points_that_lie_in_a_plane_survive_projection(points):
    plane = Plane.fit(points)
    np.testing.assert_allclose(plane.lift(plane.project(points)), points, atol=1e-9)
