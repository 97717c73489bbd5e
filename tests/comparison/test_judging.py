"""Old against new."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import pu_core
from pu_core.cli import main
from pu_core.comparison.groups import comparison_groups
from pu_core.comparison.judging import Contender, JudgingRows, judge
from pu_core.evaluation.catalogue import Basis
from pu_core.evaluation.metrics import auc
from pu_core.review.verdicts import Verdicts
from pu_core.runs.events import Stepped
from pu_core.runs.listing import run_table
from tests.problems import customers, finished_run, give, job, quick, stored_dataset, trained


def later(n=600):
    return customers(n, seed=7).assign(customer_id=lambda rows: "n" + rows["customer_id"])


@pytest.fixture
def evaluate(storage, tmp_path, monkeypatch, capsys):
    """With old.pumodel, which knows one weak column, and new.pumodel."""
    monkeypatch.chdir(tmp_path)
    for name, table in (("old", customers().drop(columns=["spend", "visits"])), ("new", customers(seed=1))):
        shutil.copy(finished_run(storage, table).model_path, f"{name}.pumodel")

    def run(table, line, **options):
        table.to_csv("rows.csv", index=False, **options)
        code = main(["evaluate", *line.split(), "--on", "rows.csv", "--json"])
        printed = capsys.readouterr()
        return json.loads(printed.out) if code == 0 else printed.err

    return run


def test_the_better_model_is_named_and_a_model_ties_with_itself(evaluate):
    table = later()
    for flag, column, basis in (
        ("--truth", "truth", "true-classes"),
        ("--label", "bought", "known-positives"),
    ):
        result = evaluate(table, f"old.pumodel new.pumodel {flag} {column}")
        expected = auc(
            pu_core.load_model("new.pumodel").predict_proba(table)[:, 1], table[column].to_numpy() == 1
        )
        assert (result["best"], result["basis"], result["left_out"]) == (1, basis, 0)
        assert result["models"][1]["auc"] == pytest.approx(expected)
        assert result["advice"].startswith("new.pumodel is the winner")
    result = evaluate(table, "new.pumodel new.pumodel --truth truth")
    assert result["best"] is None
    assert "tie" in result["advice"]


def test_training_rows_are_refused_however_they_are_saved(evaluate):
    seen = customers(seed=1).sample(frac=1, random_state=0).iloc[:, ::-1].rename(columns=str.upper)
    for table in (seen, seen.drop(columns="CUSTOMER_ID")):
        refusal = evaluate(table, "new.pumodel --truth truth", sep=";", decimal=",")
        assert "trained on 500 of these 500 rows" in refusal
    mixed = evaluate(
        pd.concat([customers(seed=1).head(120), later()]), "old.pumodel new.pumodel --truth truth"
    )
    assert mixed["rows"] == 600
    assert mixed["left_out"] == 120
    assert "if only by their IDs" in evaluate(customers(seed=9), "new.pumodel --truth truth")


def test_a_model_from_elsewhere_says_what_cannot_be_known(evaluate, tmp_path, monkeypatch):
    table = customers()
    pu_core.save_model(quick("biased").fit(table[["spend", "visits"]], table["bought"]), "fit.pumodel")
    assert "not at hand" in evaluate(later(), "fit.pumodel --truth truth")["warnings"][0]
    monkeypatch.setenv("PU_STUDIO_HOME", str(tmp_path / "other"))
    assert "trained on 500" in evaluate(customers(seed=1), "new.pumodel --truth truth")


@pytest.mark.parametrize(
    ("table", "line", "message"),
    [
        (later().drop(columns="spend"), "--truth truth", "new.pumodel: The data lacks"),
        (later().assign(bought=0), "--label bought", "0 are marked as positive"),
        (later(), "--label sold", '"sold"'),
        (later(), "--label bought --truth truth", "not allowed with"),
    ],
)
def test_rows_that_cannot_judge_are_refused(evaluate, table, line, message):
    assert message in evaluate(table, f"new.pumodel {line}")


def test_runs_are_judged_on_their_unseen_rows_and_on_an_audit(storage):
    dataset = stored_dataset(
        storage, customers(900), label="bought", roles={"spend": "ignore", "visits": "ignore"}
    )
    weak = trained(storage, dataset, "bagging")
    job(dataset).choose(lambda choices: replace(choices, roles={}))
    strong, held = trained(storage, dataset, "bagging"), trained(storage, dataset)
    contenders = [
        Contender.of_run(each, name) for name, each in (("weak", weak), ("strong", strong), ("held", held))
    ]
    own = JudgingRows.of_run(strong, by_audit=False)
    both = judge(contenders[:2], own, storage.content)
    assert (both.n_rows, both.paired.best) == (900, 1)
    assert both.paired.aucs[1] == pytest.approx(strong.outcome.metrics["true_auc"])
    assert judge(contenders, own, storage.content).n_rows == held.outcome.rows.test

    job(strong).review().start_audit(150)
    rows = Verdicts.now(strong).pending_rows
    give(strong, rows, np.where(strong.rows["truth"][rows], "positive", "negative"))
    audited = judge(contenders[:2], JudgingRows.of_run(strong, by_audit=True), storage.content)
    assert (audited.basis, audited.n_rows, audited.paired.best) == (Basis.AUDIT, 150, 1)


def test_a_stopped_run_does_not_replace_a_complete_one_and_names_are_kept(storage):
    complete = finished_run(storage)
    complete.rename("March")
    stopped = finished_run(
        storage, listener=lambda run, event: isinstance(event, Stepped) and run.request_stop()
    )

    def only(runs):
        (group,) = comparison_groups(storage, runs)
        (configuration,) = group.configurations
        return configuration

    assert only(storage.runs()).finished[0].run == complete
    assert only(storage.runs()).name.startswith("March (")
    assert only([stopped]).name.endswith(", stopped early")
    assert run_table([stopped, complete])["State"].tolist() == ["stopped early", "finished"]
