"""What each released format stored still opens, whole. The fixtures are synthetic, and never remade."""

import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pu_core
from pu_core.ranking.ranked import RankedRows
from pu_core.reporting.plots.curves import run_charts
from pu_core.reporting.summary import priors_in_words, run_summary
from pu_core.review.verdicts import verdicts_of
from pu_core.workspace.listing import RunSummary
from pu_core.workspace.points import Points
from pu_core.workspace.results import Results
from pu_core.workspace.run import FORMAT
from pu_core.workspace.saved_spec import on_new_data
from pu_core.workspace.store import Workspace

FIXTURES = Path(__file__).parent / "fixtures"


def unpacked(version, folder):
    zipfile.ZipFile(FIXTURES / f"workspace-{version}.zip").extractall(folder)
    return Workspace.open(folder), pd.read_csv(folder / "shop.csv")


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_stored_workspace_and_its_models_open_with_the_same_scores(version, tmp_path):
    workspace, rows = unpacked(version, tmp_path)
    assert len(workspace.runs()) >= 3
    for run in workspace.runs():
        results, facts = Results(workspace, run), RunSummary.of(run).to_json()
        assert facts["state"] == "finished"
        assert all(
            [
                run_summary(results.outcome),
                priors_in_words(results),
                run_charts(run.events()),
                len(RankedRows(results).ranking),
            ]
        )
        assert results.spec.classifier().random_state == facts["seed"]
        assert len(Points(results).replay) > 1
        edges = pd.read_csv(tmp_path / "links.csv") if results.model.needs_edges else None
        scores = pu_core.load_model(run.model_path).predict_proba(rows, edges)[:, 1]
        np.testing.assert_allclose(scores, RankedRows(results).scores["score"], atol=1e-6)


def test_stored_verdicts_and_settings_still_open(tmp_path):
    workspace, rows = unpacked(2, tmp_path)
    results = Results(workspace, workspace.runs()[-1])
    assert verdicts_of(results)[RankedRows(results).ranking.index[:3]].tolist() == [
        "positive",
        "negative",
        "unsure",
    ]
    spec = on_new_data((tmp_path / "settings.json").read_bytes(), "settings.json", rows, "shop.csv")
    assert (spec.method, spec.settings["rounds"], spec.cross_fit) == ("biased", 10, True)
    assert spec.data.features == results.spec.data.features


def test_a_stored_image_model_gives_the_same_scores():
    model = pu_core.load_model(FIXTURES / "images-1.pumodel")
    images = np.arange(3 * 8 * 8 * 3).reshape(3, 8, 8, 3) * 37 % 251
    assert model.predict_proba(images)[:, 1] == pytest.approx(model.origin["expected"], abs=1e-9)
