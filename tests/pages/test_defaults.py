"""What the pages leave out or ask, and every page on every kind of data at its barest."""

from dataclasses import replace

import pandas as pd
import pytest

from pu_core.data.definition import Choices, DatasetDefinition
from pu_core.datasets.sources import Sources
from pu_core.execution.execute import execute
from pu_core.io.tables.options import ReadOptions
from pu_core.lists.shortlist import Shortlist
from pu_core.runs.ranking import Ranking
from pu_core.runs.results import Results
from tests.defaults.inputs import people, with_leak
from tests.pages.driving import click, figures, labelled, text_of, upload
from tests.problems import (
    as_upload,
    attach,
    built,
    circles,
    customers,
    finished_run,
    job,
    messages,
    quick_settings,
    readers,
    report_of,
    stored_dataset,
    trained,
)
from tests.shapes import bars, sorted_files, zipped


def answer(app, label):
    (button,) = (each for each in app.button if label in each.label.replace("\\", ""))
    assert not button.click().run().exception
    return app


def test_a_leak_is_left_out_and_one_click_brings_it_back(storage, visit):
    app = visit("data", dataset=stored_dataset(storage, with_leak(people()), label="known").id)
    assert '"delivery_days" is left out' in text_of(app.info)
    assert figures(app)["Features"] == "2"
    assert figures(click(app, "Use it anyway"))["Features"] == "3"
    assert figures(click(app, "Leave it out"))["Features"] == "2"


def test_a_list_with_yes_and_no_is_a_question_whose_answer_can_be_changed(storage, visit):
    dataset = stored_dataset(storage, people().drop(columns="known"))
    attach(storage, dataset, "positives", people()[["id"]][:90].assign(wave=["yes"] * 40 + ["no"] * 50))
    app = visit("data", dataset=dataset.id)
    assert "Say which of its rows count." in text_of(app.info)
    assert "Known positives" not in figures(app)
    assert figures(answer(app, 'with a yes in "wave"'))["Known positives"] == "40"
    assert figures(answer(app, "Every row"))["Known positives"] == "90"


def test_a_doubt_about_the_reading_has_its_answers_as_buttons(storage, visit):
    app = upload(
        visit("data"), "A table", "p.csv", people().assign(joined=["01/02/2026", "03/04/2026"] * 180)
    )
    assert not app.error
    assert not storage.datasets.all()
    answer(app, "The day comes first")
    assert built(storage, storage.datasets.all()[0]).source_table.cells["joined"][0] == "2026-02-01"


def test_no_list_and_no_scores_while_exclusions_name_nobody(storage, visit):
    dataset = stored_dataset(storage, people(), label="known")
    results = trained(storage, dataset)
    attach(storage, dataset, "exclusions", pd.DataFrame({"email": ["a@example.org"]}))
    app = visit("use", run=results.run.id)
    assert not app.dataframe
    assert answer(app, "None of them is in this data").dataframe
    upload(app, "A table", "new.csv", people()[:50])
    assert "flags" not in text_of(app.success)
    assert "of 50 rows as positive" in text_of(answer(app, "None of them is in this data").success)


def test_an_uploaded_model_goes_by_its_own_loyal_rows(storage, visit):
    table = readers().assign(customer_id=[f"{number:05d}" for number in range(900)])
    double = trained(storage, stored_dataset(storage, table, label="bought", roles={"card": "loyal"}))
    model = job(double).model_bytes()
    other = trained(storage, stored_dataset(storage, label="bought"))

    def scored():
        app = upload(visit("use", run=other.run.id), ".pumodel", "double.pumodel", model)
        upload(app, "A table", "new.csv", table.drop(columns="card"))
        return app.session_state["scored-read"][1].scores, text_of(app.warning)

    assert scored()[0]["loyal"].tolist() == table["card"].tolist()
    double.run.delete()
    scores, warnings = scored()
    assert "loyal" not in scores
    assert "the loyal are not marked" in warnings


@pytest.mark.parametrize("page", ["use", "explore", "review"])
def test_the_pages_open_on_the_winner_of_a_comparison(storage, visit, page):
    winner = finished_run(storage, customers(), "elkan-noto", comparison="c")
    finished_run(storage, customers(), "biased", {"rounds": 1, "depth": 1}, comparison="c")
    assert labelled(visit(page).selectbox, "Run").value == winner.id


def barest(storage, kind):
    """A data set with no more columns than its kind needs, and any settings for a quick run."""
    nodes, edges = circles(200)
    texts, s, _ = messages(200)
    files = {
        "table": as_upload(people()[["visits", "known"]]),
        "graph": as_upload(nodes[["id", "bought"]]),
        "double": as_upload(readers(400)[["x", "bought", "card"]]),
        "text": as_upload(texts.assign(known=s)),
        "events": as_upload(people()[["id", "known"]]),
        "texts": [
            (
                "t.zip",
                zipped(
                    {f"{'positive' if s[n] else 'unlabeled'}/{n}.txt": texts["note"][n] for n in range(200)}
                ),
            )
        ],
        "images": [("i.zip", zipped(sorted_files(*bars(80)[:2])))],
    }
    sources = Sources(storage.content)
    choices = Choices(
        label="bought" if kind in ("graph", "double") else None,
        roles={"card": "loyal"} if kind == "double" else {},
        cutoff="2026-01-01" if kind == "events" else None,
    )
    definition = DatasetDefinition(sources.load(files[kind], ReadOptions()), choices=choices)
    if kind == "events":
        ids = [*people()["id"][:80]] * 3 + [*people()["id"][::2]]
        events = sources.load_events(as_upload(pd.DataFrame({"id": ids, "at": "2025-06-01"})), ReadOptions())
        definition = definition.attaching("events", events)
    dataset = storage.datasets.create(kind, definition)
    if kind == "graph":
        attach(storage, dataset, "edges", edges)
    return dataset


@pytest.mark.parametrize("kind", ["table", "graph", "double", "text", "events", "texts", "images"])
def test_every_page_and_the_report_open_on_the_barest_data(storage, visit, kind):
    dataset = barest(storage, kind)
    method, settings = "elkan-noto", quick_settings("elkan-noto")
    if kind == "images":
        method, settings = "nnpu", {"network": "cnn", "epochs": 2, "batches_per_epoch": 2}
    spec = replace(job(dataset).next_run(), method=method, settings=settings)
    execute(storage, run := storage.create_run(spec, claimed=True))
    assert run.failure() is None
    assert not visit("data", dataset=dataset.id).error
    for page in ("train", "compare", "explore", "review", "use"):
        app = visit(page, run=run.id)
        assert not app.error, page
        views = [each for each in app.segmented_control if each.label == "View"]
        for title in views[0].options if views else ():
            labelled(app.segmented_control, "View").set_value(title).run()
            assert (page, title, [each.value for each in (*app.exception, *app.error)]) == (page, title, [])
    ranked = Ranking(Results(storage, run))
    assert str(ranked.ranking.iloc[0, 0]).encode() in report_of(Shortlist(ranked, 100))
