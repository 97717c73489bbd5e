"""Columns that give the label away or name rows, and the one reader behind runs and `fit`."""

import json
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pu_core
from pu_core.data.checks.leaks import leaks_in, tells_label
from pu_core.data.definition import DatasetDefinition
from pu_core.datasets.sources import Sources
from pu_core.errors import InputError
from pu_core.io.tables.options import ReadOptions
from pu_core.io.tables.reader import read_file, read_table
from tests.defaults.inputs import QUICK, listed, people, with_leak
from tests.problems import as_upload, built, job, stored_dataset, trained


def columns_used():
    return pu_core.load_model("m.pumodel").columns


def test_a_clean_run_prints_no_note_and_no_warning(cli):
    people(2000, 200).to_csv("p.csv", index=False)
    printed = cli("train p.csv --id id --label known --out m.pumodel --ranking r.csv")
    printed += cli("score m.pumodel p.csv --out s.csv")
    assert "Note:" not in printed
    assert "Warning:" not in printed


def test_a_leak_is_left_out_unless_it_is_asked_for_and_saved_settings_remember_which(cli):
    with_leak(people()).to_csv("p.csv", index=False)
    assert '"delivery_days" is left out' in cli(f"train p.csv --id id --label known {QUICK}")
    assert columns_used() == ["spend", "visits"]
    assert len(set(listed()[:40]) & set(people()["id"][40:80])) >= 20
    cli(f"train p.csv --id id --label known --feature delivery_days --save-spec s.json {QUICK}")
    assert "delivery_days" in columns_used()
    cli("train p.csv --spec s.json --out m.pumodel")
    assert "delivery_days" in columns_used()


def test_a_column_that_only_now_gives_the_label_away_is_left_out_of_saved_settings(cli):
    people().assign(delivery_days=np.arange(360) % 5).to_csv("january.csv", index=False)
    with_leak(people()).to_csv("february.csv", index=False)
    cli(f"train january.csv --id id --label known --save-spec s.json {QUICK}")
    assert "delivery_days" in columns_used()
    cli("train february.csv --spec s.json --out m.pumodel")
    assert "delivery_days" not in columns_used()


