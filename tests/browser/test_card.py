"""The review card: quick keys, several reviewers, a lost server, and a grid."""

from urllib.parse import urlsplit

from playwright.sync_api import expect

from benchmarks.dashboard import kill, serving
from pu_core.review.log import VerdictLog
from pu_core.review.verdicts import Verdicts
from tests.browser.test_login import status
from tests.problems import trained
from tests.review.test_bias import TABLE, run_of
from tests.shapes import bars, sorted_files, zipped

KEYS = {"p": "positive", "n": "negative", "u": "unsure"}


def stored(results, column="verdict"):
    return Verdicts.now(results).current[column].to_dict()


def test_sixty_quick_keys_give_sixty_verdicts_even_across_a_crash(server, studio):
    run = run_of(studio, TABLE[:900])
    run.review().set_up(reasons=["Too old"], criteria="**Not** bold")
    tab = server.open("review")
    tab.see("**Not** bold")
    keyboard, meant, notes = tab.page.keyboard, {}, {}
    for number, key in enumerate("pnnu" * 15):
        if number % 7 == 3:
            row = tab.judge("p")
            keyboard.press("z")
            assert tab.shown_rows() == [row]
        if number % 11 == 5:
            notes[tab.shown_rows()[0]] = "pun z1"
            keyboard.type("/pun z1\n")
        meant[tab.judge(key)] = KEYS[key]
    tab.wait_until_stored()
    assert (len(meant), stored(run.results)) == (60, meant)
    assert {row: note for row, note in stored(run.results, "note").items() if note} == notes
    tab.see("In 60 reviewed rows")

    row = tab.shown_rows()[0]
    for _ in range(5):  # a key that is held down
        keyboard.down("1")
    keyboard.up("1")
    tab.wait_until_stored()
    assert stored(run.results, "note")[row] == "Too old"
    meant |= {row: "negative", tab.shown_rows()[0]: "positive"}
    tab.page.get_by_role("button", name="PositiveP").dblclick()
    tab.wait_until_stored()
    n_lines = len(VerdictLog.of(run.results.dataset).entries())

    kill(server.url)
    meant |= {tab.judge(key): KEYS[key] for key in "pnu"}
    tab.see("3 verdicts not stored yet")
    with serving(studio.folder, port=urlsplit(server.url).port):
        tab.wait_until_stored()
        meant[tab.judge("n")] = "negative"
        tab.wait_until_stored()
        for headers in ({}, {"X-PU-Studio-Card": "1", "Host": "elsewhere.example"}):
            assert status(server.url, "POST", "/card", headers, "{}") == 403
        kill(server.url)
    meant[tab.judge("p")] = "positive"
    context = tab.page.context
    tab.page.goto("about:blank")
    with serving(studio.folder, port=urlsplit(server.url).port):  # the browser has kept it
        with context.expect_event("response", lambda each: "leftovers" in (each.request.post_data or "")):
            tab.page.goto(f"{server.url}/review")
        tab.page.close()
    assert stored(run.results) == meant
    assert len(VerdictLog.of(run.results.dataset).entries()) == n_lines + 5


def test_two_reviewers_get_their_own_rows_and_settle_what_differs(server, studio):
    run = run_of(studio, TABLE[:900])
    first, second = tabs = [server.open("review?view=team") for _ in range(2)]
    for tab, name in zip(tabs, ("Zoë </script>", "b"), strict=True):
        tab.fill("Your name", name)
        tab.reload()
        tab.see(f"Reviewing as {name}")
        tab.click("Find more")
    rows = [tab.judge(key) for key in "pp" for tab in tabs]
    first.page.keyboard.press("z")
    for tab in tabs:
        tab.wait_until_stored()
    assert stored(run.results, "reviewer") == {rows[0]: "Zoë </script>", rows[1]: "b", rows[3]: "b"}

    run.review().set_up(overlap=1)
    first.page.close()
    second.reload()
    while second.judge("n") != rows[0]:
        second.wait_until_stored()
    second.wait_until_stored()
    second.click("Conflicts")
    second.see("Zoë </script>: positive")
    second.double_click("Positive")
    second.see("There is no conflict")
    assert stored(run.results)[rows[0]] == "positive"


def test_undo_stays_after_the_last_row_of_an_audit(server, studio):
    run = run_of(studio, TABLE[:900])
    run.review().start_audit(20)
    tab = server.open("review?view=audit")
    last = [tab.judge("n") for _ in range(20)][-1]
    tab.see("The audit is finished: 0 of")
    tab.page.keyboard.press("z")
    tab.see("19 of 20 answered")
    expect(tab.page.get_by_text("The audit is finished")).to_have_count(0)
    assert tab.judge("p") == last
    tab.see("The audit is finished: 1 of")


def test_a_grid_is_saved_once_and_keeps_its_marks(server, storage, studio, tmp_path):
    images, s, _ = bars(120)
    (tmp_path / "bars.zip").write_bytes(zipped(sorted_files(images, s)))
    results = trained(storage, studio.add(tmp_path / "bars.zip").folder, "elkan-noto")
    tab = server.open("review")
    tab.page.clock.install()
    tab.page.get_by_text("Show a grid").click()
    expect(tiles := tab.page.locator(".tile")).to_have_count(15)
    rows = tab.shown_rows()
    tiles.nth(0).click()
    tiles.nth(1).dblclick()
    tab.click("Your verdicts")
    tab.click("Find more")
    expect(marked := tab.page.locator('.tile:not([data-mark=""])')).to_have_text(["positive", "unsure"])
    tab.page.clock.pause_at(tab.page.evaluate("Date.now()") / 1000 + 5)
    tab.page.keyboard.type("sss")
    tab.page.clock.resume()
    tab.wait_until_stored()
    assert stored(results) == dict(zip(rows, ["positive", "unsure", *["negative"] * 13], strict=True))
    tab.page.keyboard.press("z")
    expect(marked).to_have_count(2)
    tab.page.keyboard.press("a")
    expect(marked).to_have_count(15)
    tab.wait_until_stored()
    assert stored(results) == {}
