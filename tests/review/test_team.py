"""Several reviewers: lending, second opinions, conflicts, the card's messages, and the write-up."""

import json
import re
import secrets
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from pu_core.errors import InputError
from pu_core.review.log import VerdictLog
from pu_core.review.standing import standings, voices
from pu_core.studio.workspace import Workspace
from tests.defaults.inputs import QUICK
from tests.matching.cases import PAPERS, ris
from tests.matching.test_copies import TWICE
from tests.pages.driving import click, labelled, text_of, upload
from tests.review.test_bias import TABLE, answered, run_of

P, N, U = "positive", "negative", "unsure"


@pytest.fixture
def run(studio):
    return studio.run(run_of(studio, TABLE[:900]).id)


def log_of(run):
    return VerdictLog.of(run.results.dataset).entries()


def differing(run):
    """Two reviewers on the same 50 rows. The first finds 11, and the second denies three of them."""
    batch = run.review("a").ask(50)
    run.review("a").tell(batch.assign(verdict=[P] * 11 + [N] * 39, note="sure"))
    return batch, run.review("b").tell(batch.assign(verdict=["exclude"] * 3 + ["Include"] * 8 + [N] * 39))


def test_a_second_answer_is_a_conflict_until_it_is_settled(run):
    batch, recorded = differing(run)
    review = run.review("c")
    assert (recorded.count, review.progress.found, review.progress.unsure) == (50, 8, 3)
    assert "3 conflicts" in recorded.words
    kappa = cohen_kappa_score([P] * 11 + [N] * 39, [N] * 3 + [P] * 8 + [N] * 39)
    assert vars(review.agreement) == pytest.approx(
        {"rows": 50, "share": 0.94, "kappa": kappa, "conflicts": 3, "settled": 0}
    )
    trained_on = run.results.storage.content.verdicts_of(run.next_run().data)
    assert trained_on["verdict"].value_counts().to_dict() == {N: 39, P: 8, U: 3}

    conflicts = review.conflicts()
    assert conflicts["id"].tolist() == batch["id"][:3].tolist()
    assert conflicts["in conflict"].iloc[0] == "a: positive (sure); b: negative"
    settled = review.tell(conflicts.assign(verdict=[P, N, U]))
    assert (review.progress.found, review.progress.unsure, review.agreement.conflicts) == (9, 1, 0)
    assert review.agreement.kappa == pytest.approx(kappa)
    settled.undo()
    assert review.agreement.conflicts == 3
    recorded.undo()
    assert (review.progress.found, review.agreement.rows) == (11, 0)


def test_downloaded_verdicts_keep_their_authors(run):
    differing(run)
    run.review("=a").tell(answered(run.review("=a").ask(5)))
    table = run.review().verdicts()
    assert run.review("c").tell(table).count == run.review().tell(table).count == 0
    conflicts = run.review().conflicts()
    run.review("c").tell(conflicts.assign(verdict=P))
    for stale in (table, table.drop(columns="time")[:-1], conflicts.assign(verdict=N)):
        assert run.review("d").tell(stale).count == 0
    run.review("b").tell(conflicts[["id"]].assign(verdict="", note="only a note"))
    assert (run.review().agreement.conflicts, run.review().agreement.settled) == (0, 3)
    run.review("d").tell(table[-1:].assign(verdict=U))  # an edit is the uploader's
    assert log_of(run)["reviewer"].tolist()[-1] == "d"
    run.review("d").mark(run.review().now.settled_rows[:1], "cleared")
    assert run.review().agreement.conflicts == 2


def test_batches_in_one_sheet_keep_their_reviewers_and_the_unnamed_can_be_claimed(run):
    run.review().set_up(overlap=1)
    sheet = pd.concat([run.review(name).ask(5) for name in "ab"]).assign(verdict=P)
    run.review().tell(sheet)
    assert log_of(run)["reviewer"].tolist() == [*"aaaaabbbbb"]
    assert set(run.review("c").ask(10)["id"]) == set(sheet["id"])
    run.review().tell(sheet)
    assert not run.review("d").ask(10)["id"].isin(sheet["id"]).any()
    run.review().tell(run.review().ask(2).assign(verdict=N))
    undo = run.review("a").claim_unnamed()
    assert run.review().by_reviewer()[N].to_dict() == {"a": 2, "b": 0, "c": 0, "d": 0}
    undo()
    assert run.review().by_reviewer()[N][""] == 2


