"""Five jobs as a new user does them, who also goes back, reloads, opens tabs, renames and clicks twice."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from pu_core import load_model
from tests.browser.access import check_dark_and_narrow, check_readable
from tests.browser.test_main_job import lasso_everything
from tests.matching.cases import PAPERS, nbib, ris
from tests.matching.test_copies import again
from tests.problems import customers
from tests.shapes import bars, saved, skip_without_encoder, zipped


def rename(tab, name):
    tab.click("Rename")
    tab.fill("Name", name)
    tab.page.keyboard.press("Escape")
    tab.settle()


def press(tab, text):
    """Reach a button by the keyboard alone."""
    tab.see(text)
    for _ in range(80):
        tab.page.keyboard.press("Tab")
        if tab.page.locator("button:focus").filter(has_text=text).count():
            tab.page.keyboard.press("Enter")
            return tab.settle()
    raise AssertionError(f"the keyboard does not reach {text}")


def test_a_first_model_from_a_sample(tab, tmp_path, studio):
    check_readable(tab)
    press(tab, "Try two moons")
    tab.see("Which method?")
    check_readable(tab)
    press(tab, "Train Auto")
    tab.see("Measured by true classes")
    rename(tab, "First try")
    check_readable(tab)
    check_dark_and_narrow(tab)
    tab.reload()
    press(tab, "Explore the model")
    tab.choose("Layout", "UMAP")
    tab.see("only closeness counts")
    check_readable(tab)
    tab.click("Decision boundary")
    tab.see("The line is exact")
    check_readable(tab)
    tab.click("Columns")
    check_readable(tab)
    tab.page.go_back()
    tab.see("The line is exact")

    tab.go("Use")
    tab.see("Top 100 as CSV")
    check_readable(tab)
    check_dark_and_narrow(tab)
    files = [tab.download("Download the model", tmp_path) for _ in range(2)]
    assert [file.name for file in files] == ["first-try.pumodel"] * 2
    assert len(load_model(files[1]).columns) == 2
    tab.go("Home")
    tab.double_click("Try two moons")
    assert (len(studio.datasets()), len(studio.runs())) == (1, 1)


def test_a_comparison_of_three_methods(tab, studio):
    dataset = studio.add(customers(400), label="bought", ignore=["truth"])
    dataset.save_draft("compare", {"methods": ["auto", "elkan-noto", "lbe", "spy"]})
    tab.go("Compare")
    tab.page.get_by_role("button", name="Remove Spy").click()
    tab.settle()
    tab.fill("Seeds", "1")
    check_readable(tab)
    tab.double_click("Compare: 4 runs")
    tab.see("of 4 runs done")
    tab.reload()
    tab.page.wait_for_function("document.querySelectorAll('.js-plotly-plot .ytick').length == 4")
    dataset.rename("Spring")
    check_readable(tab)
    tab.click("Boundaries")
    tab.see("The line is exact")
    check_readable(tab)

    tab.click("Maps")
    for _ in range(2):
        lasso_everything(tab)
        tab.see("rows selected")
        panels = "[...document.querySelectorAll('.js-plotly-plot')].slice(0, 4)"
        tab.page.wait_for_function(f"{panels}.every(each => each.data[0].selectedpoints?.length)")
        tab.click("Clear the loop")
        expect(tab.page.get_by_text("rows selected")).to_have_count(0)
    tab.reload()
    tab.see("Draw a loop in one panel")
    tab.click("Where they differ")
    tab.see("Verdicts will say who is right")
    check_readable(tab)
    tab.page.go_back()
    tab.see("Draw a loop in one panel")
    tab.click("Where they differ")
    tab.click("of them")
    tab.judge("p")
    tab.wait_until_stored()
    assert (len(studio.runs()), studio.runs()[0].review().progress.found) == (4, 1)


def test_two_months_of_a_campaign_from_a_database(tab, tmp_path, studio):
    shop, path = customers(900), tmp_path / "shop.db"
    truth = shop.pop("truth").set_axis(shop["customer_id"])

    def write(**tables):
        with closing(sqlite3.connect(path)) as database:
            for name, table in tables.items():
                table.to_sql(name, database, index=False, if_exists="replace")

    write(customers=shop[:600])
    tab.click("Load my own data")
    check_readable(tab)
    tab.click("Database")
    tab.fill("A SQLite or DuckDB", str(path))
    tab.choose("Table", "customers")
    tab.double_click("Read all its rows")
    tab.click("Yes, it does")
    rename(tab, "Shop")
    check_readable(tab)
    check_dark_and_narrow(tab)
    tab.click("Next: train")
    tab.click("Train Auto")
    tab.click("Get the list and the model")
    tab.fill("How many can you act on", "40")
    tab.page.get_by_text("More options").click()
    tab.fill("Name of the list", "January")
    for _ in range(4):
        tab.page.get_by_role("slider", name="Control group").press("ArrowRight")
    tab.see("The 40 to contact")
    first, second = (pd.read_csv(tab.download("to contact", tmp_path), dtype=str) for _ in range(2))
    pd.testing.assert_frame_equal(first, second)

    converts = first["customer_id"][truth[first["customer_id"]].to_numpy() == 1][::2]
    write(customers=shop, converts=converts.to_frame())
    tab.click("Your lists")
    tab.click("Database")
    tab.choose("Table", "converts")
    tab.click("Read all its rows")
    tab.see("So far from")
    other = tab.second_tab()
    other.see("Acting added")
    check_readable(other)

    tab.go("Data")
    for outcome in ("Shop was refreshed", "Nothing has changed"):
        tab.click("Refresh")
        tab.click("Refresh now")
        tab.see(outcome)
        tab.page.keyboard.press("Escape")
    tab.click("Is my model still good?")
    tab.double_click("Train again, and compare")
    tab.see("Make a list from this version")
    check_readable(tab)
    tab.click("Make a list from this version")
    tab.fill("Days of rest", "90")
    february = pd.read_csv(tab.download("to contact", tmp_path), dtype=str)
    assert len(february) == 40
    assert not set(february["customer_id"]) & set(first["customer_id"])
    assert (february["customer_id"] >= "00600").any()

    other.reload()
    other.see("Acting added")
    check_readable(other)
    (dataset,) = studio.datasets()
    latest, january = dataset.lists()
    assert (january.name, january.outcome.act.positives) == ("January", len(converts))
    assert (len(dataset.runs()), latest.name == "January") == (2, False)


def test_a_screening_by_two_reviewers_from_ris_files(tab, tmp_path, studio):
    files = {
        "a.ris": ris(PAPERS[:200]),
        "b.nbib": nbib(PAPERS[200:]),
        "c.ris": ris(again(PAPERS[35:45]), "T1", "N2"),
    }
    included = ["DOI", *("https://doi.org/" + PAPERS["doi"][:40]), "10.5555/other"]
    for name, content in (files | {"included.csv": "\n".join(included).encode()}).items():
        (tmp_path / name).write_bytes(content)
    tab.click("Load my own data")
    tab.upload([tmp_path / name for name in files])
    tab.see("These files make one table")
    tab.settle()
    tab.upload(tmp_path / "included.csv", "The known positives")
    tab.see("10 rows, 5 of them of known positives")
    for _ in range(2):
        assert pd.read_csv(tab.download("Unmatched", tmp_path))["ID"].tolist() == ["10.5555/other"]
    check_readable(tab)
    tab.page.get_by_text("The groups of copies").click()
    tab.page.get_by_test_id("stDataFrame").last.click(position={"x": 16, "y": 52})
    tab.settle()
    tab.click("The ticked groups are no copies")
    tab.see("9 rows, 4 of them of known positives")
    tab.click("Join them again")
    tab.see("10 rows, 5 of them of known positives")
    tab.click("Next: train")
    tab.click("Train Auto")
    tab.click("Review rows")

    tab.click("Team")
    tab.fill("Your name", "A")
    tab.page.get_by_role("slider", name="What share of the rows").press("End")
    tab.settle()
    tab.click("Find more")
    rows = [tab.judge(key) for key in "ppnn"]
    tab.wait_until_stored()
    check_readable(tab)
    other = tab.second_tab()
    other.fill("Others may review here too", "B")
    other.see("Reviewing as B")
    other.reload()
    said = dict(zip(rows, "pnnn", strict=True))
    assert {other.judge(said[other.shown_rows()[0]]) for _ in rows} == set(rows)
    other.wait_until_stored()
    other.page.close()

    tab.reload()
    tab.click("Conflicts")
    tab.see("Reviewers differ on 1 row")
    check_readable(tab)
    check_dark_and_narrow(tab)
    tab.double_click("Positive")
    tab.see("There is no conflict")
    tab.click("Your verdicts")
    check_readable(tab)
    report = tab.download("The screening report", tmp_path).read_text(encoding="utf-8")
    assert "kappa" in report
    tab.go("Use")
    exported = tab.download("All as RIS", tmp_path).read_text(encoding="utf-8")
    assert exported.count("TY  - ") == len(PAPERS)
    review = studio.runs()[0].review()
    assert (review.progress.found, review.agreement.rows, review.agreement.conflicts) == (2, 4, 0)


def test_a_search_for_images(tab, tmp_path, studio):
    images, _, truth = bars(61, side=32)
    archive, example = tmp_path / "pile.zip", tmp_path / "example.png"
    sought = np.flatnonzero(truth)[-1]
    archive.write_bytes(zipped({f"{n:02d}.png": saved(images[n]) for n in range(61) if n != sought}))
    example.write_bytes(saved(images[sought]))
    tab.click("Load my own data")
    tab.upload(archive)
    tab.click("Search for some")
    tab.upload(example, "A picture of what you seek")
    found, failed = (tab.page.get_by_text(text) for text in ("The best matches", "could not be loaded"))
    expect(found.or_(failed)).to_be_visible()
    if failed.count():
        skip_without_encoder()
    tab.settle()
    best = [int(each.get_attribute("title")[:2]) for each in tab.page.locator("img.thumbnail").all()[:5]]
    assert truth[best].all()
    for number in range(5):
        tab.page.get_by_test_id("stCheckbox").nth(number).click()
        tab.see(f"{number + 1} ticked")
    check_readable(tab)
    tab.reload()
    tab.see("5 ticked")
    tab.double_click("Train, and go on to Review")

    tab.judge("p")
    tab.wait_until_stored()
    check_readable(tab)
    tab.go("Explore")
    tab.see("Top candidates")
    check_readable(tab)
    tab.go("Use")
    tab.see("What raises its score")
    tab.fill("How many can you act on", "10")
    listed = pd.read_csv(tab.download("Top 10 as CSV", tmp_path))["file"].str[:2].astype(int)
    assert truth[listed].mean() >= 0.8
    assert not set(listed) & set(best)
    assert len(studio.runs()) == 1
