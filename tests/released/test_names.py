"""What the released docs/reference.md and docs/methods.md name stays. Nothing else is pinned."""

import inspect
import json
import re

import pandas as pd
import pytest

import pu_core
from pu_core.cli import main
from pu_core.execution.doctor import DeviceReport, Diagnosis
from pu_core.methods.registry import METHODS
from tests.pages.driving import labelled
from tests.problems import blobs, customers, finished_run, stored_dataset
from tests.released.manual import commands, parsed, printed

READING = """--decimal , --dates day-first --separator ';' --encoding utf-8 --header-row 2 --no-header
    --missing 9 --sheet NAME --second-sheet NAME --table NAME --query SQL --events PATH --cutoff DATE
    --edges FILE"""
OPTIONS = f"""{READING} --label COL --positive A --positive B --unlabeled A --unlabeled B --positives PATH
    --positive-event any --negatives PATH --sampling single-sample --sampling case-control
    --labelling typical --labelling biased --labelling unsure --loyal COL --loyal-value VALUE
    --loyal-file FILE --loyal-prior 0.1 --id COL --truth COL --ignore COL --feature COL --type COL=text
    --events-time COL --events-id COL --group COL --time COL --drop-duplicates --method NAME --set KEY=VALUE
    --prior 0.2 --prior-estimator NAME --seed 1 --device auto --device cpu --device cuda --device mps
    --spec FILE.json --json"""
BEYOND_THE_SYNOPSIS = {
    "train": f"{OPTIONS} --ranking FILE.csv --cross-fit --exclude PATH --save-spec FILE.json",
    "compare": OPTIONS,
    "score": READING,
    "evaluate": READING,
}
PLACEHOLDERS = {r"\[OPTIONS\]|\.\.\.|[][]": "", r"\b[NK]\b": "2", "--device NAME": "--device cpu"}

METHOD_NAMES = """auto policy-weighter policy-separator nnpu upu nnpu-mixup dist-pu elkan-noto p3mix
    rank-pruning spy pmpu vpu tedn contrastive lbe pusb sar-em pnu double-pu pc-pul lp-pul pu-lp rcsvm ccrne
    mcls biased supervised bagging"""
SETTINGS = {  # by the methods that have them, as they are written after --set
    "auto": "time_budget=300",
    "policy-weighter policy-separator nnpu upu pnu nnpu-mixup p3mix dist-pu vpu tedn pusb": (
        "keep=last batches_per_epoch=0 corruption=0 averaging=0"
    ),
    "biased supervised elkan-noto bagging spy rank-pruning pmpu": "model=trees model=linear model=mlp",
    "policy-weighter policy-separator": "threshold=prior",
    "nnpu upu": "warmup_epochs=0 model=linear loss=logistic",
    "nnpu": "beta=0 gamma=1 imbalanced=true balanced_prior=0.5",
    "pnu": "eta=-1 eta=0 eta=1 non_negative=false",
    "elkan-noto": "variant=weighted",
    "contrastive": (
        "loss=pucl loss=sscl loss=scl-pu loss=punce loss=mcl loss=dcl"
        " probe=auto probe=pupl cluster_on=encoder"
    ),
    "p3mix": "unlabeled_weight=1 confidence=0.6 variant=c variant=e variant=plain",
    "lbe": "model=linear model=mlp",
    "sar-em": "propensity_columns=age",
}


@pytest.mark.parametrize("synopsis", commands("reference.md"), ids=lambda line: line.split()[0].strip("[]"))
def test_every_command_takes_its_flags(synopsis):
    for placeholder, value in PLACEHOLDERS.items():
        synopsis = re.sub(placeholder, value, synopsis)
    command = synopsis.split()[0]
    for either in (r"\1", r"\2"):
        line = re.sub(r"\((.*) \| (.*)\)", either, synopsis)
        assert parsed(f"{line} {BEYOND_THE_SYNOPSIS.get(command, '')}").command == command


def test_evaluate_takes_the_value_of_the_unlabeled():
    assert parsed("evaluate MODEL.pumodel --on DATA --label COL --unlabeled no").unlabeled == ["no"]


def test_no_command_means_the_dashboard(monkeypatch):
    opened = []
    monkeypatch.setattr("pu_core.cli._app", opened.append)
    assert (main([]), main(["--port", "8600"])) == (0, 0)
    assert [arguments.port for arguments in opened] == [None, 8600]


