"""Stored lists, and their outcomes."""

import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pu_core.datasets.lists import StoredLists, _read
from pu_core.errors import InputError, OpenQuestion
from pu_core.lists.making import ListRequest
from pu_core.lists.outcomes import HitRate
from tests.pages.driving import click, figures, text_of, upload
from tests.review.test_bias import TABLE, answered, run_of

PEOPLE = TABLE[:1500].assign(email=lambda rows: rows["id"].str.lower() + "@example.org")


@pytest.fixture
def run(studio):
    return studio.run(run_of(studio, PEOPLE).id)


def converting(rows, n_act=30, n_control=2):
    """Whether each converted: the first so many of its group."""
    return rows.groupby("group").cumcount() < np.where(rows["group"] == "act", n_act, n_control)


def printed(cli, line):
    return json.loads(cli(f"{line} --json").split("\n")[0])


def make_older(run, days):
    lists = StoredLists.of(run.results.dataset)
    for key, each in lists.all().items():
        older = each.model_copy(update={"time": (datetime.now(UTC) - timedelta(days)).isoformat()})
        older.save(lists.path_of(key))
    _read.cache_clear()


def test_a_list_is_stored_once_and_every_download_is_the_same(run, cli, studio):
    line = f"list {run.id} --top 80 --control 0.2 --rest 30 --carry EMAIL --out l.csv --contacts c.csv"
    first, content = printed(cli, line), Path("l.csv").read_bytes()
    again = printed(cli, line)
    assert (again["list_id"], again["is_new"], Path("l.csv").read_bytes()) == (
        first["list_id"],
        False,
        content,
    )
    rows, contacts = pd.read_csv("l.csv"), pd.read_csv("c.csv")
    assert rows["id"].tolist() == run.ranking()["id"][:100].tolist()
    assert contacts["email"].tolist() == rows["email"][rows["group"] == "act"].tolist()
    assert (len(contacts), "group" in contacts) == (80, False)
    rows.assign(converted="yes").to_csv("l.csv", index=False)
    assert "not overwritten" in cli(f"list {run.id} --top 5 --out l.csv", 2)

    longer = run.make_list(88, control=0.2, name="Longer").rows
    assert (longer["group"][:100] != rows["group"]).sum() <= 4
    run.delete()
    studio.empty_trash(studio.trash())
    assert [each["name"] for each in printed(cli, "lists")] == ["Longer", first["name"]]
    assert studio.sent_list(first["list_id"]).rows["group"].equals(rows["group"])
    assert printed(cli, f"outcomes {first['list_id']} l.csv")["act"]["positives"] == 80


def test_jobs_at_once_make_one_list(run):
    with ThreadPoolExecutor(4) as pool:
        assert len({each.id for each in pool.map(lambda _: run.make_list(20, rest=7), range(4))}) == 1


def test_whoever_was_acted_on_rests_and_whoever_converted_stays_off(run):
    first = run.make_list(80, control=0.2)
    acted_on = set(first.contacts["id"])
    second = run.make_list(80, rest=30, name="Second")
    assert second.rows["id"].tolist() == [each for each in run.ranking()["id"] if each not in acted_on][:80]
    second.discard()
    first.record(converts := first.contacts["id"][:10])
    make_older(run, 31)
    draft = run.lists().draft(ListRequest(80, rest=30)).shortlist
    assert (
        draft.rows["id"].tolist() == [each for each in run.ranking()["id"] if each not in set(converts)][:80]
    )
    assert f"{draft.n_missed} did not respond" in " ".join(draft.in_words())
    assert draft.forecast.finds[0] <= 80 - draft.n_missed < 40