@given(st.lists(st.tuples(st.integers(0, 2), st.sampled_from("abc"), st.sampled_from([P, N, U, "cleared"]))))
def test_a_row_stands_by_each_reviewers_last_word(lines):
    history = pd.DataFrame(lines, columns=["row", "reviewer", "verdict"]).set_index("row")
    latest = standings(voices(history.assign(settles=False, note="", picked="queue")))
    last = {(row, name): verdict for row, name, verdict in lines}
    for row, line in latest.iterrows():
        said = {verdict for (at, _), verdict in last.items() if at == row} - {"cleared"} or {"cleared"}
        assert (line["verdict"], line["conflict"]) == ((U, True) if len(said) > 1 else (*said, False))


def test_rows_are_lent_to_one_reviewer_for_a_time(run, monkeypatch):
    first, second = (set(run.review(name).ask(20)["id"]) for name in "ab")
    assert (len(first | second), set(run.review("A").ask(20)["id"])) == (40, first)
    run.review().take_back("b")
    assert set(run.review("c").ask(20)["id"]) == second
    now = time.time()
    monkeypatch.setattr("pu_core.review.team.time.time", lambda: now + 8 * 86400)
    assert set(run.review("d").ask(20)["id"]) == first


def test_a_batch_that_is_still_out_keeps_a_review_from_stopping(studio):
    run = run_of(studio, TABLE.assign(known=TABLE["known"] * (TABLE["a"] > 2)).drop(columns="b"))
    out = answered(run.review("slow").ask(200))
    for _ in range(4):
        run.review("quick").tell(run.review("quick").ask(300).assign(verdict=False))
    assert run.review().remaining.high >= 20 < out["verdict"].sum()
    assert not run.review().goal_met


def test_a_share_goes_to_a_second_reviewer_who_sees_no_answer(run, cli):
    cli(f"review {run.id} --reviewer a --overlap 0.3 --size 200 --out a.csv")
    first = pd.read_csv("a.csv").assign(verdict=P, note="my secret")
    first.to_csv("a.csv", index=False)
    cli(f"review {run.id} --answers a.csv")  # the batch says whose it is
    assert not run.review("a").ask(10)["id"].isin(first["id"]).any()
    cli(f"review {run.id} --reviewer b --size 100 --out b.csv")
    second = pd.read_csv("b.csv")
    n_shared = second["id"].isin(first["id"]).sum()
    assert 40 < n_shared < 80
    assert not re.search("secret|positive", Path("b.csv").read_text())
    assert len(run.review("b").visible_verdicts()) == 200 - n_shared
    second.assign(verdict=N).to_csv("b.csv", index=False)
    cli(f"review {run.id} --answers b.csv --conflicts --out c.csv")
    agreement = json.loads(cli(f"review {run.id} --json"))["agreement"]
    assert agreement == {"rows": n_shared, "share": 0, "kappa": 0, "conflicts": n_shared}
    assert not run.review("c").ask(10)["id"].isin(first["id"]).any()
    pd.read_csv("c.csv").assign(verdict=P).to_csv("c.csv", index=False)
    cli(f"review {run.id} --answers c.csv --reviewer c")
    assert run.review().progress.found == 200
    assert "share from 0 to 1" in cli(f"review {run.id} --overlap 20", 2)


def send(workspace, run, tab, events=(), **message):
    body = {"run": run.id, "tab": tab, "events": list(events), "wanted": 5} | message
    return json.loads(workspace.exchange(json.dumps(body).encode()))


def event(row, verdict, note=""):
    return {"event": secrets.token_hex(4), "row": row, "verdict": verdict, "note": note}


def test_what_a_card_sends_twice_is_stored_once_and_its_rows_outlive_the_server(run, studio):
    rows, others = (send(studio, run, tab)["rows"] for tab in ("one", "two"))
    assert rows + others == run.ranked.ranking.index[:10].tolist()
    events = [event(rows[0], P, "why"), event(rows[0], "cleared", "why"), event(rows[1], N)]
    held = [rows[0], *rows[2:]]
    for workspace in (studio, Workspace()):
        reply = send(workspace, run, "one", events, held=held)
        assert set(held) <= set(reply["rows"])
        assert not set(reply["rows"]) & {rows[1], *others}
        assert not set(map(int, reply["cards"])) & set(held)
    assert log_of(run)["verdict"].tolist() == [P, "cleared", N]
    assert send(studio, run, "one", wanted=40)["cards"][str(rows[0])]["note"] == "why"
    with pytest.raises(InputError, match="no such row"):
        send(studio, run, "one", [event(-1, P)])
    with pytest.raises(InputError, match="logged in as b"):
        send(Workspace(user="b"), run, "one", [event(rows[2], P)], reviewer="a")


