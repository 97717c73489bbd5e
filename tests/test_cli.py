import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pu_core import load_model
from pu_core.cli import main
from pu_core.evaluation.metrics import auc
from pu_core.io.tables.reader import read_file
from tests.problems import circles, customers, readers
from tests.shapes import bars, saved, sorted_files, written

TRAIN = "train shop.csv --label bought --out m.pumodel"


@pytest.fixture(autouse=True)
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    customers().to_csv("shop.csv", index=False)


@pytest.fixture
def cli(capsys):
    def call(line):
        code = main(line.split())
        return code, *capsys.readouterr()

    return call


def read(name):
    return pd.read_csv(name, dtype={"customer_id": str})


def test_train_then_score_in_a_new_process_then_list(cli):
    code, out, progress = cli(f"{TRAIN} --id customer_id --truth truth --ranking ranking.csv --json")
    result = json.loads(out)
    assert code == 0
    assert "%" in progress
    assert result["prior"] == pytest.approx(0.4, abs=0.1)
    assert result["metrics"]["true_auc"] > 0.95
    assert list(read("ranking.csv")) == ["customer_id", "score", "predicted"]

    command = [sys.executable, "-m", "pu_core.cli", "score", "m.pumodel", "shop.csv", "--out", "all.csv"]
    subprocess.run(command, check=True, capture_output=True)
    scored = read("all.csv")
    stored = pd.read_parquet(Path("workspace/runs") / result["run_id"] / "rows.parquet")
    assert scored["customer_id"].tolist() == customers()["customer_id"].tolist()
    np.testing.assert_allclose(scored["score"], stored["score"], atol=1e-12)

    assert cli("score m.pumodel shop.csv --out top.csv --top 5")[0] == 0
    assert read("top.csv")["score"].tolist() == scored["score"].nlargest(5).tolist()
    assert [run["run_id"] for run in json.loads(cli("runs --json")[1])] == [result["run_id"]]
    assert "finished" in cli("runs")[1]


def test_the_plain_report_says_what_rests_on_the_prior(cli):
    out = cli(f"{TRAIN} --prior 0.4 --sampling case-control")[1]
    assert "Rests on the prior" in out
    assert "makes the prior 40.0%" in " ".join(out.split())


def test_column_order_and_letter_case_change_neither_training_nor_scoring(cli):
    customers().iloc[:, ::-1].rename(columns=str.upper).to_csv("other.csv", sep=";", decimal=",", index=False)
    cli(TRAIN)
    cli(TRAIN.replace("shop", "other").replace("m.pumodel", "n.pumodel"))
    cli("score m.pumodel other.csv --out m.csv")
    cli("score n.pumodel shop.csv --out n.csv")
    np.testing.assert_allclose(read("m.csv")["score"], read("n.csv")["score"], atol=1e-9)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (TRAIN.replace("shop", "none"), "0 known positives"),
        (TRAIN.replace("shop", "all"), "0 unlabeled rows"),
        (TRAIN.replace("shop", "empty"), "is empty"),
        (TRAIN.replace("shop", "absent"), "no file"),
        (TRAIN.replace("bought", "sold"), 'no column "sold"'),
        (TRAIN.replace("m.pumodel", "shop.csv"), "overwritten"),
        (TRAIN.replace("m.pumodel", "no/m.pumodel"), "folder that exists"),
        (f"{TRAIN} --positive maybe", '"maybe"'),
        (f"{TRAIN} --prior 0.01", "lowest possible"),
        (f"{TRAIN} --prior 30", "0.2 for 20%"),
        (f"{TRAIN} --prior much", "--prior"),
        (f"{TRAIN} --method magic", "no method"),
        (f"{TRAIN} --method supervised --ignore truth", "true classes"),
        (f"{TRAIN} --set folds=many", "whole number"),
        (f"{TRAIN} --set depth", "KEY=VALUE"),
        (f"{TRAIN} --encoding klingon", "klingon"),
        ("score empty.csv shop.csv --out s.csv", "damaged"),
        ("score absent.pumodel shop.csv --out s.csv", "Cannot open"),
        ("--port 70000", "no port"),
    ],
)
def test_bad_input_exits_2_with_one_message_and_writes_nothing(cli, line, cause):
    customers().assign(bought=0).to_csv("none.csv", index=False)
    customers().assign(bought=1).to_csv("all.csv", index=False)
    Path("empty.csv").touch()
    code, out, message = cli(line)
    assert (code, out, message.count("\n")) == (2, "", 1)
    assert cause in message
    assert not [*Path().glob("*.pumodel"), *Path().glob("s.csv"), *Path().glob("workspace/runs/*")]


