"""No control, upload box, message or view goes stale. Each test does the thing, and then carries on."""

import re

import pandas as pd
from playwright.sync_api import expect

from tests.problems import customers, job, stored_dataset, trained


def picker(tab, name):
    return tab.page.get_by_role("combobox", name=name, exact=True)


def test_a_renamed_run_or_data_set_stays_open_in_every_tab(server, storage):
    dataset = stored_dataset(storage, label="bought")
    older, newer = (job(trained(storage, dataset, seed=seed)) for seed in (0, 1))
    tab = server.open(f"train?run={older.id}")
    other = server.open("compare?view=models")
    other.see_in_help("Measured by true classes:", "compared row by row")
    tab.click("Rename")
    tab.fill("Name", "March")
    tab.page.keyboard.press("Escape")
    older.dataset.rename("Spring")
    tab.page.get_by_role("slider").press("ArrowRight")
    tab.see("Supposing this prior")
    for _ in range(2):
        expect(picker(tab, "Run")).to_have_value(re.compile("^March"))
        expect(picker(tab, "Data set")).to_have_value("Spring")
        assert older.id in tab.page.url
        tab.reload()
    picker(tab, "Run").click()
    tab.page.get_by_role("option", name="Elkan").click()
    tab.page.wait_for_url(re.compile(newer.id))

    other.page.get_by_text("The same IDs now mean").click()
    other.settle()
    chosen = other.page.get_by_test_id("stMultiSelect")
    expect(chosen).to_contain_text("March")
    expect(chosen).to_contain_text("Elkan")
    assert not tab.page.get_by_text("was deleted").count() + other.page.get_by_text("was deleted").count()


def click_at_once(tab, field, text, button):
    """As a hand does it: no Enter, and the button is held long enough for the page to move."""
    tab.page.locator(f'input[aria-label^="{field}"]').fill(text)
    tab.button(button).hover()
    tab.page.mouse.down()
    tab.page.wait_for_timeout(400)
    tab.page.mouse.up()


def test_a_click_takes_the_value_that_was_just_typed_and_every_view_follows(server, storage, tmp_path):
    run = job(trained(storage, stored_dataset(storage, label="bought"), "biased"))
    tab = server.open("explore?view=boundary")
    line = (
        "document.querySelector('.js-plotly-plot')?._fullData?.find(t => t.contours?.start)?.contours.start"
    )
    tab.page.wait_for_function(f"{line} == 0.5")
    tab.go("Use")
    tab.page.get_by_text("Change the cut-off").click()
    tab.click("By score")
    for score in (0.3, 0.2):
        click_at_once(tab, "Say yes from", str(score), "Save it into the model")
        tab.see(f"cut-off is now {score}.")
        assert run.cut_off == score
    for size in (30, 70):
        with tab.page.expect_download() as started:
            click_at_once(tab, "How many can you", str(size), "as CSV")
        assert len(pd.read_csv(started.value.path())) == size
    flagged = pd.read_csv(tab.download("unlabeled, best first", tmp_path))["predicted"].sum()
    tab.see(f"it flags {flagged} unlabeled")
    tab.go("Explore")
    tab.page.wait_for_function(f"{line} == 0.2")
    tab.go("Review")
    tab.click("Measure")
    click_at_once(tab, "How many rows will", "60", "Start the audit")
    tab.see("0 of 60 answered")


def test_each_upload_stands_alone_and_no_success_covers_its_error(server, storage, tmp_path):
    run = job(trained(storage, stored_dataset(storage, label="bought")))
    batch = run.review().ask(10)
    batch[:5].assign(verdict="yes").to_csv(tmp_path / "good.csv", index=False)
    batch[5:].assign(verdict="perhaps").to_csv(tmp_path / "faulty.csv", index=False)
    batch[5:].assign(verdict="no").to_csv(tmp_path / "mended.csv", index=False)
    tab = server.open("review?view=verdicts")
    tab.page.get_by_text("Add verdicts from a file").click()
    tab.upload(tmp_path / "good.csv", "Your list")
    tab.see("good.csv: 5 IDs matched")
    tab.settle()
    tab.upload(tmp_path / "faulty.csv", "Your list")
    tab.see('has the verdict "perhaps"')
    expect(tab.page.get_by_text("IDs matched")).to_have_count(0)
    tab.settle()
    tab.upload(tmp_path / "mended.csv", "Your list")
    tab.see("mended.csv: 5 IDs matched")
    tab.see("In 10 reviewed rows")
    tab.go("Use")
    for size in (30, 40):
        customers(size).to_csv(tmp_path / f"{size}.csv", index=False)
        tab.upload(tmp_path / f"{size}.csv")
        tab.see(f"of {size} rows as positive")
        tab.settle()


def test_two_clicks_on_restore_bring_one_run_back(server, storage):
    dataset = stored_dataset(storage, label="bought")
    for seed in range(3):
        job(trained(storage, dataset, seed=seed)).delete()
    tab = server.open("data")
    tab.page.get_by_text("Trash (3)").click()
    tab.button("Restore").hover()
    for _ in range(2):  # too slowly for the browser to call it a double click
        tab.page.mouse.down()
        tab.page.mouse.up()
        tab.see("Trash (2)")
        tab.settle()
        tab.page.wait_for_timeout(700)
    assert len(storage.runs()) == 1
    tab.click("Restore")
    tab.see("Trash (1)")


def test_a_click_before_a_control_has_loaded_does_not_clear_it(server, tmp_path):
    customers().to_csv(tmp_path / "shop.csv", index=False)
    tab, held = server.open("data?dataset=new"), []
    tab.page.route("**/Multiselect*.js", lambda route: held.append(route))
    tab.upload(tmp_path / "shop.csv")
    tab.click("Yes, it does")
    tab.see("Next: train")
    (script,) = held
    script.continue_()
    expect(tab.page.get_by_test_id("stMultiSelect").first).to_contain_text("1 (")
    tab.click("Next: train")
    tab.see("Which method?")
