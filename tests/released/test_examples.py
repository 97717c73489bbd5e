"""The released manual's examples run word for word, and give what it says. Each page has one test."""

import json
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from pu_core.cli import main
from tests.problems import customers
from tests.released.manual import EXAMPLES, commands, parsed, printed, words
from tests.shapes import bars, saved, skip_without_encoder, written

SAMPLES = Path(__file__).parents[2] / "sample_data"
SCORES = ["score", "predicted"]
QUICK = "--method biased --set model=linear"


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sample_data").mkdir()


def sample(name, rows=400):
    """Put a sample's first rows where the examples seek it."""
    table = pd.read_csv(SAMPLES / name, nrows=rows)
    table.to_csv(f"sample_data/{name}", index=False)
    return table


def check_scores(file, table, more=()):
    """A score file has each row's ID in the order of the input, and ranks well above chance."""
    scores = pd.read_csv(file)
    assert set(scores) == {table.columns[0], *SCORES, *more}
    assert scores.iloc[:, 0].tolist() == table.iloc[:, 0].tolist()
    assert roc_auc_score(table["true_class"], scores["score"]) > 0.65
    return scores


def check_top(top, size, name, reasons):
    assert list(top)[:3] == [name, *SCORES]
    assert top.shape == (size, 3 + reasons)
    assert top["score"].is_monotonic_decreasing
    assert top.iloc[:, 3].notna().any()


def check_ranking(file, unlabeled):
    ranking = pd.read_csv(file)
    assert sorted(ranking.iloc[:, 0]) == sorted(unlabeled)
    assert ranking["score"].is_monotonic_decreasing


def test_no_page_lacks_its_test():
    tests = {"test_" + Path(page).stem.lower().replace("-", "_") for page in EXAMPLES}
    assert tests <= set(globals())


def test_readme():
    train, score = commands("README.md")
    table = sample("customers.csv")
    printed(train)
    check_ranking("best.csv", table["customer_id"][table["bought_premium"].isna()])
    printed(score)
    check_scores("scores.csv", table)


def test_tutorial():
    train, score, train_again, export = commands("tutorial.md")
    table = sample("customers.csv")
    printed(train)
    check_ranking("best.csv", table["customer_id"][table["bought_premium"].isna()])
    printed(score)
    check_top(pd.read_excel("top.xlsx", engine="calamine"), 200, "customer_id", reasons=3)
    printed(train_again)
    for model in ("shop", "again"):
        printed(f"score {model}.pumodel sample_data/customers.csv --out {model}.csv")
    pd.testing.assert_frame_equal(check_scores("again.csv", table), pd.read_csv("shop.csv"))
    printed(export)
    files = {"score.py", "model.onnx", "preparing", "preprocessing.json", "requirements.txt", "README.txt"}
    assert files <= {path.name for path in Path("shop-onnx").iterdir()}


def test_files():
    (script,) = commands("files.md", "python")
    sample("customers.csv")
    printed(f"train sample_data/customers.csv --label bought_premium {QUICK} --out m.pumodel")
    printed("score m.pumodel sample_data/customers.csv --out own.csv")
    printed("export m.pumodel --onnx onnx")
    line = script.replace("DATA", "../sample_data/customers.csv")
    subprocess.run([sys.executable, *words(line)], cwd="onnx", check=True)
    scores = pd.read_csv("onnx/scores.csv")
    assert list(scores) == ["row", "id", *SCORES]
    assert scores["score"].tolist() == pytest.approx(pd.read_csv("own.csv")["score"].tolist(), abs=1e-4)


def test_comparing():
    compare, evaluate = commands("comparing.md")
    sample("customers.csv", 150)
    assert "AUC" in printed(compare)
    runs = json.loads(printed("runs --json"))
    for method in ("auto", "nnpu", "biased", "supervised"):
        assert [run["state"] for run in runs if run["method"] == method] == ["finished"] * 3

    table = customers(600)
    table[:200].to_csv("march.csv", index=False)
    table[200:400].to_csv("april.csv", index=False)
    table[400:].assign(bought=table["truth"]).to_csv("may.csv", index=False)
    printed(f"train march.csv --label bought --ignore spend --ignore visits {QUICK} --out march.pumodel")
    printed(f"train april.csv --label bought {QUICK} --out april.pumodel")
    assert {"march", "april"} <= set(re.findall(r"\w+", printed(evaluate)))
    result = json.loads(printed(f"{evaluate} --json"))
    assert [{"auc", "interval", "gap"} <= set(model) for model in result["models"]] == [True, True]
    assert result["best"] == 1


