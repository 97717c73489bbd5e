"""What each released format stored still opens, whole. The fixtures are synthetic, and never remade."""

import itertools
import json
import shutil
import zipfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pu_core
from pu_core.cli.printed import RunFacts
from pu_core.data.roles import VERDICT
from pu_core.explain.reasons.columns import describe
from pu_core.report.figures import RunFigures
from pu_core.review.log import VerdictLog
from pu_core.review.verdicts import Verdicts
from pu_core.runs.folder import FORMAT
from pu_core.runs.plots import run_charts
from pu_core.runs.points import Points
from pu_core.runs.ranking import Ranking
from pu_core.runs.results import Results
from pu_core.runs.spec import on_new_data, spec_of
from pu_core.runs.storage import Trash
from pu_core.studio.workspace import Workspace
from tests.problems import built, job

FIXTURES = Path(__file__).parent / "fixtures"


def unpacked(version, folder):
    zipfile.ZipFile(FIXTURES / f"workspace-{version}.zip").extractall(folder)
    return Workspace(folder).storage, pd.read_csv(folder / "shop.csv")


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_stored_workspace_and_its_models_open_with_the_same_scores(version, tmp_path):
    storage, rows = unpacked(version, tmp_path)
    assert len(storage.runs()) >= 3
    for run in storage.runs():
        results, facts = Results(storage, run), RunFacts.of(job(run)).to_json()
        assert facts["state"] == "finished"
        assert all(
            [
                RunFigures.of(results).summary(),
                RunFigures.of(results).priors_in_words(),
                run_charts(run.events()),
                len(Ranking(results).ranking),
            ]
        )
        assert results.spec.classifier().random_state == facts["seed"]
        assert len(Points(results).replay) > 1
        edges = pd.read_csv(tmp_path / "links.csv") if results.model.needs_edges else None
        scores = pu_core.load_model(run.model_path).predict_proba(rows, edges)[:, 1]
        np.testing.assert_allclose(scores, Ranking(results).scores["score"], atol=1e-6)


def test_stored_verdicts_and_settings_still_open(tmp_path):
    storage, rows = unpacked(2, tmp_path)
    results = Results(storage, storage.runs()[-1])
    assert Verdicts.now(results).current["verdict"][Ranking(results).ranking.index[:3]].tolist() == [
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


def test_a_model_of_format_3_gives_the_same_scores_and_places_its_values():
    model = pu_core.load_model(FIXTURES / "table-3.pumodel")
    rows = pd.DataFrame({"note": ["a refund", "nice box"], "spend": [16, 2]})
    assert model.predict_proba(rows)[:, 1] == pytest.approx(model.origin["expected"], abs=1e-9)
    assert describe(model.preprocessor.columns[1], rows["spend"])[0] == "spend is 16, higher than 94% of rows"


@pytest.mark.parametrize("version", [3, 4])
def test_a_stored_model_of_16_bit_images_gives_the_same_scores(version):
    model = pu_core.load_model(FIXTURES / f"deep-images-{version}.pumodel")
    images = (np.arange(3 * 8 * 8).reshape(3, 8, 8) * 37 % 251 * [[[1]], [[9]], [[99]]]).astype(np.uint16)
    for form, given in {"stack": images, "list": list(images)}.items():
        assert model.predict_proba(given)[:, 1] == pytest.approx(model.origin["expected"][form], abs=1e-6)


def contents(storage):
    """Each data set's name, definition, verdicts and runs."""
    return {
        dataset.name(): (
            dataset.definition(),
            VerdictLog.of(dataset).entries().drop(columns="time").to_dict(),
            [run.id for run in storage.runs_of(dataset)],
        )
        for dataset in storage.datasets.all()
    }


@pytest.mark.parametrize("version", [1, 2])
def test_each_stored_run_gets_a_data_set_that_builds_its_data_again(version, tmp_path):
    storage, _ = unpacked(version, tmp_path)
    assert sum(len(runs) for *_, runs in contents(storage).values()) == len(storage.runs())
    for dataset in storage.datasets.all():
        old, new = spec_of(storage.runs_of(dataset)[0]).data, built(storage, dataset).spec
        same = {"name": "", "positive": None, "copies": ""}
        assert replace(new, **same) == replace(old, **same)


def test_a_table_without_runs_and_verdicts_merged_into_a_table_are_carried_over(tmp_path):
    storage, rows = unpacked(2, tmp_path / "old")
    merged = rows.astype("str").assign(**{VERDICT: ["negative", "unsure", *[""] * (len(rows) - 2)]})
    oldest = storage.runs()[-1]
    record = json.loads((oldest.folder / "spec.json").read_bytes())
    record["spec"]["data"]["table"] = storage.content.add_table(merged)
    run = storage.run_at(oldest.id[:-4] + "copy")
    shutil.copytree(oldest.folder, run.folder, ignore=shutil.ignore_patterns("verdicts.json"))
    (run.folder / "spec.json").write_text(json.dumps(record))
    storage.content.table_path(storage.content.add_table(rows[:9])).with_suffix(".txt").write_text("lone.csv")
    shutil.rmtree(storage.root / "datasets")
    (storage.root / "workspace.json").write_text('{"format": 2}')
    storage = Workspace(storage.root).storage
    assert "lone.csv" in contents(storage)
    assert VerdictLog.of(storage.dataset_of(run)).entries()["verdict"].tolist() == ["negative", "unsure"]


def test_a_migration_that_is_killed_at_any_write_loses_nothing(tmp_path, monkeypatch):
    expected, rename = contents(unpacked(2, tmp_path / "whole")[0]), Path.replace
    for allowed in itertools.count():
        writes, folder = itertools.count(), tmp_path / str(allowed)

        def killed(path, target, writes=writes, allowed=allowed):
            if next(writes) == allowed:
                raise SystemExit
            return rename(path, target)

        with monkeypatch.context() as patch, suppress(SystemExit):
            patch.setattr(Path, "replace", killed)
            unpacked(2, folder)
            break
        with zipfile.ZipFile(FIXTURES / "workspace-2.zip") as archive:
            stored = [name for name in archive.namelist() if not name.endswith("/")]
            assert all((folder / name).read_bytes() == archive.read(name) for name in stored)
        assert contents(Workspace(folder).storage) == expected
    assert allowed > 4


def test_a_stored_data_set_keeps_its_choices_exclusions_verdicts_audit_and_trash(tmp_path):
    storage, _ = unpacked(3, tmp_path)
    results = Results(storage, storage.runs()[-1])
    definition = results.dataset.definition()
    assert (definition.choices.label, len(definition.attachments)) == ("bought", 1)
    assert Ranking(results).excluded.sum() == 5
    assert Verdicts.now(results).current["picked"].value_counts().to_dict() == {"audit": 30, "queue": 3}
    assert Verdicts.now(results).current["note"].iloc[0] == "a note"
    assert RunFigures.of(results).audited.size == 30
    assert len(Trash(storage).items()) == 1


def test_a_stored_data_set_keeps_its_answers_notes_and_the_outcomes_of_its_control_group(tmp_path):
    storage, _ = unpacked(4, tmp_path)
    latest, _, first = (Results(storage, run) for run in storage.runs())
    assert (first.spec.data.trusted, latest.spec.data.repeats_ids) == (("delivered",), True)
    assert Ranking(latest).excluded.sum() == 5
    said = Verdicts.now(latest).latest.set_index("verdict")
    assert said.index.value_counts().to_dict() == {"positive": 10, "negative": 9, "did not convert": 1, "": 1}
    assert said["note"][""] == "ask sales"
