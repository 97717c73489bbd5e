"""Reading options, from the command line to a model that remembers them."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import pu_core
from pu_core.cli import main
from pu_core.runs.results import Results
from tests.problems import customers

TABLE = customers(300).drop(columns="truth")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def command(line):
        quick = " --method biased --set model=linear --prior 0.4 --out m.pumodel" * line.startswith("train")
        code, printed = main((line + quick).split()), capsys.readouterr()
        assert code == 0, printed.err
        return printed.err

    return command


def test_every_other_value_can_mark_a_positive_also_without_a_header(run, storage):
    sources = [f"source {number}" if known else "-9999" for number, known in enumerate(TABLE["bought"])]
    TABLE.assign(bought=sources).to_csv("a.csv", index=False, header=False)
    run("train a.csv --no-header --label 5 --unlabeled -9999 --save-spec s.json")
    TABLE.assign(bought=sources)[:200].to_csv("b.csv", index=False, header=False)
    run("train b.csv --no-header --spec s.json")
    counts = [Results(storage, each).labels.n_labeled for each in storage.runs()]
    assert counts == [TABLE["bought"][:200].sum(), TABLE["bought"].sum()]


def test_a_rows_score_does_not_depend_on_its_neighbours(run, tmp_path):
    amounts = TABLE["spend"].fillna(1200).map("{:_.2f}".format).str.replace(".", ",").str.replace("_", ".")
    days = pd.date_range("2026-01-01", periods=300).strftime("%d/%m/%Y")
    TABLE.assign(spend=amounts, day=days).to_csv("a.csv", index=False, sep=";")
    run("train a.csv --label bought")
    scores = []
    for row in ("1.700,1.5,South,01/02/2026", "1700,1.5,South,2026-02-01"):
        (tmp_path / "b.csv").write_text(f"spend,visits,region,day\n{row}\n")
        run("score m.pumodel b.csv --out s.csv")
        scores.append(pd.read_csv("s.csv")["score"][0])
    assert scores[0] == scores[1]


def test_a_code_for_missing_draws_a_warning_and_can_be_declared(run):
    coded = TABLE.assign(visits=TABLE["visits"].mask(TABLE.index < 9, -9999))
    coded.to_csv("coded.csv", index=False)
    coded.replace(-9999, np.nan).to_csv("blank.csv", index=False)
    assert '"-9999" repeats far from all other values' in run("train coded.csv --label bought")
    run("train blank.csv --label bought")
    assert "far outside the training range" in run("score m.pumodel coded.csv --out s.csv")
    run("score m.pumodel blank.csv --out expected.csv")
    run("train coded.csv --label bought --missing -9999")
    assert "far outside" not in run("score m.pumodel coded.csv --out s.csv")
    pd.testing.assert_frame_equal(pd.read_csv("s.csv"), pd.read_csv("expected.csv"))

    expected, model = pd.read_csv("expected.csv")["score"], pu_core.load_model("m.pumodel")
    for rows in (coded, coded[list(model.preprocessor.input_order)].to_numpy()):
        np.testing.assert_allclose(model.predict_proba(rows)[:, 1], expected, atol=1e-6)
    assert (coded["visits"] == -9999).sum() == 9  # the caller's table is not changed
    run("export m.pumodel --onnx onnx")
    subprocess.run([sys.executable, "onnx/score.py", "coded.csv", "onnx.csv"], check=True)
    np.testing.assert_allclose(pd.read_csv("onnx.csv")["score"], expected, atol=1e-4)


def test_values_below_a_detection_limit_are_numbers_with_a_note(run, storage):
    TABLE.assign(visits=[f"<{abs(each)}" if each < 0.7 else each for each in TABLE["visits"]]).to_csv(
        "a.csv", index=False
    )
    assert "gave only a limit" in run("train a.csv --label bought")
    assert Results(storage, storage.runs()[0]).spec.data.features["visits"] == "number"


def test_a_folders_name_serves_as_the_label(run, storage, tmp_path):
    rng = np.random.default_rng(0)
    for number in range(40):
        (folder := tmp_path / "set" / ("cats" if number < 10 else "others")).mkdir(
            parents=True, exist_ok=True
        )
        Image.fromarray(rng.integers(255, size=(8, 8), dtype=np.uint8)).save(folder / f"{number}.png")
    line = "train set --label cats --method nnpu --set network=cnn --set epochs=1 --set batches_per_epoch=1"
    assert main([*line.split(), "--prior", "0.3", "--out", "m.pumodel"]) == 0
    assert Results(storage, storage.runs()[0]).labels.n_labeled == 10


def test_the_onnx_script_reads_rows_that_end_in_a_comma_and_guards_every_id(run, tmp_path):
    TABLE.to_csv("a.csv", index=False)
    run("train a.csv --label bought")
    run("export m.pumodel --onnx out")
    header, *rows = TABLE.head(5).to_csv(index=False).splitlines()
    rows[0] = rows[0].replace("00000", '"a\r=1+1"')
    (tmp_path / "b.csv").write_bytes("".join([f"{header}\n", *(f"{row},\n" for row in rows)]).encode())
    subprocess.run([sys.executable, "out/score.py", "b.csv", "onnx.csv"], check=True)
    run("score m.pumodel b.csv --out s.csv")
    np.testing.assert_allclose(pd.read_csv("onnx.csv")["score"], pd.read_csv("s.csv")["score"], atol=1e-4)


def test_a_stray_unit_draws_a_warning(run):
    TABLE.assign(visits=["3 mio", *TABLE["visits"][1:]]).to_csv("a.csv", index=False)
    assert '1 cell such as "3 mio" had a unit' in run("train a.csv --label bought")
    assert '1 cell such as "3 mio" had a unit' in run("score m.pumodel a.csv --out s.csv")
