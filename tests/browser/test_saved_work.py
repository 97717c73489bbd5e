"""A double click, a reload, a second tab and a restart, on each page that changes something."""

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from pu_core.review.verdicts import Verdicts
from pu_core.runs.ranking import Ranking
from pu_core.runs.spec import spec_of
from tests.problems import built, customers, stored_dataset, trained


def test_data(server, storage, tmp_path):
    other = trained(storage, stored_dataset(storage, label="bought")).dataset
    shop = customers(1000, seed=1)
    leaks = {name: np.where(shop["bought"], shop.index % 9, np.nan) for name in ("leak a", "leak b")}
    shop.drop(columns="bought").assign(**leaks).to_csv(tmp_path / "all.csv", index=False)
    shop["customer_id"][shop["bought"] == 1].to_csv(tmp_path / "buyers.csv", index=False)
    tab = server.open("data?dataset=new")
    tab.upload(tmp_path / "all.csv")
    tab.upload(tmp_path / "buyers.csv", "The known positives")
    tab.see('"leak b" is left out')
    tab.double_click("Use it anyway")
    tab.page.get_by_text("They were collected separately").click()
    tab.settle()
    dataset = storage.datasets.all()[0]
    trained(storage, other)  # the latest run is now of other data
    assert list(built(storage, dataset).spec.features) == ["leak a", "region", "spend", "visits"]
    for each in server.in_each_way(tab):
        each.see("buyers.csv: ")
        each.see('"leak a" is used')
        expect(each.page.get_by_role("radio", name="They were collected separately")).to_be_checked()

    tab.choose("Data set", "shop.csv")
    for page in ("Explore", "Use", "Data"):  # each has a picker of its own, whose first entry is all.csv
        tab.go(page)
        expect(tab.page.get_by_role("combobox", name="Data set")).to_have_value("shop.csv")
    tab.choose("Data set", "all.csv")
    tab.see("buyers.csv: ")
    tab.choose("Data set", "shop.csv")
    tab.page.go_back()
    tab.see("buyers.csv: ")
    tab.click("Delete")
    tab.double_click("Delete this data set")
    tab.see("This data set was deleted")
    assert (storage.datasets.all(), len(storage.runs())) == ([other], 2)
    tab.click("Undo")
    tab.see("buyers.csv: ")


def test_train(server, storage):
    dataset = stored_dataset(storage, label="bought")
    older, newer = (trained(storage, dataset, seed=seed).run for seed in (3, 4))
    tab = server.open(f"train?run={older.id}")
    stale = tab.second_tab()
    tab.click("Delete")
    tab.double_click("Delete this run")
    assert storage.runs() == [newer]
    stale.click("Repeat")
    stale.see("This run was deleted")
    tab.reload()
    tab.click("Undo")
    tab.double_click("Repeat")
    tab.click("Show all methods")
    tab.click("Bagging")
    for each in server.in_each_way(tab):
        each.see("Train Bagging")
    tab.button("Train Bagging").dblclick()
    tab.see("Rename")
    assert [(spec_of(run).method, spec_of(run).seed) for run in storage.runs()[:-2]] == [("bagging", 3)]


def test_compare(server, storage):
    stored_dataset(storage, label="bought")
    tab = server.open("compare")
    tab.fill("Seeds", "1")
    tab.fill("Priors to train with", "40")
    for each in server.in_each_way(tab):
        expect(each.page.locator('input[aria-label^="Priors"]')).to_have_value("40")
    tab.button("Compare: ").dblclick()
    tab.see("runs done")
    assert len({spec_of(run).comparison for run in storage.runs()}) == 1


def test_use(server, storage, tmp_path):
    results = trained(storage, stored_dataset(storage, label="bought"))
    ranking = Ranking(results).ranking
    tab = server.open("use")
    tab.page.get_by_text("More options").click()
    for name, part in (("a.csv", ranking[:20]), ("b.csv", ranking[20:40])):
        part.to_csv(tmp_path / name, index=False)
        tab.upload(tmp_path / name, "Leave out these IDs")
        tab.see(f"{name}: 20 IDs")
    tab.settle()
    tab.page.locator('input[aria-label^="How many"]').fill("200")  # and no Enter
    assert len(pd.read_csv(tab.download("as CSV", tmp_path))) == 200
    for each in server.in_each_way(tab):
        each.see("b.csv: 20 IDs")
        listed = pd.read_csv(each.download("Top 200", tmp_path), dtype=str)
        assert listed["customer_id"].tolist() == ranking["customer_id"][40:240].tolist()
    tab.double_click("Remove")
    assert len(results.dataset.definition().attachments) == 1


def test_review(server, storage):
    results = trained(storage, stored_dataset(storage, label="bought"))
    tab = server.open("review")
    other = tab.second_tab()
    rows = [each.judge(key) for each, key in ((tab, "n"), (tab, "u"), (other, "p"))]
    tab.page.keyboard.press("z")
    for each in (tab, other):
        each.wait_until_stored()
    other.page.close()
    assert Verdicts.now(results).current["verdict"].to_dict() == {rows[0]: "negative", rows[2]: "positive"}

    tab.click("Measure")
    tab.double_click("Start the audit")
    tab.judge("p")
    tab.wait_until_stored()
    for each in server.in_each_way(tab):
        each.see("1 of 200 answered")
    assert len(Verdicts.now(results).audits) == 1