def test_cards_at_once_are_never_given_one_row(run, studio):
    def work(name):
        held = send(studio, run, name, reviewer=name)["rows"]
        for _ in range(10):
            held = send(studio, run, name, [event(held[0], N)], held=held[1:], reviewer=name)["rows"]

    run.review().live.latest()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, "abcd"))
    assert (len(log_of(run)), log_of(run)["row"].nunique()) == (40, 40)


def test_an_audit_shows_no_hint_and_its_batch_has_the_rows_on_ones_own_card(run, studio):
    run.review().start_audit(20)
    reply = send(studio, run, "one", source="audit")
    assert (reply["left"], {card["is_final"] for card in reply["cards"].values()}) == (20, {True})
    assert len(run.review("other").ask(audit=True)) == 15
    assert len(run.review("other").ask(20, audit=True)) == 15
    assert len(run.review().ask(audit=True)) == 5


def test_the_page_asks_whose_file_it_is_and_settles_the_conflicts(visit, run):
    batch = run.review().ask(10)
    app = upload(visit("review"), "Your list", "a.csv", batch.assign(verdict=P))
    upload(app, "Your list", "b.csv", batch.assign(verdict=[N] * 2 + [P] * 8, note="*no*"))
    assert "differs from 2 of your verdicts" in text_of(app.info)
    assert len(log_of(run)) == 10
    labelled(app.text_input, "those of").set_value("b")
    click(app, "Record them as theirs")
    app = visit("review", view="conflicts")
    assert "**Unnamed:** positive **b:** negative — *no*" in text_of(app.markdown)
    click(app, "Negative")
    assert (run.review().agreement.conflicts, run.review().progress.found) == (1, 8)
    app = visit("review", view="team")
    assert "agreed on 80%" in text_of(app.markdown)
    labelled(app.slider, "two reviewers").set_value(25).run()
    labelled(app.text_area, "Reasons").set_value(" Too  old\n\nToo old").run()
    assert (run.review().team.overlap, run.review().team.reasons) == (0.25, ("Too old",))


def test_the_screening_report_accounts_for_every_record(cli, studio):
    Path("p.ris").write_bytes(ris(TWICE))
    PAPERS["doi"][:40].to_csv("k.csv", index=False)
    cli(f"train p.ris --positives k.csv {QUICK}")
    (run,) = studio.runs()

    def report(options=""):
        cli(f"report {run.id} --out r.html {options}")
        return Path("r.html").read_text(encoding="utf-8").partition("<body>")[2]

    assert "Screening of" not in report()
    batch = run.review("a").ask(60)
    notes = [""] * 10 + ["<Animals>: mice"] * 20 + ["<animals>"] * 5 + [""] * 25
    run.review("a").tell(batch.assign(verdict=[P] * 10 + [N] * 49 + [U], note=notes))
    run.review("b").tell(batch[:20].assign(verdict=[N] * 2 + [P] * 8 + [N] * 10))
    page = report("--goal 0.95")
    diagram = ElementTree.fromstring(re.search("<svg.*?</svg>", page)[0])
    counts = dict(re.findall(r"(\S.*?) \(n\xa0=\xa0(\d+)\)", " ".join(list(diagram.itertext())[1:])))
    assert counts == {
        **{"Records identified": "375", "Taken out before screening": "55", "Copies removed": "15"},
        **{"Known positives": "40", "Records ranked for screening": "320", "Not yet screened": "260"},
        **{
            "Records screened": "60",
            "Excluded": "49",
            "<Animals>": "25",
            "Another reason, or none given": "24",
        },
        **{"Undecided": "3", "Unsure": "1", "In conflict": "2", "Records included": "48"},
        **{"By screening": "8", "Known from the start": "40"},
    }
    for words in ("by 2 reviewers", "agreed on 90%", "The goal is 95%", "PRISMA 2020"):
        assert words in page
    assert 0 < page.index("Screening of") < page.index("The best 100")
    assert b"The best 100" not in run.lists().report_bytes()


def test_a_text_is_headed_by_its_title_and_shown_once(studio):
    table = PAPERS.assign(id=[f"R{n}" for n in range(len(PAPERS))], known=(PAPERS.index < 40) * 1)
    run = run_of(studio, table)
    (row,) = run.ranked.ranking.index[:1]
    html = re.sub("</?mark[^>]*>", "", send(studio, run, "one", hints=[int(row)])["cards"][str(row)]["html"])
    assert f"<h3>{table['title'][row]}</h3>" in html
    assert (html.count(table["abstract"][row][:60]), "<table" in html) == (1, False)