@pytest.mark.parametrize("n_known", [12, 40, 400])
@pytest.mark.parametrize("kind", ["filled", "blank", "amount", "status", "date", "noisy", "nearly"])
def test_every_shape_of_leak_is_found(n_known, kind):
    rng = np.random.default_rng(0)
    known, noise = rng.permutation(3000) < n_known, rng.random(3000)
    leaks = {
        "filled": np.where(known, noise, np.nan),
        "blank": np.where(known, np.nan, noise),
        "amount": np.where(known, 1 + noise, 0),
        "status": pd.Categorical(np.where(known, "delivered", np.where(noise < 0.5, "open", "lost"))),
        "date": np.datetime64("2025-01-01", "s")
        + np.timedelta64(1, "D") * (99 * noise + 200 * known).astype(int),
        "noisy": known + 0.1 * rng.normal(size=3000),
        "nearly": np.where(known | (np.cumsum(~known) <= n_known // 40), noise, np.nan),
    }
    assert leaks_in(pd.DataFrame({kind: leaks[kind]}), known, "single-sample")


@pytest.mark.parametrize(
    ("n_positives", "n_known", "sampling"),
    [
        (60, 20, "single-sample"),
        (100, 50, "single-sample"),
        (1500, 1100, "single-sample"),
        (306, 300, "case-control"),
    ],
)
@pytest.mark.parametrize("kind", ["number", "flag", "category"])
def test_a_perfect_predictor_stays_also_if_positives_are_rare(n_positives, n_known, sampling, kind):
    for seed in range(20):
        rng = np.random.default_rng(seed)
        order = rng.permutation(10_000)
        truth = order < n_positives
        columns = {
            "number": 10 * truth + rng.normal(size=10_000),
            "flag": truth * 1.0,
            "category": pd.Categorical(rng.integers(12, size=10_000) + 12 * truth),
        }
        assert not leaks_in(pd.DataFrame({kind: columns[kind]}), order < n_known, sampling)


def test_what_the_rows_of_one_patient_share_is_no_leak():
    rng, patients = np.random.default_rng(0), np.repeat(np.arange(300), 20)
    inputs = pd.DataFrame({"bmi": rng.normal(size=300)[patients], "town": pd.Categorical(patients)})
    assert list(leaks_in(inputs, patients < 15, "single-sample")) == ["town"]
    assert not leaks_in(inputs, patients < 15, "single-sample", groups=patients)
    assert leaks_in(
        inputs.assign(treated=(patients < 15) * 1.0), patients < 15, "single-sample", patients
    ).keys() == {"treated"}


def test_fit_gives_the_model_of_a_run_on_the_same_messy_table(cli):
    rng = np.random.default_rng(1)
    table = with_leak(people()).assign(
        id=[f"C{number % 300:04d}" for number in range(360)],
        name=[f"Person no {number}" for number in range(360)],
        shop="A",
        postcode=rng.choice(["00501", "10115", "90210"], 360),
        income=[f"{each:,.2f}".translate({44: 46, 46: 44}) for each in rng.uniform(500, 9000, 360)],
        joined=[f"{day:02d}/03/2025" for day in rng.integers(1, 29, 360)],
    )
    table.to_csv("p.csv", index=False)
    cli("train p.csv --label known --out m.pumodel --set folds=3")
    X = table.drop(columns="known")
    with pytest.warns(UserWarning, match="is left out"):
        classifier = pu_core.make_classifier("auto", random_state=0, folds=3).fit(X, table["known"])
    assert set(classifier.left_out_) == {"id", "name", "shop", "delivery_days"}
    assert classifier.model_.preprocessor.kinds["postcode"] == "category"
    np.testing.assert_allclose(classifier.predict_proba(X), pu_core.load_model("m.pumodel").predict_proba(X))

    # These cells could be read in two ways, and are read as they were in training.
    new = X.head(5).assign(income="1.900", joined="02/03/2025")
    new.to_csv("new.csv", index=False)
    pu_core.save_model(classifier, "fitted.pumodel")
    cli("score fitted.pumodel new.csv --out s.csv")
    expected = classifier.predict_proba(new.assign(income=1900, joined="2025-03-02"))[:, 1]
    np.testing.assert_allclose(classifier.predict_proba(new)[:, 1], expected)
    np.testing.assert_allclose(pd.read_csv("s.csv")["score"], expected)
    assert not np.allclose(classifier.predict_proba(new.assign(income=1.9))[:, 1], expected)


def test_an_array_keeps_its_width_when_a_column_is_left_out():
    table = with_leak(people())
    X, classifier = table[["delivery_days", "visits", "spend"]].to_numpy(), pu_core.make_classifier("biased")
    with pytest.warns(UserWarning, match='"0" is left out'):
        classifier.fit(X, table["known"])
    assert classifier.predict_proba(X)[40:80, 1].mean() > 2 * classifier.predict_proba(X)[80:, 1].mean()
    assert classifier.fit(X, table["known"], features=["0"]).model_.columns == ["0", "1", "2"]


def test_the_rows_of_one_id_stay_on_one_side(storage):
    table = people().assign(id=[f"C{number % 240}" for number in range(360)])
    dataset = stored_dataset(storage, table, label="known")
    assert trained(storage, dataset).rows["part"].groupby(table["id"]).nunique().max() == 1
    data = built(storage, dataset).dataset
    folds = pd.Series(data.splitter.folds(data.labels.labeled, 5, 0))
    assert folds.groupby(table["id"]).nunique().max() == 1


@pytest.mark.parametrize("kind", [float, lambda number: Decimal(f"{number}.00")])
def test_ids_that_are_stored_as_doubles_or_decimals_keep_their_digits(cli, kind):
    ids = [400_000_000_000_000 + 1001 * number for number in range(360)]
    people().assign(id=list(map(kind, ids))).to_parquet("p.parquet")
    pd.DataFrame({"id": ids[40:90]}).to_csv("out.csv", index=False)
    cli(f"train p.parquet --id id --label known --exclude out.csv {QUICK}")
    assert sorted(listed()) == list(map(str, ids[90:]))


@pytest.mark.parametrize("name", ["account", "Kundennummer"])
def test_ids_that_look_like_amounts_are_not_rewritten(cli, name):
    ids = [f"110.{number}" for number in range(200, 560)]
    people().assign(id=ids).rename(columns={"id": name}).to_csv("p.csv", index=False, sep=";", decimal=",")
    cli(f"train p.csv --label known {QUICK}")
    assert sorted(listed()) == ids[40:]


def test_a_column_of_dates_that_is_chosen_as_the_id_is_read_again_as_written(storage):
    ids = pd.date_range("2020", periods=360).strftime("%d/%m/%Y").tolist()
    table = people().drop(columns="id").assign(case=ids)
    source = Sources(storage.content).load(as_upload(table), ReadOptions())
    dataset = storage.datasets.create("p", DatasetDefinition(source))
    job(dataset).choose(lambda choices: choices.with_roles({"case": "ID"}))
    assert trained(storage, dataset).identity.names.tolist() == ids


def test_text_that_a_file_declares_stays_text_until_the_user_says_otherwise(cli):
    batches, sizes = ["01/02/2026", "03/04/2026", "05/06/2026"] * 120, [f"{n % 12},5 kg" for n in range(360)]
    table = people().assign(batch=batches, size=sizes)
    table.to_parquet("p.parquet")
    assert read_file(Path("p.parquet")).cells[["batch", "size"]].equals(table[["batch", "size"]])
    assert "Read as categories" in cli(f"train p.parquet --label known {QUICK}")
    kinds = pu_core.load_model("m.pumodel").preprocessor.kinds
    assert (kinds["batch"], kinds["size"]) == ("category", "category")
    table.to_csv("p.csv", index=False)
    assert "never saw" not in cli("score m.pumodel p.csv --out s.csv")
    cli(f"train p.parquet --label known --type size=number --dates day-first {QUICK}")
    kinds = pu_core.load_model("m.pumodel").preprocessor.kinds
    assert (kinds["batch"], kinds["size"]) == ("date", "number")


def test_every_spelling_of_yes_marks_a_known_positive(cli):
    people().assign(known=["yes", "Y"] * 20 + ["no", "maybe"] * 160).to_csv("p.csv", index=False)
    assert '"y" also counts' in cli(f"train p.csv --label known --positive yes {QUICK}")
    assert len(listed()) == 320


@pytest.mark.parametrize("layout", ["lines", "list", "columns"])
def test_json_that_would_unfold_past_the_limits_is_refused_before_it_does(layout, monkeypatch):
    records = [{f"key{number}": 1} for number in range(20_000)]
    texts = {
        "lines": "\n".join(map(json.dumps, records)),
        "list": json.dumps(records),
        "columns": json.dumps({f"c{number}": record for number, record in enumerate(records)}),
    }
    monkeypatch.setattr(pd, "DataFrame", lambda *_, **__: pytest.fail("a table was built"))
    with pytest.raises(InputError, match="over the limit of 5,000 columns"):
        read_table(texts[layout].encode(), "a.json")


def test_a_long_cell_of_json_is_not_blamed_on_a_quotation_mark():
    with pytest.raises(InputError, match=r"^a\.json has a cell over the limit"):
        read_table(json.dumps([{"a": 1, "b": "x" * 200_000}]).encode(), "a.json")


@pytest.mark.parametrize(("lowest", "tells"), [(0.96, True), (0.8, False)])
def test_a_property_tells_the_label_if_one_cut_nearly_separates_it(lowest, tells):
    sizes = pd.Series([*np.linspace(lowest, 1, 25), *np.linspace(0, 1, 2000)])
    assert tells_label(sizes, sizes.index < 25) == tells
