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
    tab.see("Exact boundaries")