FORMS = {
    "the list with a column": lambda rows, yes: rows.assign(converted=np.where(yes, "Yes", "No")),
    "any heading, and blanks": lambda rows, yes: rows.assign(verdict="", gekauft=np.where(yes, "x", "")),
    "converts": lambda rows, yes: rows[yes][["id"]],
    "by email, with a stranger": lambda rows, yes: pd.DataFrame(
        {"Mail": [*rows["email"][yes].str.upper(), "x@y.org"]}
    ),
    "with orders and other buyers": lambda rows, yes: pd.DataFrame(
        {"buyer": [*rows["id"][yes]] * 2 + ["R0"], "sum": 9}
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_outcomes_come_in_any_form_and_are_no_verdicts(run, cli, form):
    sent = run.make_list(80, control=0.2, carry="email")
    FORMS[form](sent.rows, converting(sent.rows)).to_csv("o.csv", index=False, header=form != "converts")
    for _ in range(2):
        result = printed(cli, f"outcomes {sent.id} o.csv")
        assert [result[name][key] for name in ("act", "control") for key in ("rows", "positives")] == [
            80,
            30,
            20,
            2,
        ]
    assert result["gain"]["low"] < result["gain"]["value"] == pytest.approx(30 - 80 * 2 / 20)
    assert result["unmatched"] == ("stranger" in form)
    review = run.review()
    assert (review.progress.reviewed, review.progress.found, review.verdicts().empty) == (0, 0, True)
    assert not review.ask(200)["id"].isin(sent.rows["id"][converting(sent.rows)]).any()


def test_outcomes_come_in_parts_late_and_from_a_query(run, tmp_path):
    sent = run.make_list(100, control=0.5)
    rows = sent.rows.assign(converted=converting(sent.rows, 30, 10))
    recorded = sent.record(rows[rows["group"] == "act"])
    assert (recorded.gain, "control group's outcomes too" in recorded.in_words()) == (None, True)
    with sqlite3.connect(tmp_path / "crm.db") as database:
        rows.assign(converted=rows["converted"] & (rows["group"] == "control")).to_sql("sales", database)
    recorded = sent.record(tmp_path / "crm.db", query="SELECT id, converted FROM sales")
    assert "added 20, with a 95% interval of 9 to 31. Acting helped." in recorded.in_words()
    assert sum(rate.positives for rate in recorded.by_rank().values()) == 30
    late = sent.record(sent.contacts["id"][-3:])
    assert late.act.positives == 33
    late.undo()
    assert sent.record(sent.contacts["id"][:2], replace=True).act.positives == 2


def test_no_other_column_is_taken_for_the_outcome(run):
    sent = run.make_list(80, control=0.2, carry="email")
    rows, yes = sent.rows, converting(sent.rows)
    part = rows[["email"]][:60]
    for unclear in (
        rows.assign(email_sent=rows["group"] == "act"),
        rows.assign(opened=yes, order_value=np.where(yes, "12.5", "")),
        part.assign(call=["sale", "no answer", "refused"] * 20),
        part.assign(revenue=[*range(10, 20), *[0] * 50]),
        part.assign(order_date=["2026-03-01"] * 10 + [""] * 50),
    ):
        with pytest.raises(OpenQuestion):
            sent.record(unclear)
    with pytest.raises(InputError, match='Did you mean "won"'):
        sent.record(part.assign(deal=["won", "lost"] * 30), listed="deal=wonn")
    assert not sent.outcome.has_any


def test_a_month_without_converts_is_recorded(run, cli):
    sent = run.make_list(40)
    with sqlite3.connect("crm.db") as database:
        database.execute("CREATE TABLE buyers (email TEXT)")
    Path("none.csv").write_text("email,q1_revenue\n")
    for given in ("crm.db --table buyers", "none.csv"):
        result = printed(cli, f"outcomes {sent.id} {given} --replace")
        assert (result["act"]["positives"], sent.outcome.act.answered) == (0, 40)


def test_a_typo_is_named_and_a_doubt_is_asked(run):
    sent = run.make_list(40)
    with pytest.raises(InputError, match='"yse" in "converted", in data row 3'):
        sent.record(sent.rows.assign(converted=["yes", "no", "yse", *["no"] * 37]))
    paid = sent.rows.assign(paid=["2026-03-01", "2026-03-02", *[""] * 38])
    for unclear in (sent.rows, sent.rows["id"], paid):
        with pytest.raises(OpenQuestion) as asked:
            sent.record(unclear)
    assert not sent.outcome.has_any
    assert sent.record(paid, listed=asked.value.answers['Those with any value in "paid"']).act.positives == 2


def test_without_ids_outcomes_come_by_row_and_nobody_can_rest_across_versions(studio):
    rows = TABLE[:900].drop(columns="id")
    data = studio.add(rows, label="known")
    sent = data.train("elkan-noto", prior=0.2, rounds=10).make_list(30)
    assert sent.record(sent.rows[["row"]][:4]).act.positives == 4
    later = data.new_version(rows[::-1]).train("elkan-noto", prior=0.2, rounds=10)
    with pytest.raises(InputError, match="no IDs"):
        later.make_list(30, rest=30)


def test_it_says_beforehand_whether_the_control_group_can_show_anything(studio):
    fewer_known = TABLE.assign(known=TABLE["known"] * (TABLE.index % 2))
    run = studio.run(run_of(studio, fewer_known).id)
    small, large = (run.lists().top(*each) for each in ((20, 0.1), (200, 0.5)))
    assert "too small to show anything" in small.control_in_words()
    assert "enough to show" in large.control_in_words()
    # By simulation, a gain of that size is shown about four times in five.
    rng, rate, added = (
        np.random.default_rng(0),
        min(0.5, large.forecast.finds[0] / 400),
        large.smallest_gain / 200,
    )
    act, control = (rng.binomial(200, rate + sign * added / 2, 400) for sign in (1, -1))
    shown = [
        HitRate(one, 200).above(HitRate(other, 200))[1] > 0 for one, other in zip(act, control, strict=True)
    ]
    assert 0.72 < np.mean(shown) < 0.88


def test_a_report_has_a_forecast_only_for_a_list_and_verdicts_can_stand_in_for_its_outcomes(run, cli):
    def report(options=""):
        cli(f"report {run.id} --out r.html {options}")
        return Path("r.html").read_text(encoding="utf-8").partition("<body>")[2]

    run.review().tell(answered(run.ranking()[:30]))
    assert "the forecast was" not in report("--top 60")
    run.review().tell(said := answered(run.ranking()[:60]))
    assert f"and {said['verdict'].sum()} were found" in report()


def test_the_page_shows_each_list_and_asks_about_its_outcomes(visit, run):
    older, sent = (run.make_list(40, control=0.2, name=name, rest=9) for name in ("*March*", "April"))
    older.record(older.contacts["id"][:5])
    app = visit("use", view="lists")
    assert app.dataframe[0].value["List"].tolist() == ["April", "*March*"]
    upload(
        app,
        "those who converted",
        "o.csv",
        sent.rows.assign(state=np.where(converting(sent.rows), "won", "lost")),
    )
    assert "not plain who" in text_of(app.info)
    assert figures(click(app, "won"))["Found"] == "30"
    assert len(app.get("plotly_chart")) == 2
    assert "Found" not in figures(click(app, "Undo"))
    click(app, "Discard")
    assert run.dataset.lists() == [older]
