"""What is said of a run's figures, and of how its positives became known."""

import ast
import json
import re
from pathlib import Path

import numpy as np
import pytest

import pu_core
from pages.components.common.text import message
from pu_core.cli import main
from pu_core.data.labels import Labels
from pu_core.data.sampling import PriorEstimate
from pu_core.lists.shortlist import Shortlist
from pu_core.priors.labelling import LabellingCheck
from pu_core.priors.words import in_rows, labelling_in_words
from pu_core.report.figures import RunFigures
from pu_core.runs.ranking import Ranking
from pu_core.runs.spec import on_new_data, spec_bytes
from tests.problems import customers, report_of, stored_dataset, trained

LABELS = Labels.plain(np.arange(20_000) < 1000, "single-sample")


def test_the_hidden_count_has_its_condition_unless_the_known_ones_are_typical():
    estimate = PriorEstimate(0.155, 0.129, 0.2)
    words = in_rows(estimate, LABELS, "row", may_be_biased=True)
    assert words.startswith(
        "About 2,100 of your 19,000 unlabeled rows are positive if the known ones are typical"
    )
    assert "there are more: up to 7,200" in words
    assert "typical" not in in_rows(estimate, LABELS, "row", may_be_biased=False)
    assert "Give the prior, or audit" in in_rows(PriorEstimate(0.155, 0.06, 0.6), LABELS, "row", True)


@pytest.mark.parametrize("conclusive", [False, True])
def test_the_bias_check_never_reads_as_an_all_clear(conclusive):
    assert labelling_in_words(LabellingCheck(0.9, conclusive, 0), None).startswith("This check cannot tell")


def test_the_command_grades_its_figures_and_follows_the_labelling(storage, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    customers(1500).drop(columns="truth").to_csv("shop.csv", index=False)

    def train(options):
        assert main(f"train shop.csv --label bought --out m.pumodel --set folds=3 {options}".split()) == 0
        return " ".join(capsys.readouterr().out.split())

    printed = train("")
    for words in (
        "there are more",
        "Seen on known positives",
        "Rests on the prior",
        "cut-off of 0.5",
        "everything negative",
    ):
        assert words in printed
    assert "measured" not in printed.lower()
    assert "there are more" not in train("--labelling typical")
    result = json.loads(train("--labelling biased --json"))
    assert result["labelling"] == "biased"
    assert (result["grades"]["recall"], result["grades"]["auc"]) == ("known-positives", "prior")
    assert result["hidden"]["low"] <= result["hidden"]["value"]
    assert any("the list favours those that resemble them" in warning for warning in result["warnings"])
    assert len(storage.datasets.all()) == 1  # so that the answer loses no verdict


def test_named_columns_reach_the_report_and_the_saved_settings(storage):
    table = customers().drop(columns="truth")
    dataset = stored_dataset(
        storage, table, label="bought", labelling="biased", labelling_columns=("SPEND", "gone")
    )
    results = trained(storage, dataset)
    report = report_of(Shortlist(Ranking(results), 100)).decode().partition("<body>")[2]
    assert "Recall by spend" in report
    assert "the list favours those that resemble them" in report
    assert "Measured" not in report
    assert on_new_data(spec_bytes(results.spec), "s.json", table, "t").data.labelling_columns == ("spend",)


def test_a_handful_of_held_out_positives_gives_no_best_guess(storage):
    table = customers(3000).assign(bought=lambda rows: rows["truth"] * (rows["truth"].cumsum() <= 15))
    figures = RunFigures.of(trained(storage, stored_dataset(storage, table, label="bought"))).figures()
    assert figures[0].headline == "Too few to say"
    # This one needs the prior too, and which doubt comes first varies with the platform's trees.
    assert figures[2].headline in ("Too few to say", "Not settled")
    assert all("audit 200 rows" in " ".join(figure.notes) for figure in figures[:3:2])


def test_no_message_on_a_page_names_a_flag():
    package = Path(pu_core.__file__).parent
    for_operators = {
        "devices.py",
        "locations.py",
        "cluster.py",
        "findings.py",
        "inputs.py",
        "login.py",
        "service.py",
    }
    for path in package.rglob("*.py"):
        if path.parent.name not in ("cli", "studio") and path.name not in for_operators:
            tree = ast.parse(path.read_text(encoding="utf-8"))
            docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
            pieces = {
                each for node in ast.walk(tree) if isinstance(node, ast.JoinedStr) for each in node.values
            }
            for node in set(ast.walk(tree)) - docstrings - pieces:
                parts = node.values if isinstance(node, ast.JoinedStr) else [node]
                text = "".join(str(each.value) if isinstance(each, ast.Constant) else "x" for each in parts)
                assert not re.search("(?<![a-z-])--[a-z]", message(text).replace("\\", "")), path
