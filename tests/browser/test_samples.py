from pu_core import load_model


def test_a_sample_is_two_clicks_from_a_result_with_an_exact_boundary(tab, tmp_path):
    tab.click("Try two moons")
    tab.button("play_arrow").click()
    tab.see("Measured by true classes")
    tab.click("Explore the model")
    tab.click("Decision boundary")
    tab.see("The line is exact")
    tab.go("Use")
    assert len(load_model(tab.download("Download the model", tmp_path)).columns) == 2