def test_databases():
    train_on_server, score, train_on_events, score_on_events = commands("databases.md")
    assert parsed(train_on_server).positives == "SELECT id FROM buyers"
    table = customers(300).rename(columns={"customer_id": "id"}).assign(active=[0, 1, 1] * 100)
    with closing(sqlite3.connect("shop.db")) as database:
        table.drop(columns=["bought", "truth"]).to_sql("customers", database, index=False)
        table.query("bought == 1")[["id"]].to_sql("buyers", database, index=False)
        printed(train_on_server.replace("postgresql://ann@localhost/shop", "shop.db"))
        printed(score)
        scores, active = pd.read_sql("SELECT * FROM scores", database), table.query("active == 1")
    assert list(scores) == ["id", *SCORES]
    assert scores["id"].tolist() == active["id"].tolist()
    assert roc_auc_score(active["truth"], scores["score"]) > 0.9

    members, orders = sample("members.csv"), pd.read_csv(SAMPLES / "members-orders.csv.gz")
    orders = orders[orders["member_id"].isin(members["member_id"])]
    orders.to_csv("sample_data/members-orders.csv.gz", index=False)
    printed(train_on_events)
    printed(score_on_events)
    check_scores("scores.csv", members)


def test_double_pu():
    (train,) = commands("double-pu.md")
    table = sample("subscribers.csv", 500)
    printed(train)
    printed("score offer.pumodel sample_data/subscribers.csv --out scores.csv")
    scores = check_scores("scores.csv", table, more=["loyal"])
    assert (scores["loyal"] == 1).tolist() == table["loyalty_card"].notna().tolist()
    assert set(scores["predicted"][scores["loyal"] == 1]) == {0}


def test_graphs():
    train, score = commands("graphs.md")
    nodes = sample("network.csv", None)
    sample("network-edges.csv", None)
    printed(train)
    printed(score)
    check_scores("rings.csv", nodes)


def test_images(capsys):
    train, score = commands("images.md")
    images, _, truth = bars(50, side=32)
    examples = truth.nonzero()[0][:12]  # too few for the slow trial of a CNN
    folders = {
        "examples": examples,
        "unsorted": sorted({*range(40)} - {*examples}),
        "new-images": range(40, 50),
    }
    written(Path(), {f"{name}/{n}.png": saved(images[n]) for name, rows in folders.items() for n in rows})
    failed, errors = main(words(train)), capsys.readouterr().err
    if failed and "could not be loaded" in errors:
        skip_without_encoder()
    assert not failed, errors
    check_ranking("best.csv", [f"{n}.png" for n in folders["unsorted"]])
    printed(score)
    scores = pd.read_csv("scores.csv")
    assert list(scores) == ["file", *SCORES]
    assert scores["file"].tolist() == [f"{n}.png" for n in folders["new-images"]]
    assert roc_auc_score(truth[40:], scores["score"]) > 0.9


def test_operating():
    (compare_on_cluster,) = commands("operating.md")
    assert parsed(compare_on_cluster).scheduler == "tcp://127.0.0.1:8786"


def test_reference():
    """Its commands are a synopsis, which test_names.py reads."""
    (program,) = re.findall(r"```python\n(.*?)```", EXAMPLES["reference.md"], re.DOTALL)
    table, names = sample("moons.csv"), {}
    exec(program, names)
    assert 0 < names["prior"].low <= names["prior"].value <= names["prior"].high < 1
    assert roc_auc_score(table["true_class"], names["scores"]) > 0.9


def test_review():
    truth = sample("customers.csv", 600).set_index("customer_id")["true_class"]
    first = json.loads(
        printed(f"train sample_data/customers.csv --label bought_premium {QUICK} --out m.pumodel --json")
    )
    queue, audit, figures, retrain = (
        line.replace("RUN_ID", first["run_id"]) for line in commands("review.md")
    )

    def answer(file):
        batch = pd.read_csv(file)
        classes = truth[batch["customer_id"]]
        batch.assign(verdict=classes.map({1: "yes", 0: "no"}).to_numpy()).to_csv(file, index=False)
        return classes

    printed(queue)
    queued = answer("batch.csv")
    printed(audit)
    audited = answer("audit.csv")
    assert (len(queued), len(audited)) == (50, 200)
    result = json.loads(printed(figures))
    assert (result["reviewed"], result["found"], result["unsure"]) == (250, queued.sum() + audited.sum(), 0)
    assert {"next_batch", "found_90_percent"} <= set(result)
    remaining = result["remaining"]
    assert remaining["low"] <= remaining["value"] <= remaining["high"]
    assert remaining["basis"] == "audit"
    printed(retrain)
    printed("score better.pumodel sample_data/customers.csv --out scores.csv")
    check_scores("scores.csv", truth.reset_index())


def test_text():
    train, score = commands("text.md")
    table = sample("messages.csv").set_index("ticket_id")
    printed(train)
    printed(score)
    top = pd.read_csv("leaving.csv")
    check_top(top, 50, "ticket_id", reasons=1)
    assert table["true_class"][top["ticket_id"]].mean() > 2 * table["true_class"].mean()