def test_training_keeps_its_json_keys_and_scoring_its_columns(tmp_path, monkeypatch):
    """The keys of review and evaluate, and the other score files, are checked with their examples."""
    monkeypatch.chdir(tmp_path)
    customers().drop(columns="customer_id").to_csv("shop.csv", index=False)
    first = json.loads(printed("train shop.csv --label bought --method biased --out m.pumodel --json"))
    printed(f"review {first['run_id']} --out audit.csv --audit")
    audit = pd.read_csv("audit.csv")
    audit.assign(verdict=(audit["visits"] > 1.4).astype(int)).to_csv("audit.csv", index=False)
    printed(f"review {first['run_id']} --answers audit.csv")
    second = json.loads(printed(f"retrain {first['run_id']} --out m.pumodel --json"))
    keys = {"run_id", "method", "prior", "warnings", "metrics", "intervals", "grades", "unsettled", "hidden"}
    for result in (first, second):
        assert keys <= set(result)
        assert set(result["grades"].values()) <= {"audit", "true-classes", "known-positives", "prior"}
    assert (first["basis"], second["basis"]) == ("typical-positives", "audit")
    assert ("audited_prior" in first, "audited_prior" in second) == (False, True)
    printed("score m.pumodel shop.csv --out scores.csv")
    assert list(pd.read_csv("scores.csv")) == ["row", "score", "predicted"]


def test_the_doctor_keeps_its_json_keys(monkeypatch):
    diagnosis = Diagnosis(devices=[DeviceReport("cpu", "A CPU", usable=True)], advice=["None."])
    monkeypatch.setattr(Diagnosis, "make", lambda: diagnosis)
    result = json.loads(printed("doctor --json"))
    assert result["advice"] == ["None."]
    assert {"device", "name", "usable", "checks"} <= set(result["devices"][0])


def test_every_python_name_takes_its_arguments(tmp_path):
    X, s, truth = blobs(200)
    classifier = pu_core.make_classifier(name="biased", model="linear").fit(X, s)
    assert pu_core.pu_scorer(classifier, X, s) > 0.75
    pu_core.save_model(classifier=classifier, path=tmp_path / "m.pumodel")
    model = pu_core.load_model(path=tmp_path / "m.pumodel")
    assert model.predict_proba(X) == pytest.approx(classifier.predict_proba(X), abs=1e-6)
    assert model.predict(X).tolist() == classifier.predict(X).tolist()
    prior = pu_core.estimate_prior(X=X, s=s, sampling="single-sample", estimator="elkan-noto")
    assert prior.value == pytest.approx(truth.mean(), abs=0.15)
    with pytest.raises(pu_core.InputError):
        pu_core.read_images(path=tmp_path / "missing")
    assert {"groups", "time", "verdicts", "loyal", "edges"} <= set(
        inspect.signature(classifier.fit).parameters
    )
    for function in (model.predict_proba, model.predict):
        assert "edges" in inspect.signature(function).parameters


def test_every_method_keeps_its_name():
    assert set(METHOD_NAMES.split()) <= set(pu_core.list_methods())


@pytest.mark.parametrize("methods", SETTINGS)
def test_every_setting_keeps_its_name_and_choices(methods):
    for method in methods.split():
        for key, text in (pair.split("=") for pair in SETTINGS[methods].split()):
            value = METHODS[method].setting(key).parse(text)
            assert pu_core.make_classifier(method, **{key: value}).get_params()[key] == value


@pytest.mark.parametrize("page", ["data", "train", "compare", "explore", "review", "use"])
def test_every_page_keeps_its_address(visit, page):
    assert visit(page).title[0].value == page.capitalize()


def test_an_address_says_what_a_page_shows(visit, storage):
    """test_workspace.py follows ?run=."""
    for dataset in (stored_dataset(storage), stored_dataset(storage, customers(seed=1))):
        assert labelled(visit("data", dataset=dataset.id).selectbox, "Data set").value == dataset.id
    finished_run(storage)
    assert labelled(visit("compare", view="models").segmented_control, "View").value == "models"
    assert labelled(visit("compare", comparison="all").selectbox, "Comparison").value == "all"
