from tests.review.test_bias import run_of


def test_a_list_is_measured_by_keyboard_and_an_answer_taken_back(server, studio):
    tab = server.open(f"use?run={run_of(studio).id}")
    tab.click("Measure it")
    for key, answered in (("p", 1), ("n", 2), ("z", 1), ("p", 2)):
        tab.judge(key)
        tab.see(f"{answered} of 30 answered")
        tab.settle()
