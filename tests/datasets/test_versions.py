"""New versions: their files, what changed, the way back, and old against new."""

import json
import sqlite3
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest

from pu_core.data.definition import Purpose
from pu_core.errors import OpenQuestion
from pu_core.execution.execute import execute
from pu_core.io.databases.addresses import Request
from tests.lists.test_campaigns import printed
from tests.pages.driving import click, labelled, text_of, upload
from tests.problems import as_upload, customers, orders_of
from tests.review.test_bias import TABLE, TRUTH, answered, run_of

QUICK = "--set folds=3 --out m.pumodel"
SHOP = customers(400).drop(columns="truth")
ORDERS, LATER_ORDERS = (orders_of(customers(400), seed) for seed in (0, 1))
FIRST_KIND = TRUTH & (TABLE["a"] > TABLE["b"]).to_numpy()


def knowing(rows):
    """Next month's table, in which half of these have become known."""
    return TABLE.assign(known=TABLE["known"] | (rows & (np.arange(len(TABLE)) % 2 == 0)))


def test_a_refresh_says_what_changed_and_does_nothing_twice(cli, studio):
    TABLE[:2500].assign(c=1.0 * (TABLE.index[:2500] % 7)).to_csv("january.csv", index=False)
    february = knowing(FIRST_KIND)[100:].assign(c=lambda rows: 100.0 * (rows.index % 7), extra=1)
    february.to_csv("february.csv", index=False)
    first = printed(cli, f"train january.csv --label known --id id --ignore b {QUICK}")
    result, again = (
        printed(cli, f"refresh {first['run_id']} february.csv --out m.pumodel") for _ in range(2)
    )
    assert result["changes"]["rows"] == {"before": 2500, "after": 2900, "added": 500, "removed": 100}
    assert result["changes"]["positives"]["after"] == result["known"] == february["known"].sum()
    assert (result["changes"]["columns_added"], result["drift"]) == (["extra"], ["c"])
    assert {**again, "notes": 0, "warnings": 0} == {**result, "notes": 0, "warnings": 0}
    (data,), run = studio.datasets(), studio.run(result["run_id"])
    assert (len(data.runs()), len(data.versions()), run.name) == (2, 2, "Auto on february.csv")
    assert (list(run.spec.data.features), run.spec.settings) == (["a", "c"], {"folds": 3})
    assert result["old_against_new"]["advice"] == "keep"
    old_list = studio.run(first["run_id"]).make_list(300).rows
    assert not old_list["id"].isin(february["id"][february["known"] == 1]).any()
    assert "cannot be read again" in cli(f"refresh {run.id} --out m.pumodel", 2)
    assert "not overwritten" in cli(f"refresh {run.id} january.csv --out february.csv", 2)
    assert len(data.versions()) == 2


def test_a_new_kind_of_positive_is_a_reason_to_switch_and_converts_are_none(cli, studio):
    TABLE.to_csv("t.csv", index=False)
    old = studio.run(printed(cli, f"train t.csv --label known --id id {QUICK}")["run_id"])
    sent = old.make_list(200)
    said = answered(sent.rows)
    sent.record(said["id"][said["verdict"]])
    converted = TABLE["id"].isin(said["id"][said["verdict"]])

    def refreshed(table):
        table.to_csv("t.csv", index=False)
        return printed(cli, f"refresh {old.id} t.csv --out m.pumodel --ranking r.csv")

    result = refreshed(TABLE.assign(known=TABLE["known"] | converted))
    assert (result["old_against_new"]["advice"], result["old_against_new"]["positives"]) == ("keep", 0)
    assert result["known"] == TABLE["known"].sum() + converted.sum()
    assert list(studio.run(result["run_id"]).spec.data.features) == ["a", "b"]
    assert (
        result["hidden"]["low"]
        <= (TRUTH & ~converted & (TABLE["known"] == 0)).sum()
        <= result["hidden"]["high"]
    )
    assert set(pd.read_csv("r.csv")["id"]) & set(said["id"]) == set(said["id"][~said["verdict"]])
    judged = refreshed(knowing(TRUTH & ~FIRST_KIND))["old_against_new"]
    assert (judged["advice"], judged["gap"]["low"] > 0) == ("switch", True)
    assert studio.runs()[0].name == "Auto on t.csv, version 3"


def with_orders(studio, **options):
    return studio.add(
        SHOP, label="bought", events=as_upload(ORDERS, "orders.csv"), cutoff="2026-01-01", **options
    )


def test_events_are_asked_for_and_an_earlier_version_comes_back_with_its_own(studio):
    data = with_orders(studio)
    before = data.build.assembly.digest
    with pytest.raises(OpenQuestion, match="went with the earlier rows"):
        data.new_version(SHOP[10:])
    with pytest.raises(OpenQuestion, match='cut-off is still "2026-01-01"'):
        data.new_version(SHOP[10:], events=as_upload(LATER_ORDERS, "feb.csv"))
    data.new_version(
        SHOP[10:], events=as_upload(LATER_ORDERS, "feb.csv"), cutoff="2026-01-15", name="February"
    )
    data.attach(Purpose.EXCLUSIONS, as_upload(SHOP[["customer_id"]][20:30], "no.csv"))
    assert ([each.source.name for each in data.definition.attached(Purpose.EVENTS)], data.changes.kept) == (
        ["feb.csv"],
        [],
    )
    assert data.next_run().default_name() == "Auto on DataFrame, February"
    studio.empty_trash([])
    undo = data.go_to_version(1)
    assert (data.build.assembly.digest, len(data.definition.attached(Purpose.EXCLUSIONS))) == (before, 1)
    undo()
    assert data.new_version(SHOP[20:], keep_events=True).changes.kept == ["feb.csv"]
    assert [each.number for each in data.versions()] == [1, 2, 3]


