from playwright.sync_api import expect

from tests.browser.test_main_job import lasso_everything


def test_a_comparison_fills_its_leaderboard(tab):
    tab.click("Try two moons")
    tab.see("Which method?")
    tab.go("Compare")
    for name in ("nnPU", "policyPU Weighter", "Elkan-Noto"):
        tab.page.get_by_role("button", name=f"Remove {name}").click()
        tab.settle()
    tab.fill("Seeds", "1")
    tab.click("Compare: 3 runs")
    tab.see("of 3 runs done")
    tab.page.wait_for_function("document.querySelectorAll('.js-plotly-plot .ytick').length == 3")
    tab.click("Boundaries")
    tab.see("The line is exact")

    tab.click("Maps")
    for _ in range(2):
        lasso_everything(tab)
        tab.see("rows selected")
        panels = "[...document.querySelectorAll('.js-plotly-plot')].slice(0, 3)"
        tab.page.wait_for_function(f"{panels}.every(each => each.data[0].selectedpoints?.length)")
        tab.click("Clear the loop")
        expect(tab.page.get_by_text("rows selected")).to_have_count(0)

    tab.click("Where they differ")
    tab.see("Verdicts will say who is right")
    tab.click("of them")
    tab.see("Put them aside")