def test_scoring_names_a_missing_column(cli):
    cli(TRAIN)
    customers().drop(columns="visits").to_csv("new.csv", index=False)
    code, _, message = cli("score m.pumodel new.csv --out s.csv")
    assert code == 2
    assert '"visits"' in message


def test_images_train_from_two_folders_and_a_new_folder_is_scored(cli):
    images, s, _ = bars(side=8)
    written(Path("set"), {**sorted_files(images, s), "unlabeled/broken.png": b""})
    network = "--method nnpu --prior 0.3 --set network=cnn --set epochs=6 --set batch_size=32"
    code, out, _ = cli(f"train set/unlabeled --positives set/positive --out m.pumodel {network} --json")
    assert (code, json.loads(out)["sampling"]) == (0, "case-control")
    assert "broken.png" in json.loads(out)["warnings"][0]

    new, _, truth = bars(40, side=8, seed=1)
    written(Path("new"), {f"{number:02d}.png": saved(image) for number, image in enumerate(new)})
    assert cli("score m.pumodel new --out s.csv")[0] == 0
    assert read("s.csv")["file"][1] == "01.png"
    assert (read("s.csv")["predicted"] == truth).mean() > 0.8
    np.testing.assert_allclose(load_model("m.pumodel").predict_proba("new")[:, 1], read("s.csv")["score"])
    assert "trained on images" in cli("score m.pumodel shop.csv --out s.csv")[2]


def test_class_folders_raise_a_question_that_positive_settles(cli):
    images, *_ = bars(60, side=8)
    written(Path("set"), {f"{'abc'[n % 3]}/{n}.png": saved(image) for n, image in enumerate(images)})
    train = "train set --out m.pumodel --method biased --prior 0.3 --set network=cnn --set epochs=1"
    assert 'It holds "a", "b", "c"' in cli(train)[2]
    assert cli(f"{train} --positive a --positive b --ranking r.csv")[0] == 0
    assert set(read("r.csv")["file"].str[0]) == {"c"}


def test_compare_ranks_methods_with_the_yardsticks(cli):
    for_images = "--method nnpu --set network=cnn"
    assert cli(f"compare shop.csv --label bought {for_images}")[0] == 2
    code, out, _ = cli("compare shop.csv --label bought --method auto --seeds 1 --set folds=2 --json")
    board = json.loads(out)["leaderboard"]
    assert code == 0
    assert {entry["method"] for entry in board} == {"auto", "biased", "supervised"}
    assert [board[0]["verdict"], board[-1]["verdict"]] == ["best", "ceiling"]
    assert board[0]["intervals"]["auc"][0] <= board[0]["metrics"]["auc"] <= 1


def test_the_customer_job_from_two_files_to_next_month(cli):
    table = customers(1500)
    table.assign(last_order=np.where(table["bought"], "2026-03-14", "")).drop(columns="bought").to_csv(
        "all.csv", index=False
    )
    Path("buyers.txt").write_text("\n".join([*table["customer_id"][table["bought"] == 1], "X1"]))
    train = "train all.csv --positives buyers.txt --out m.pumodel --json"
    told = json.loads(cli(f"{train} --method biased")[1])
    assert '"last_order" is left out' in " ".join(told["notes"])
    assert '1 unmatched ("X1")' in " ".join(told["warnings"])

    line = (
        "--ignore last_order --method elkan-noto --set rounds=30 --seed 3 --ranking best.xlsx --save-spec "
        "s.json"
    )
    first = json.loads(cli(f"{train} {line}")[1])
    assert "label away" not in " ".join(first["warnings"])
    assert set(read_file(Path("best.xlsx")).cells["customer_id"]) == set(
        table["customer_id"][table["bought"] == 0]
    )
    again = json.loads(cli(f"{train} --spec s.json")[1])
    assert (again["method"], again["seed"], again["metrics"]) == ("elkan-noto", 3, first["metrics"])

    assert cli("score m.pumodel all.csv --out top.csv --top 5 --reasons 2")[0] == 0
    assert pd.read_csv("top.csv")["reason 1"].str.match("(spend|visits|region) is ").all()
    assert cli(f"report {first['run_id']} --out r.html --top 300")[0] == 0
    assert "The best 300 rows in all.csv" in Path("r.html").read_text(encoding="utf-8")
    assert cli("export m.pumodel --onnx onnx")[0] == 0
    assert Path("onnx/model.onnx").exists()