def test_events_of_the_same_name_replace_a_file_and_join_a_query(studio, tmp_path):
    data = studio.dataset(with_orders(studio).id)
    feature = next(name for name in data.build.spec.features if name not in SHOP)
    data.choose(lambda choices: choices.with_roles({feature: "ignore"}))
    data.attach(Purpose.EVENTS, as_upload(LATER_ORDERS, "orders.csv"))
    assert (len(data.definition.attachments), len(data.versions())) == (1, 2)
    with sqlite3.connect(tmp_path / "shop.db") as database:
        ORDERS.astype({"day": str}).to_sql("orders", database, index=False)
    for item in ("Tea", "Coffee"):
        data.attach(
            Purpose.EVENTS,
            Request.of(str(tmp_path / "shop.db"), sql=f"SELECT * FROM orders WHERE item = '{item}'"),
        )
    features = data.build.spec.features
    assert [name for name in features if name.endswith(f": {feature}")] == [
        name for name in features if name.startswith("A query") and name.endswith(f": {feature}")
    ]
    assert len({name.partition(": ")[0] for name in features if ": " in name}) == 3


def test_queries_are_run_again_each_in_its_own_database(cli, studio):
    def store(n_rows, n_known):
        with sqlite3.connect("crm.db") as crm, sqlite3.connect("sales.db") as sales:
            SHOP[:n_rows].drop(columns="bought").to_sql("people", crm, index=False, if_exists="replace")
            known = SHOP[:n_rows].query("bought == 1")[["customer_id"]][:n_known]
            known.to_sql("people", sales, index=False, if_exists="replace")

    store(300, 40)
    first = printed(
        cli, "train crm.db --table people --positives sales.db#people --method biased --out m.pumodel"
    )
    store(400, 60)
    result = printed(cli, f"refresh {first['run_id']} --out m.pumodel")
    assert (result["known"], result["unlabeled"], result["version"]) == (60, 340, 2)


@pytest.mark.parametrize(("start", "expected"), [(0, 60), (10, 50), (40, 60)])
def test_new_positives_replace_the_old_unless_they_are_only_the_new_ones(studio, start, expected):
    known = SHOP.query("bought == 1")["customer_id"]
    data = studio.add(SHOP.drop(columns="bought"), positives=known[:40])
    assert data.new_version(positives=known[start:60]).changes.positives.after == expected


def test_the_page_asks_for_each_file_and_judges_the_old_model(visit, studio):
    data = studio.dataset(with_orders(studio).id)
    app = upload(click(visit("data"), "New version"), "A table", "june.csv", SHOP[50:])
    upload(app, "Events: in place of", "june-orders.csv", LATER_ORDERS)
    assert len(data.versions()) == 1
    labelled(app.text_input, "Its name").set_value("June")
    click(app, "Make the new version")
    assert "cut-off is still" in text_of([*app.info, *app.error])
    labelled(app.date_input, "Cut-off, so far").set_value(date(2026, 1, 15))
    assert "Rows: 400 → 350 (50 gone)" in text_of(click(app, "Make the new version").markdown)
    click(click(app, "All versions"), "Use this one")
    assert data.definition.attachments[0].source.name == "orders.csv"

    old = run_of(studio, TABLE[:1500], "bagging")
    old.dataset.new_version(knowing(TRUTH & ~FIRST_KIND)[:1500])
    click(click(visit("data", dataset=old.dataset_id), "Is my model still good?"), "Train again, and compare")
    new = old.dataset.runs()[0]
    assert replace(new.spec, data=0, version=0) == replace(old.spec, data=0, version=0, version_number=2)
    execute(studio.storage, new.folder)
    assert "Switch from the old" in text_of(visit("data", dataset=old.dataset_id, view="versions").success)


def test_score_prints_its_drift_and_evaluate_takes_a_file_of_positives(cli):
    TABLE[:1500].to_csv("t.csv", index=False)
    cli("train t.csv --label known --id id --method biased --out m.pumodel")
    later = TABLE[1500:]
    later.assign(a=later["a"] * 9).to_csv("n.csv", index=False)
    result = printed(cli, "score m.pumodel n.csv --out s.csv")
    assert (result["rows"], result["drift"]) == (1500, ["a"])
    later["id"][later["known"] == 1].to_csv("k.csv", index=False)
    by_file, by_label = (
        printed(cli, f"evaluate m.pumodel --on n.csv {how}") for how in ("--positives k.csv", "--label known")
    )
    assert json.dumps(by_file["models"]) == json.dumps(by_label["models"])
