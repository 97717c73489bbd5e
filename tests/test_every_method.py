"""Every method on every kind of data that it takes, from training to scoring new rows."""

from dataclasses import replace

import numpy as np
import onnxruntime
import pytest

import pu_core
from pu_core.comparison import plots as comparison
from pu_core.comparison.groups import comparison_groups
from pu_core.comparison.leaderboard import leaderboard
from pu_core.data import roles
from pu_core.data.spec import make_spec
from pu_core.execution.execute import execute
from pu_core.explain.boundary import along_score
from pu_core.explain.embedding import INPUTS, vectors
from pu_core.export.onnx_graph import onnx_bytes
from pu_core.export.scoring import score_rows
from pu_core.io.sources import read_uploads
from pu_core.lists.shortlist import Shortlist
from pu_core.methods.registry import METHODS
from pu_core.runs.folder import State
from pu_core.runs.plots import run_charts
from pu_core.runs.points import Points
from pu_core.runs.ranking import Ranking
from pu_core.runs.results import Results
from pu_core.runs.spec import RunSpec
from pu_core.studio.migration import adopt
from tests.problems import circles, customers, quick_settings, readers, spec_for
from tests.shapes import bars, sorted_files, tiny_encoder, zipped

KINDS = ("table", "double", "graph", "images")


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return tiny_encoder(tmp_path_factory.mktemp("encoder"))


def image_spec(storage, name, encoder):
    images, s, _ = bars(200)
    cells = read_uploads([("a.zip", zipped(sorted_files(images, s)))]).cells
    cells = cells.assign(truth=np.where(bars(200)[2][cells["file"].str[-7:-4].astype(int)], "1", "0"))
    data, _ = make_spec("a.zip", roles.profile_columns(cells), "folder", None)
    settings = quick_settings(name, encoder=encoder, image_size=16)
    data = replace(data, table=storage.content.add_table(cells), sampling="single-sample")
    return RunSpec(data, name, settings, 0.4, dataset=adopt(storage.content, storage.datasets, data, []).id)


@pytest.mark.parametrize(
    ("name", "kind"),
    [(n, k) for n in METHODS for k in KINDS if k == "double" or not METHODS[n].needs_loyalty],
)
def test_train_compare_explore_export_and_score(storage, encoder, name, kind):
    table, edges = circles() if kind == "graph" else (readers(600) if kind == "double" else customers(), None)
    priors = (
        {"prior": 0.5, "loyal_prior": 0.2}
        if kind == "double"
        else {"prior": 0.25 if kind == "graph" else 0.4}
    )
    spec = (
        image_spec(storage, name, encoder)
        if kind == "images"
        else spec_for(storage, table, name, edges=edges, **priors)
    )
    run = storage.create_run(spec, claimed=True)
    execute(storage, run)
    assert run.state() == State.FINISHED, run.failure()
    results = Results(storage, run)
    assert results.outcome.metrics["true_auc"] > (0.7 if kind == "double" else 0.85)
    assert len(run_charts(run.events())) >= 3

    (group,) = comparison_groups(storage, [run])
    assert 0.5 < leaderboard(group, group.usual_prior)[0].metrics["auc"] <= 1
    assert comparison.precision_figure(group, group.usual_prior).data

    points = vectors(results.model, Points(results).inputs, INPUTS)
    scores = Points(results).replay_scores
    boundary = along_score(scores, points, 0.5)
    across, up = (
        np.abs(each.grid - each.positions[:, None]).argmin(1) for each in (boundary.across, boundary.up)
    )
    assert np.mean((boundary.surfaces["final"][up, across] >= 0.5) == (scores["final"] >= 0.5)) >= 0.95
    assert len(Shortlist(Ranking(results), 20).table(2, []).columns) == 7

    model = pu_core.load_model(run.model_path)
    np.testing.assert_allclose(
        score_rows(model, results.table, edges)[0]["score"], results.rows["score"], atol=1e-6
    )
    preprocessor = model.preprocessor
    graph = model.graph(results.table, edges)[0] if kind == "graph" else None
    prepared = preprocessor.transform(preprocessor.row_inputs(preprocessor.typed(results.table), graph))
    session = onnxruntime.InferenceSession(onnx_bytes(model.scorer, preprocessor.width))
    np.testing.assert_allclose(session.run(None, {"prepared": prepared})[0], results.rows["score"], atol=1e-5)
