"""What the release 0.1.0 stored opens whole: a model of each kind, its runs, and its saved settings."""

import json

import pandas as pd
import pytest

from pu_core.cli import main
from pu_core.runs.ranking import Ranking
from pu_core.runs.results import Results
from pu_core.studio.workspace import Workspace
from tests.pages.driving import labelled
from tests.released.manual import printed
from tests.shapes import skip_without_encoder

KINDS = ("auto", "rescaled", "network", "contrastive", "double", "graph", "pixels", "encoded", "text")
PRETRAINED = ("encoded", "text")
RUN_KEYS = ("run_id", "name", "state", "method", "prior", "metrics", "warnings")


@pytest.mark.parametrize("kind", KINDS)
def test_a_model_of_each_kind_gives_its_scores(stored, kind, capsys):
    run, data = stored["models"][kind].values()
    failed = main(f"score workspace/runs/{run}/model.pumodel {data} --out scores.csv".split())
    if failed and kind in PRETRAINED and "could not be loaded" in capsys.readouterr().err:
        skip_without_encoder()
    scores, expected = pd.read_csv("scores.csv"), pd.read_csv(f"expected/{kind}-scores.csv")
    if kind == "double":  # that release left the loyal unmarked, and flagged some of them
        expected.loc[scores.pop("loyal") == 1, "predicted"] = 0
    pd.testing.assert_frame_equal(
        scores,
        expected,
        atol=1e-3 if kind in PRETRAINED else 1e-6,  # an encoder's sums differ between processors
    )


def test_every_run_keeps_its_name_state_and_figures(stored):
    today = json.loads(printed("runs --json"))
    for before, now in zip(stored["runs"], today, strict=True):
        assert {key: now[key] for key in RUN_KEYS} == {key: before[key] for key in RUN_KEYS}


@pytest.mark.parametrize("kind", KINDS)
def test_every_run_keeps_its_ranking_and_writes_its_report(stored, kind, tmp_path):
    storage, run = Workspace().storage, stored["models"][kind]["run"]
    ranking = Ranking(Results(storage, storage.run(run))).candidates
    expected = pd.read_csv(f"expected/{kind}-ranking.csv", dtype=str)
    assert ranking.iloc[:, 0].astype(str).tolist() == expected.iloc[:, 0].tolist()
    assert ranking["score"].tolist() == pytest.approx(expected["score"].astype(float).tolist())
    if kind != "text":  # its report's reasons would need the encoder
        printed(f"report {run} --out report.html")
        assert expected.iloc[0, 0] in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_saved_settings_train_again(stored):
    result = json.loads(printed("train shop.csv --spec settings.json --out again.pumodel --json"))
    before = next(run for run in stored["runs"] if run["run_id"] == stored["models"]["auto"]["run"])
    assert result["method"] == "auto"
    assert result["prior"] == pytest.approx(before["prior"], abs=0.05)


@pytest.mark.parametrize("page", ["train", "explore", "use"])
def test_the_address_of_a_run_opens_it(stored, visit, page):
    run = stored["models"]["rescaled"]["run"]
    app = visit()
    app.query_params["run"] = run
    app.switch_page(f"pages/{page}.py").run()
    assert not app.exception
    assert not app.error
    assert labelled(app.selectbox, "Run").value == run
