import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from benchmarks.dashboard import Tab, serving
from pu_core.execution import queue
from pu_core.io.tables.reader import read_file
from pu_core.runs.events import training_steps
from tests.problems import customers, finished_run, spec_for
from tests.waiting import wait_until

SCORE = (
    "import pandas, pu_core, sys;"
    "print(pu_core.load_model(sys.argv[1]).predict_proba(pandas.read_csv(sys.argv[2]))[:, 1].tolist())"
)


def lasso_everything(tab):
    area = tab.page.locator(".nsewdrag").first
    area.scroll_into_view_if_needed()
    box = area.bounding_box()
    corners = [
        (box["x"] + box["width"] * x, box["y"] + box["height"] * y)
        for x, y in [(0.2, 0.1), (0.8, 0.1), (0.8, 0.9), (0.2, 0.9)]
    ]
    tab.page.mouse.move(*corners[0])
    tab.page.mouse.down()
    for corner in corners[1:]:
        tab.page.mouse.move(*corner, steps=5)
    tab.page.mouse.up()


def test_from_upload_to_a_downloaded_model(tab, tmp_path):
    table = tmp_path / "shop.csv"
    customers(1500).to_csv(table, index=False)
    tab.click("Load my own data")
    tab.upload(table)
    tab.see("1,500 rows and 6 columns")
    tab.click("Yes, it does")
    tab.click("Next: train")
    tab.click("policyPU Weighter")
    tab.page.get_by_text("Advanced settings").click()
    tab.fill("Epochs", "100000")  # so that the curves still move however slow the browser is
    tab.click("Train policyPU Weighter")

    tab.wait_for_points(more_than=tab.wait_for_points(more_than=15))
    for title in ("Assignment rate", "Reward and threshold", "Policy weights"):
        tab.see(title)
    tab.click("Stop and keep the best")
    tab.click("Explore the model")

    tab.see("PCA, which shows")
    tab.choose("Map of", "last hidden layer")
    tab.choose("Colour by", "Policy weight")
    lasso_everything(tab)
    tab.see("rows selected")
    tab.click("Decision boundary")
    tab.see("The line is exact")
    surface = "document.querySelector('.js-plotly-plot')._fullData[0].z.map(row => [...row]).join()"
    expect(tab.page.locator(".slider-rail-touch-rect")).to_be_visible()
    final = tab.page.evaluate(surface)
    tab.page.locator(".slider-rail-touch-rect").click(position={"x": 12, "y": 8}, force=True)
    tab.page.wait_for_function(f"before => {surface} !== before", arg=final)

    tab.go("Use")
    shown = pd.read_csv(tab.download("Every row", tmp_path))
    command = [sys.executable, "-c", SCORE, tab.download("Download the model", tmp_path), table]
    loaded = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    np.testing.assert_allclose(shown["score"], loaded, rtol=0, atol=1e-6)
    assert shown["score"].std() > 0.1
    tab.upload(table)
    np.testing.assert_allclose(
        pd.read_csv(tab.download("Download the scores", tmp_path))["score"], loaded, atol=1e-6
    )


def test_a_run_survives_a_closed_tab_and_a_restarted_server(browser, storage):
    run = storage.create_run(
        spec_for(storage, method="nnpu", settings={"epochs": 100_000, "batches_per_epoch": 100})
    )
    plain_streamlit = [
        sys.executable,
        "-m",
        "streamlit",
        "run",
        str(Path(__file__).parents[2] / "app.py"),
        "--server.port",
    ]
    try:
        with serving(storage.root, plain_streamlit) as url:
            tab = Tab.open(browser, f"{url}/train")
            tab.wait_for_points()
            tab.page.close()
        before = len(training_steps(run.events()))
        wait_until(lambda: len(training_steps(run.events())) > before, "training goes on")
        with serving(storage.root) as url:
            tab = Tab.open(browser, f"{url}/train")
            tab.wait_for_points(more_than=before)
            tab.click("Cancel")
            tab.see("This run was cancelled")
    finally:
        run.cancel()
        queue.rest(storage)


def test_a_column_name_stays_text_on_every_page(tab, storage, tmp_path):
    name = "![x](http://127.0.0.1:9/a) <b>=1+1 :smile: $a$"
    table = customers().rename(columns={"visits": name, "customer_id": f"{name} id"})
    run = finished_run(
        storage, table.assign(**{name: table[name].astype(object).where(table.index != 3, "?!")})
    )
    run.rename(name)
    tab.go("Data")
    tab.see(f'In "{name}", 1 cell held no number')
    tab.go("Train")
    tab.click("Watch")
    tab.see(f'In "{name}", 1 cell held no number')
    tab.go("Explore")
    tab.click("Decision boundary")
    tab.choose("Show", "Two columns")
    expect(tab.page.locator(".xtitle, .ytitle").filter(has_text=name)).to_have_count(1)
    tab.click("Columns")
    expect(tab.page.locator(".ytick").filter(has_text=name)).to_have_count(1)
    tab.go("Compare")
    tab.click("Results")
    tab.click("Boundaries")
    tab.choose("Show", "Two columns")
    expect(tab.page.locator(".xtitle, .ytitle").filter(has_text=name)).to_have_count(1)
    tab.go("Use")
    cells = read_file(tab.download("As Excel", tmp_path)).cells
    assert cells.columns[0] == f"{name} id"
    assert cells["reason 1"].str.startswith(f"{name} is ").any()
    report = Tab.open(tab.page.context.browser, tab.download("The report", tmp_path).as_uri())
    expect(report.page.locator(".ytick").filter(has_text=name)).to_have_count(1)
    report.see(f"{name} is ")
    assert report.faults == []
    for page in (tab.page, report.page):
        assert page.locator("img[src*=':9/'], a[href*=':9/']").count() == 0
