"""No command loses a file, or the work that went into one."""

import json
import os
import tempfile
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from pu_core import InputError, load_model
from pu_core.cli import main
from pu_core.execution.monitor import Monitor
from pu_core.export.model_file import model_bytes, open_model, read_model
from pu_core.files import zipped
from pu_core.runs.folder import State
from pu_core.runs.results import Results
from tests.problems import customers, finished_run

TRAIN = "train shop.csv --label bought --method biased --set rounds=10 --prior 0.4"


@pytest.fixture(autouse=True)
def _shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    customers().to_csv("shop.csv", index=False)


def files():
    return {path: path.read_bytes() for path in Path().glob("**/*.*") if "workspace" not in path.parts}


@pytest.mark.parametrize(
    "line",
    [
        "score m.pumodel parts --out parts/b.parquet",
        "score m.pumodel shop.csv --out other.pumodel",
        "score m.pumodel parts --out shop.csv",
        "score m.pumodel shop.csv --out link.csv",
        "report {run} --out shop.csv",
        "train parts/b.parquet --label bought --out shop.csv",
        f"{TRAIN} --out n --ranking other.pumodel",
        f"{TRAIN} --out n --save-spec m.pumodel",
    ],
)
def test_no_input_and_no_file_of_another_kind_is_overwritten(storage, capsys, line):
    run = finished_run(storage)
    Path("parts").mkdir()
    for name in ("a", "b"):
        customers().to_parquet(f"parts/{name}.parquet")
    for name in ("m.pumodel", "other.pumodel"):
        Path(name).write_bytes(run.model_path.read_bytes())
    os.link("shop.csv", "link.csv")
    before = files()
    assert main(line.format(run=run.id).split()) == 2
    assert "overwritten" in capsys.readouterr().err
    assert (files(), storage.runs()) == (before, [run])


def test_a_command_replaces_its_own_earlier_outputs(storage):
    Path("s.csv").touch()
    for _ in range(2):
        assert main(f"{TRAIN} --out m --ranking r.xlsx --save-spec s.json".split()) == 0
        assert main(["score", "m", "shop.csv", "--out", "s.csv"]) == 0
        assert main(f"report {storage.runs()[0].id} --out r.html".split()) == 0
    assert len(storage.datasets.all()) == 1


def test_a_read_only_place_is_refused_before_training(storage, monkeypatch, capsys):
    monkeypatch.setattr(os, "access", lambda path, mode: False)  # permissions do not hold for root
    assert main(f"{TRAIN} --out m".split()) == 2
    assert ("read-only" in capsys.readouterr().err, storage.runs()) == (True, [])


def test_ctrl_c_keeps_the_checkpoints_and_resume_writes_what_was_asked_for(storage, monkeypatch, capsys):
    stepped = Monitor.stepped

    def interrupt(monitor, step, best):
        if step.number == 3:
            raise KeyboardInterrupt
        return stepped(monitor, step, best)

    monkeypatch.setattr(Monitor, "stepped", interrupt)
    line = "train shop.csv --label bought --method nnpu --set epochs=5 --prior 0.4 --out m --ranking r.csv"
    assert main(line.split()) == 130
    (run,) = storage.runs()
    assert f"pu-studio resume {run.id}" in capsys.readouterr().err
    assert (run.state(), any(run.checkpoints.iterdir())) == (State.INTERRUPTED, True)
    here = Path.cwd()
    monkeypatch.chdir(storage.root)
    assert main(["resume", run.id]) == 0
    assert load_model(here / "m").origin["run_id"] == run.id
    assert (here / "r.csv").read_text().startswith("customer_id,score")
    assert main(["resume", run.id]) == 2


def test_an_excel_file_needs_no_temporary_files(storage, monkeypatch):
    model = finished_run(storage).model_path
    monkeypatch.setattr(tempfile, "tempdir", "no-space")
    assert main(["score", str(model), "shop.csv", "--out", "s.xlsx"]) == 0


@pytest.mark.parametrize(("file", "key"), [("spec.json", "created"), ("outcome.json", "prior")])
def test_a_record_that_lacks_a_part_spares_the_other_runs(storage, capsys, file, key):
    _, broken = finished_run(storage), finished_run(storage)
    record = json.loads((broken.folder / file).read_bytes())
    (broken.folder / file).write_text(json.dumps({name: record[name] for name in record if name != key}))
    assert main(["runs", "--json"]) == 0
    assert [run["state"] for run in json.loads(capsys.readouterr().out)] == ["damaged", "finished"]
    assert main(["report", broken.id, "--out", "r.html"]) == 2


def test_half_of_a_runs_rows_is_damage(storage):
    run = finished_run(storage)
    Results(storage, run).rows[:250].to_parquet(run.rows_path)
    with pytest.raises(InputError, match="damaged"):
        assert Results(storage, run).rows is None


@pytest.mark.parametrize("threshold", ["NaN", "50"])
def test_a_threshold_that_is_no_score_is_damage(storage, threshold):
    with zipfile.ZipFile(finished_run(storage).model_path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.dumps(json.loads(members["manifest.json"]) | {"threshold": float(threshold)}).encode()
    with pytest.raises(InputError, match="damaged"):
        read_model(zipped(members | {"manifest.json": manifest}), "m")


def test_a_model_that_holds_nan_is_not_saved(storage):
    model = open_model(finished_run(storage).model_path)
    with pytest.raises(ValueError, match="expected value"):
        model_bytes(replace(model, origin={"prior": float("nan")}))
