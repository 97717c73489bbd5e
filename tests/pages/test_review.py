import math

import pandas as pd
import pytest

from pages.components.common import address
from pu_core.review.verdicts import Verdicts
from pu_core.runs.ranking import Ranking
from pu_core.runs.results import Results
from tests.pages.driving import click, figures, labelled, text_of, upload
from tests.problems import circles, customers, finished_run, give, job, readers, stored_dataset, trained
from tests.review.test_team import event, send


@pytest.fixture
def results(storage):
    return trained(
        storage, stored_dataset(storage, customers(900), label="bought", roles={"truth": "true class"})
    )


def test_a_bad_file_of_verdicts_changes_nothing_and_a_good_one_can_be_undone(visit, results):
    ids = Ranking(results).ranking["customer_id"][:2]
    app = upload(
        visit("review"), "Your list", "a.csv", pd.DataFrame({"customer_id": ids, "verdict": ["y", "hm"]})
    )
    assert "data row 2" in text_of(app.error)
    assert Verdicts.now(results).current.empty
    upload(app, "Your list", "a.csv", pd.DataFrame({"customer_id": ids, "verdict": ["yes", "no"]}))
    assert len(Verdicts.now(results).current) == 2
    click(app, "Undo")
    assert Verdicts.now(results).current.empty


@pytest.mark.parametrize(
    ("columns", "meaning", "expected"),
    [
        (["customer_id", "predicted", "bought it"], "bought it", {"positive": 3, "negative": 1}),
        (["customer_id"], "rows are positive", {"positive": 4}),
    ],
)
def test_verdicts_are_taken_as_another_system_wrote_them(visit, results, columns, meaning, expected):
    ranked = Ranking(results)
    outcomes = ranked.ranking[:4].assign(**{"bought it": ["Y", "N", "Y", "Y"]})
    app = upload(visit("use"), "Your list", "outcomes.csv", outcomes[columns])
    assert Verdicts.now(results).current.empty
    ways = labelled(app.radio, "say?")
    assert not any("predicted" in way for way in ways.options)
    ways.set_value(next(way for way in ways.options if meaning in way)).run()
    click(app, "Record these verdicts")
    assert Verdicts.now(results).current["verdict"].value_counts().to_dict() == expected
    assert set(Verdicts.now(results).current.index) <= set(ranked.ranking.index[:10])


def test_a_request_that_crosses_a_change_of_view_does_not_undo_it(visit, results):
    app = visit("review", dataset=results.dataset.id, run=results.run.id, view="queue")
    before = {"dataset": results.dataset.id, "run": results.run.id, "view": "queue"}
    # As if a click had changed the address, and its run had been cut short by the next request.
    app.session_state.address_change = address._Change(before, before | {"view": "audit"}, math.inf)
    assert labelled(app.run().segmented_control, "View").value == "audit"
    app.query_params.update(before)  # once the page is drawn, this is the Back button
    assert labelled(app.run().segmented_control, "View").value == "queue"


def test_an_audit_replaces_the_estimates_on_every_page_until_it_is_discarded(visit, results, storage):
    trained(storage, results.dataset, "biased")
    pages = {"train": {"view": "watch"}, "use": {}, "compare": {"view": "results"}}

    def audited_pages():
        apps = {page: visit(page, run=results.run.id, **view) for page, view in pages.items()}
        said = {page: text_of([*app.caption, *app.markdown]) for page, app in apps.items()}
        return [page for page in pages if "audit of 200" in said[page]]

    app = click(visit("review", run=results.run.id), "Answer the next 50")
    assert int(figures(app)["Found"]) > 45
    app = visit("review", run=results.run.id, view="audit")
    assert "checking 200 should give a range" in text_of(app.markdown)
    click(app, "Start the audit")
    assert (len(Verdicts.now(results).pending_rows), audited_pages()) == (200, [])
    click(app, "Answer the audit")
    assert "The audit is finished" in text_of(app.success)
    assert audited_pages() == list(pages)
    click(app, "Discard this audit")
    assert (len(Verdicts.now(results).current), audited_pages()) == (250, [])


@pytest.mark.parametrize("kind", ["text", "graph", "double"])
def test_every_kind_of_data_can_be_reviewed_and_audited(visit, storage, kind):
    table, edges = circles() if kind == "graph" else (readers() if kind == "double" else customers(), None)
    if kind == "text":
        words = table["truth"].map({1: "would like to order", 0: "please do not call"})
        table["said"] = [f"<b>Dear</b> team {row}, I {text} again this week" for row, text in words.items()]
    results = Results(storage, finished_run(storage, table, "auto", edges=edges))
    run = job(results)
    row = send(run.workspace, run, "one")["rows"][0]
    cards = send(run.workspace, run, "one", hints=[row])["cards"]
    assert "<b>Dear" not in cards[str(row)]["html"]
    assert "nearest known positives" in cards[str(row)]["html"]
    send(run.workspace, run, "one", [event(row, "unsure")], wanted=0)
    app = click(visit("review"), "Answer the next 50")
    assert int(figures(app)["Found"]) > 30
    app = click(visit("review", view="audit"), "Start the audit")
    click(app, "Answer the audit")
    assert "by the audit" in text_of(app.caption)
    assert len(Verdicts.now(results).current) == 251
    for page, view in (("review", "verdicts"), ("use", "list"), ("train", "watch")):
        assert not visit(page, view=view).error
    assert trained(storage, results.dataset, "auto").spec.data.audit


def test_when_every_row_is_reviewed_the_page_says_so(visit, results):
    give(results, Ranking(results).ranking.index, "negative")
    app = visit("review")
    assert (figures(app)["Still hidden"], figures(app)["Found 90%?"]) == ("0", "Yes")
    assert "nothing to audit" in text_of(visit("review", view="audit").info)
