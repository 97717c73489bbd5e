"""The whole loop on the command line, with known positives that are the obvious ones."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from pu_core.cli import main
from tests.problems import blobs

TRAIN = "train shop.csv --label bought --id id --set folds=3 --out m.pumodel --json"


@pytest.fixture
def truth(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, _, classes = blobs(2000, prior=0.25, distance=2.5)
    known = classes & (X[:, 0] > 2.2) & (np.random.default_rng(0).random(len(X)) < 0.9)
    ids = [f"c{number:04d}" for number in range(len(X))]
    table = pd.DataFrame({"id": ids, "a": X[:, 0], "b": X[:, 1], "bought": known * 1}).round(3)
    table.to_csv("shop.csv", index=False)
    return pd.Series(classes, ids)[~known]


@pytest.fixture
def command(capsys):
    def run(line, status=0):
        assert main(line.split()) == status
        printed = capsys.readouterr()
        return json.loads(printed.out) if "--json" in line and not status else printed.out + printed.err

    return run


def fill(path, truth, rows=None):
    batch = pd.read_csv(path)[:rows]
    assert batch["verdict"].isna().all()
    assert "score" not in batch
    batch.assign(verdict=np.where(truth[batch["id"]], "Yes", "no")).to_csv("done.csv", index=False, sep=";")
    return batch["id"]


def test_a_queue_then_an_audit_then_a_better_model(truth, command):
    run = (first := command(TRAIN))["run_id"]
    start = command(f"review {run} --out batch.csv --json")
    assert (start["reviewed"], start["found"], start["remaining"]["basis"]) == (0, 0, "typical-positives")
    queued = fill("batch.csv", truth)

    facts = command(f"review {run} --answers done.csv --out batch.csv --audit --json")
    assert (facts["reviewed"], facts["found"], facts["batch"]) == (50, truth[queued].sum(), 200)
    assert binomtest(facts["found"], 50, truth.mean(), "greater").pvalue < 0.001
    drawn = fill("batch.csv", truth)
    assert not set(drawn) & set(queued)

    facts, left = command(f"review {run} --answers done.csv --json"), truth.drop([*queued, *drawn]).sum()
    assert (facts["remaining"]["basis"], facts["found_90_percent"]) == ("audit", "no")
    assert facts["remaining"]["low"] <= left <= facts["remaining"]["high"]
    assert "audit of 200" in " ".join(command(f"review {run}").split())

    again = command(f"retrain {run} --out again.pumodel --ranking best.csv --json")
    assert (first["basis"], again["basis"]) == ("typical-positives", "audit")
    assert first["prior_range"][1] < 0.24 < again["prior_range"][1]
    assert again["prior"] == pytest.approx(0.25, abs=0.065)  # three standard errors of one audit
    assert set(pd.read_csv("best.csv")["id"]) == set(truth.index) - {*queued, *drawn}
    command(f"report {run} --out report.html")
    assert "audit of 200" in Path("report.html").read_text(encoding="utf-8")


def test_a_half_finished_audit_goes_on_where_it_was(truth, command):
    run = command(TRAIN)["run_id"]
    command(f"review {run} --out audit.csv --audit")
    drawn = pd.read_csv("audit.csv")["id"].tolist()
    fill("audit.csv", truth, 120)
    facts = command(f"review {run} --answers done.csv --out rest.csv --audit --size 10 --json")
    assert pd.read_csv("rest.csv")["id"].tolist() == drawn[120:]
    assert facts["audit"] == {"size": 200, "answered": 120}
    assert facts["remaining"]["high"] > 0.4 * len(truth)
    assert command(f"retrain {run} --out again.pumodel --json")["basis"] == "typical-positives"


def test_with_every_row_reviewed_nothing_remains(truth, command):
    run = command(TRAIN)["run_id"]
    command(f"review {run} --out batch.csv --size 5000")
    fill("batch.csv", truth)
    facts = command(f"review {run} --answers done.csv --out batch.csv --audit --json")
    assert (facts["found"], facts["remaining"]["high"], facts["batch"]) == (truth.sum(), 0, 0)
    assert facts["found_90_percent"] == "yes"
    assert command(f"retrain {run} --out again.pumodel --json")["prior"] == pytest.approx(
        1 - (~truth).sum() / 2000
    )


def test_a_malformed_file_changes_nothing_and_unrecorded_work_is_not_overwritten(truth, command):
    run = command(TRAIN)["run_id"]
    Path("bad.csv").write_text(f"id,verdict\n{truth.index[0]},yes\n{truth.index[1]},perhaps\n")
    assert "data row 2" in command(f"review {run} --answers bad.csv", 2)
    Path("mine.csv").write_text(f"id,verdict\n{truth.index[0]},yes\n")
    assert "not overwritten" in command(f"review {run} --out mine.csv", 2)
    assert command(f"review {run} --json")["reviewed"] == 0


@pytest.mark.parametrize("form", ["ids", "rows"])
def test_negatives_stay_off_the_list_and_leave_the_prior_alone(truth, command, form):
    plain, named = command(TRAIN)["prior"], truth.index[~truth][:500]
    table = pd.read_csv("shop.csv").set_index("id").loc[named].drop(columns="bought")
    listed = table[[]] if form == "ids" else (table + 0.0005).set_axis("new-" + named)
    listed.to_csv("no.csv", index_label="id")
    facts = command(f"{TRAIN} --negatives no.csv --ranking best.csv")
    assert facts["prior"] == pytest.approx(plain, abs=0.03)
    assert set(pd.read_csv("best.csv")["id"]) == set(truth.index) - set(listed.index)
