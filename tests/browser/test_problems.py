"""Double PU, a graph, and the customer job, each as a new user would do it."""

import pandas as pd
from playwright.sync_api import expect

from benchmarks.customer_job import walk, write_job
from tests.problems import circles


def test_double_pu(tab):
    tab.click("Try subscribers")
    tab.see("And those who are loyal as well?")
    tab.click("Train Double PU")
    tab.see("The three risks")
    tab.see("Best length of the list")
    tab.click("Explore the model")
    for group in ("Target", "Loyal", "Uninterested"):
        expect(tab.page.locator(".legendtext").get_by_text(group, exact=True)).to_be_visible()
    tab.go("Use")
    tab.see("known interested who are not loyal")
    tab.see_in_help("Best guesses assume", "hidden targets")


def test_a_graph_from_two_files(tab, tmp_path):
    nodes, edges = tmp_path / "nodes.csv", tmp_path / "edges.csv"
    for path, table in zip((nodes, edges), circles(), strict=True):
        table.to_csv(path, index=False)
    tab.click("Load my own data")
    tab.upload(nodes)
    tab.page.get_by_role("tab", name="Links").click()
    tab.upload(edges, "An edge list")
    tab.see("edges.csv: ")
    tab.click("Yes, it does")
    tab.see("among 400 nodes")
    tab.click("Next: train")
    tab.click("PC-PUL")
    tab.click("Train PC-PUL")
    tab.see("Coverage and potential")
    tab.click("See the territories grow")
    owned = (
        "document.querySelector('.js-plotly-plot')._fullData[1].marker.size.filter(size => size > 4).length"
    )
    tab.page.locator(".slider-rail-touch-rect").click(position={"x": 12, "y": 8}, force=True)
    tab.page.wait_for_function(f"{owned} <= 80")
    tab.see("Reliable negative")
    tab.go("Use")
    tab.upload(nodes)
    tab.see("needs the edges")
    tab.upload(edges, "The edges among")
    tab.see("of 400 rows as positive")


def test_the_customer_job(tab, tmp_path):
    listed, report = walk(tab, *write_job(tmp_path, 4000), 150, tmp_path)
    assert list(pd.read_csv(listed))[:7] == [
        "customer_id",
        "rank",
        "score",
        "predicted",
        "group",
        "reason 1",
        "reason 2",
    ]
    assert len(pd.read_csv(listed)) == 150
    page = tab.page.context.browser.new_page()
    page.goto(report.as_uri())
    expect(page.locator(".js-plotly-plot .main-svg .xtitle")).to_have_count(4)
    tab.page.locator("[data-testid=stDataFrame] canvas").first.click(position={"x": 15, "y": 53}, force=True)
    tab.click("Mark 1 as positive")
    pd.read_csv(listed)[1:4].assign(verdict=["yes", "no", "unsure"]).to_csv(listed, index=False)
    tab.page.get_by_text("Add verdicts from a file").click()
    tab.upload(listed, "Your list, with")
    tab.see("2 positive, 1 negative, 1 unsure")
    tab.click("Train again with them")
    tab.see("Which method?")