def test_scoring_in_batches_changes_nothing(cli, monkeypatch):
    cli(f"{TRAIN} --method biased")
    lines = [
        "score m.pumodel shop.csv --out {} --reasons 1",
        "score m.pumodel shop.csv --out {} --top 9 --reasons 1",
    ]
    for line in lines:
        monkeypatch.setattr("pu_core.io.tables.grid._BATCH_CELLS", 10**6)
        cli(line.format("whole.csv"))
        monkeypatch.setattr("pu_core.io.tables.grid._BATCH_CELLS", 1500)
        cli(line.format("parts.csv"))
        whole, parts = (
            pd.read_csv(name).map(lambda cell: str(cell).lower()) for name in ("whole.csv", "parts.csv")
        )
        assert whole.equals(parts)


def test_double_pu_from_columns_or_from_separate_files(cli):
    table = readers(1500).assign(id=[f"r{n}" for n in range(1500)])
    table.to_csv("one.csv", index=False)
    table.drop(columns=["bought", "card"]).to_csv("all.csv", index=False)
    for column in ("bought", "card"):
        table["id"][table[column] == 1].to_csv(f"{column}.csv", index=False)
    rest = "--method double-pu --set epochs=10 --out m.pumodel --json"
    one = json.loads(cli(f"train one.csv --label bought --loyal card {rest}")[1])
    apart = json.loads(cli(f"train all.csv --positives bought.csv --loyal-file card.csv {rest}")[1])
    assert (one["loyal_prior"], one["metrics"]) == (apart["loyal_prior"], apart["metrics"])
    assert one["metrics"]["true_auc"] > 0.95
    code, _, said = cli(f"train one.csv --label bought --loyal card --prior 0.4 --loyal-prior 0.45 {rest}")
    assert (code, "impossible together" in said) == (2, True)


def test_a_graph_model_says_that_it_needs_edges(cli):
    for name, table in zip(("nodes.csv", "edges.csv"), circles(), strict=True):
        table.to_csv(name, index=False)
    assert cli("train nodes.csv --label bought --edges edges.csv --method pc-pul --out m.pumodel")[0] == 0
    code, _, said = cli("score m.pumodel nodes.csv --out s.csv")
    assert (code, "--edges" in said, Path("s.csv").exists()) == (2, True, False)
    assert cli("score m.pumodel nodes.csv --edges edges.csv --out s.csv")[0] == 0
    assert auc(pd.read_csv("s.csv")["score"], circles()[0]["truth"] == 1) > 0.95


def test_the_buyers_may_be_another_sheet_of_the_same_workbook(cli):
    shop = customers()
    buyers = shop["customer_id"][shop["bought"] == 1]
    with pd.ExcelWriter("shop.xlsx") as book:
        shop.drop(columns="bought").to_excel(book, sheet_name="All", index=False)
        buyers.to_excel(book, sheet_name="Buyers", index=False)
    line = (
        "train shop.xlsx --positives shop.xlsx --second-sheet buyers --method biased --out m --ranking r.csv"
    )
    assert cli(line)[0] == 0
    assert set(read("r.csv")["customer_id"]) == set(shop["customer_id"]) - set(buyers)


def test_settings_from_a_graph_need_edges_again(cli):
    for table, name in zip(circles(), ("shop.csv", "edges.csv"), strict=True):
        table.to_csv(name, index=False)
    assert cli(f"{TRAIN} --method biased --edges edges.csv --save-spec s.json")[0] == 0
    code, _, message = cli("train shop.csv --spec s.json --out again")
    assert (code, "edge list too" in message) == (2, True)
