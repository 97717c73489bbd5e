import numpy as np
import pandas as pd
import pytest

from pu_core import InputError
from pu_core.data.columns import typed
from pu_core.explain.boundary import Axis, along_score, of_rows, of_two_column_model, strongest_columns
from pu_core.explain.embedding import HIDDEN, INPUTS, Plane, spaces_of, vectors
from tests.problems import customers, quick

TABLE = customers()


def model_on(*columns, model="trees"):
    rows = typed(TABLE.assign(noise=np.random.default_rng(5).normal(size=500))[list(columns)])
    return quick("elkan-noto", model=model).fit(rows, TABLE["bought"]).model_, rows


def test_with_two_columns_the_boundary_is_the_model_itself():
    model, rows = model_on("spend", "region", model="linear")
    boundary = of_two_column_model({"final": model}, Axis.of(rows["region"]), Axis.of(rows["spend"]))
    assert sorted(boundary.across.ticks.values()) == ["north", "south", "zürich"]
    column = pd.DataFrame({"spend": boundary.up.grid, "region": boundary.across.ticks[2]})
    np.testing.assert_allclose(boundary.surfaces["final"][:, -1], model.predict_proba(column)[:, 1])


def test_numbers_come_first_among_the_axes():
    assert strongest_columns(*model_on("spend", "visits", "region", "noise"))[2:] == ["noise", "region"]


def test_ground_has_the_scores_of_the_rows_there_and_is_blank_without_any():
    rng = np.random.default_rng(0)
    is_high = np.arange(400) < 200
    x, y = rng.random((2, 400)) + 4 * is_high
    boundary = of_rows(
        {"final": np.where(is_high, 0.9, 0.2)}, Axis.numeric("x", x), Axis.numeric("y", y), 0.5
    )
    ground = boundary.surfaces["final"]
    np.testing.assert_allclose([ground[10, 10], ground[-10, -10], ground[10, -10]], [0.2, 0.9, np.nan])
    assert boundary.agreement == 1
    assert of_rows({"final": rng.random(400)}, boundary.across, boundary.up, 0.5).agreement < 0.6


@pytest.mark.parametrize("threshold", [0.2, 0.5])
def test_the_whole_models_line_parts_the_rows_as_the_model_does(threshold):
    model, rows = model_on("spend", "visits", "region", "noise")
    scores = model.predict_proba(rows)[:, 1]
    boundary = along_score({"final": scores}, vectors(model, rows, INPUTS), threshold)
    across, up = (
        np.abs(each.grid - each.positions[:, None]).argmin(1) for each in (boundary.across, boundary.up)
    )
    assert np.mean((boundary.surfaces["final"][up, across] >= threshold) == (scores >= threshold)) > 0.97
    assert abs(np.corrcoef(boundary.points.T)[0, 1]) < 1e-6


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
    np.testing.assert_allclose(plane.project(points) @ plane.axes + plane.centre, points, atol=1e-9)
