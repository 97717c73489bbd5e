"""Databases and events on the Data page."""

import io
import sqlite3
from collections import Counter
from contextlib import closing
from datetime import date

import numpy as np
import pandas as pd
from PIL import Image

from pu_core.data.definition import Purpose
from pu_core.files import zipped
from pu_core.io.sources import read_uploads
from pu_core.runs.spec import spec_of
from tests.pages.driving import click, figures, labelled, text_of, upload
from tests.problems import circles, customers, job, messages, orders_of, readers, stored_dataset, trained


def test_a_table_of_a_database_is_previewed_read_and_refreshed(visit, storage, tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
        customers().rename(columns={"bought": "label"}).to_sql("customers", connection, index=False)
        app = visit("data", dataset="new")
        labelled(app.segmented_control, "Source").set_value("Database").run()
        labelled(app.text_input, "server's URL").set_value(str(tmp_path / "shop.db")).run()
        labelled(app.selectbox, "Table").set_value("customers").run()
        assert len(app.dataframe[0].value) == 100
        click(app, "Read all its rows")
        assert "500 rows" in text_of(app.caption)
        with connection:
            connection.execute("DELETE FROM customers WHERE customer_id >= '00300'")
    assert "300 rows" in text_of(click(app, "Refresh now").caption)
    assert "500 rows" in text_of(click(app, "Undo").caption)


def test_a_password_leaves_the_address_at_once(visit):
    app = visit("data", dataset="new")
    labelled(app.segmented_control, "Source").set_value("Database").run()
    labelled(app.text_input, "server's URL").set_value("nosuchkind://ann:hush@127.0.0.1/shop").run()
    assert labelled(app.text_input, "server's URL").value == "nosuchkind://ann@127.0.0.1/shop"
    assert "knows no database" in text_of(app.error)
    assert "hush" not in text_of([*app.error, *app.text_input])


def test_events_become_features_and_positives_and_score_new_rows(visit, storage):
    table = customers(300)
    people, orders = table[["customer_id", "region"]], orders_of(table)
    dataset = stored_dataset(storage, people)
    app = upload(visit("data", dataset=dataset.id), "A related table", "orders.csv", orders)
    assert "Choose a cut-off:" in text_of(app.info)
    labelled(app.date_input, "Cut-off").set_value(date(2026, 1, 1)).run()
    labelled(app.toggle, "from the cut-off on").set_value(True).run()
    assert figures(app)["Known positives"] == str(
        orders["customer_id"][orders["day"] >= "2026-01-01"].nunique()
    )
    assert int(figures(app)["Features"]) > 10

    app = visit("use", run=trained(storage, dataset).run.id)
    upload(app, "A table", "people.csv", people)
    assert "summarises" in text_of(app.error)
    upload(app, "The new rows' events", "orders.csv", orders)
    labelled(app.date_input, "Their cut-off").set_value(date(2026, 2, 1)).run()
    assert "of 300 rows as positive" in text_of(app.success)


def test_the_events_that_make_positives_are_offered_from_the_whole_table(visit, storage):
    table = customers(300)
    orders = pd.DataFrame(
        {"customer_id": np.resize(table["customer_id"], 25_000), "day": "2025-03-01", "kind": "order"}
    )
    orders.loc[24_960:, ["day", "kind"]] = "2026-02-01", "subscription"
    dataset = stored_dataset(storage, table[["customer_id", "region"]])
    app = upload(visit("data", dataset=dataset.id), "A related table", "orders.csv", orders)
    labelled(app.date_input, "Cut-off").set_value(date(2027, 1, 1)).run()
    labelled(app.toggle, "from the cut-off on").set_value(True).run()
    assert "Choose an earlier cut-off" in text_of(app.warning)
    labelled(app.date_input, "Cut-off").set_value(date(2026, 1, 1)).run()
    labelled(app.selectbox, "Only events in which").set_value("kind").run()
    assert labelled(app.multiselect, "Is one of").options == ["order", "subscription"]
    labelled(app.multiselect, "Is one of").set_value(["subscription"]).run()
    assert figures(app)["Known positives"] == "40"


def test_a_search_leads_from_no_positives_to_a_run(visit, storage):
    dataset = stored_dataset(storage, messages()[0])
    app = visit("data", dataset=dataset.id)
    click(app, "No positives yet? Search for some")
    app.text_input[0].set_value("REFUND").run()
    for box in range(4):
        assert next(each for each in app.button if "go on to Review" in each.label).disabled
        app.checkbox[box].check().run()
    assert (
        len(list((storage.root / "tables").glob("*.parquet"))) == 1 + 4
    )  # the table, and each list of ticks
    boxes = visit("data", dataset=dataset.id, view="search").checkbox
    assert Counter(box.key.split("-")[1] for box in boxes if box.value) == {"found": 4, "ticked": 4}
    click(app, "Train, and go on to Review")
    data = storage.content.dataset(spec_of(storage.runs()[0]).data)
    assert data.inputs["note"][data.labels.labeled].str.contains("Refund").tolist() == [True] * 4
    assert "This run is training" in app.caption[-1].value


def test_a_table_and_its_edges_can_be_uploaded_together(storage, visit):
    files = [
        (name, table.to_csv(index=False).encode(), "text/csv")
        for name, table in zip("ne", circles(), strict=True)
    ]
    app = visit("data")
    labelled(app.file_uploader, "A table").set_value(files).run()
    labelled(app.radio, "a row for each case").set_value(0).run()
    labelled(app.radio, "the other hold").set_value(Purpose.EDGES).run()
    assert "among 400 nodes" in text_of(app.success)


def test_two_zips_of_images_are_scored_as_one_set():
    def archive(shade):
        picture = io.BytesIO()
        Image.new("L", (8, 8), shade).save(picture, "PNG")
        return "new.zip", zipped({"a.png": picture.getvalue()})

    assert read_uploads([archive(0), archive(99)]).cells["file"].tolist() == [
        "new.zip/a.png",
        "new.zip (2)/a.png",
    ]


def test_a_column_named_loyal_is_offered_for_double_pu(storage, visit):
    dataset = stored_dataset(storage, readers().rename(columns={"card": "loyal"}), label="bought")
    assert "Known loyal" in figures(click(visit("data", dataset=dataset.id), "mark those who are loyal"))


def test_old_against_new_starts_with_real_rivals(storage, visit):
    dataset = stored_dataset(storage, label="bought")
    runs = [
        trained(storage, dataset, method, comparison="a").run.id
        for method in ("bagging", "elkan-noto", "biased")
    ]
    assert labelled(visit("compare", view="models").multiselect, "Runs").value == runs[:2]


def test_save_takes_a_cut_off_that_arrives_with_the_click(storage, visit):
    run = job(trained(storage, stored_dataset(storage, label="bought")))
    app = visit("use")
    labelled(app.segmented_control, "Set it").set_value("By score").run()
    labelled(app.number_input, "Say yes from").set_value(0.25)
    click(app, "Save it into the model")
    assert run.cut_off == 0.25
