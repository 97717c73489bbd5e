import os
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import streamlit as st
from streamlit.web.server.server_util import is_url_from_allowed_origins

from pu_core.data.masking import LabelMasking
from pu_core.data.samples import SAMPLES
from pu_core.methods.registry import METHODS
from pu_core.priors.estimate import Evidence
from pu_core.runs.folder import State
from pu_core.runs.outcome import Failure
from pu_core.runs.ranking import Ranking
from pu_core.runs.results import Results
from pu_core.runs.spec import spec_bytes, spec_of
from tests.features.test_table import mixed
from tests.io.test_formats import workbook
from tests.pages.driving import choose_method, click, labelled, load, text_of, upload
from tests.problems import built, circles, customers, finished_run, readers, spec_for
from tests.shapes import bars, sorted_files, written
from tests.waiting import wait_until


@pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)
def test_each_sample_is_one_click_from_the_training_form(visit, sample):
    app = labelled(visit().button, f"Try {sample.title.lower()}").click().run()
    assert f"**{sample.title}**" in text_of(app.markdown)
    assert app.button(key="train")


@pytest.mark.parametrize(
    ("page", "way"), [("train", "Data"), ("compare", "Data"), ("explore", "Train"), ("use", "Train")]
)
def test_an_empty_page_says_where_to_go(visit, page, way):
    assert labelled(visit(page).button, f"Go to {way}")


def test_answers_on_the_data_page_reach_the_run(visit, storage, tmp_path):
    customers().to_csv(tmp_path / "shop.csv", index=False)
    app = load(visit("data"), tmp_path / "shop.csv", confirm=True)
    app.radio[0].set_value("case-control")
    labelled(app.multiselect, "Ignore").select("region").run()
    labelled(app.button, "Next").click().run()
    app.switch_page("pages/train.py").run()
    labelled(app.radio, "Prior").set_value(True).run()
    labelled(app.number_input, "Percent").set_value(35.0)
    labelled(app.number_input, "Folds").set_value(2)
    app.button(key="train").click().run()
    spec = spec_of(storage.runs()[0])
    assert (spec.method, spec.prior, spec.settings) == ("auto", 0.35, {"folds": 2})
    assert (spec.data.sampling, list(spec.data.features)) == ("case-control", ["spend", "visits"])


def test_the_sheet_of_known_positives_is_asked_for(visit, tmp_path):
    shop = customers()
    buyers = shop["customer_id"][shop["bought"] == 1]
    with pd.ExcelWriter(path := tmp_path / "shop.xlsx") as book:
        shop.drop(columns="bought").to_excel(book, sheet_name="All", index=False)
        buyers.to_excel(book, sheet_name="Buyers", index=False)
    shop.drop(columns="bought").to_csv(tmp_path / "shop.csv", index=False)
    app = load(visit("data"), tmp_path / "shop.csv")
    labelled(app.text_input, "The known positives").set_value(str(path)).run()
    assert not app.metric
    labelled(app.selectbox, "Which sheet").set_value("Buyers").run()
    assert labelled(app.metric, "Known positives").value == str(len(buyers))


def test_benchmark_mode_draws_the_counts_asked_for(visit, tmp_path):
    customers(1000).drop(columns="bought").rename(columns={"truth": "y"}).to_csv(
        tmp_path / "a.csv", index=False
    )
    app = load(visit("data"), tmp_path / "a.csv")
    app.toggle[0].set_value(True).run()
    app.radio[0].set_value("Draw set numbers of rows").run()
    assert [metric.value for metric in app.metric][:2] == ["100", "300"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("a,label\n" + "1,1\n2,0\n" + "3,0\n" * 9, "1 known positive"),
    ],
)
def test_bad_data_gets_one_message(visit, tmp_path, content, cause):
    (tmp_path / "a.csv").write_text(content)
    app = load(visit("data"), tmp_path / "a.csv")
    assert not app.exception
    assert len(app.error) == 1
    assert cause in text_of(app.error)


@pytest.mark.parametrize(
    ("content", "prompt"),
    [("a,b\n1,2\n3,4\n5,7", "Choose the column"), ("id\nA1\nA2\nA3", "may be your list of known positives")],
)
def test_a_table_without_a_label_gets_a_prompt_and_no_error(visit, tmp_path, content, prompt):
    (tmp_path / "a.csv").write_text(content)
    app = load(visit("data"), tmp_path / "a.csv")
    assert prompt in text_of(app.info)
    assert not app.error
    assert not app.radio  # nothing is asked about positives that are not there yet


def test_pictures_in_folders_that_name_no_class_can_be_searched(visit, tmp_path):
    images, s, _ = bars(30)
    folder = written(tmp_path / "set", sorted_files(images, s))
    (folder / "positive").rename(folder / "june")
    (folder / "unlabeled").rename(folder / "july")
    app = load(visit("data"), folder)
    assert "Choose the folders" in text_of(app.info)
    assert "0 ticked" in text_of(click(app, "Search for some").markdown)


def test_every_method_has_a_form_that_queues_it(visit, storage):
    finished_run(storage, readers())
    for name in METHODS:
        app = choose_method(visit("train", view="new"), name)
        app.button(key="train").click().run()
        assert (spec_of(storage.runs()[0]).method, spec_of(storage.runs()[0]).settings) == (name, {})
        labelled(app.button, "Cancel").click().run()
        assert "was cancelled" in text_of(app.info)


def test_an_impossible_prior_queues_nothing(visit, storage):
    finished_run(storage)
    app = visit("train")
    labelled(app.radio, "Prior").set_value(True).run()
    labelled(app.number_input, "Percent").set_value(1.0)
    app.button(key="train").click().run()
    assert "lowest possible" in text_of(app.error)
    assert len(storage.runs()) == 1


def test_a_run_can_be_renamed_repeated_and_deleted(visit, storage):
    run = finished_run(storage, settings={"depth": 2}, seed=7)
    app = visit("train", view="watch")
    labelled(app.text_input, "Name").set_value("First try").run()
    assert run.name() == "First try"
    labelled(app.button, "Repeat").click().run()
    labelled(app.number_input, "Tree depth").set_value(3)
    app.button(key="train").click().run()
    repeat = spec_of(storage.runs()[0])
    assert (repeat.method, repeat.seed, repeat.settings) == (
        "biased",
        7,
        spec_of(run).settings | {"depth": 3},
    )
    labelled(app.button, "Delete this run").click().run()
    assert storage.runs() == [run]


def test_paused_charts_hold_still(visit, storage):
    events = finished_run(storage).events()
    run = storage.create_run(spec_for(storage), claimed=True)

    def drawn_after(new_events):
        for event in new_events:
            run.append_event(event)
        return {chart.proto.spec for chart in app.run().get("plotly_chart")}

    app = visit("train")
    drawn_after(events[:4])
    app.toggle[0].set_value(True)
    paused = drawn_after([])
    assert len(paused) == 3
    assert drawn_after(events[4:6]) == paused
    app.toggle[0].set_value(False)
    assert drawn_after([]) > paused


def test_a_damaged_model_gets_a_message_on_the_use_page(visit):
    app = visit("use")
    app.file_uploader[0].set_value(("m.pumodel", b"junk", "application/zip")).run()
    assert "m.pumodel is damaged" in text_of(app.error)


def test_the_estimates_can_be_seen_first_and_one_of_them_trained_with(visit, storage, monkeypatch):
    finished_run(storage)
    monkeypatch.setattr(Evidence, "__init__", lambda *_: pytest.fail("the server must not train"))
    app = labelled(visit("train").toggle, "estimates first").set_value(True).run()
    assert "Estimating in several ways" in text_of(app.info)
    wait_until(lambda: not app.run().info, "a worker has made the estimates")
    assert "unlabeled rows are positive" in text_of(app.markdown)
    assert "Are your known positives typical?" in text_of(app.markdown)
    labelled(app.selectbox, "Estimator").set_value("tice").run()
    app.button(key="train").click().run()
    assert spec_of(storage.runs()[0]).settings == {"prior_estimator": "tice"}


def test_the_prior_slider_moves_only_what_rests_on_the_prior(visit, storage):
    finished_run(storage, method="elkan-noto", prior=0.4)
    app = visit("train", view="watch")
    before = {metric.label: metric.value for metric in app.metric}
    after = {metric.label: metric.value for metric in app.select_slider[0].set_value(0.25).run().metric}
    assert {label for label in before if before[label] != after[label]} == {"Precision", "Accuracy", "AUC"}
    assert len(storage.runs()) == 1


def test_one_click_queues_methods_by_seeds_by_priors(visit, storage):
    finished_run(storage)
    app = visit("compare")
    app.multiselect[0].set_value(["nnpu"])
    labelled(app.text_input, "Priors").set_value("30, 40%").run()
    labelled(app.button, "Compare: 12 runs").click().run()
    assert len(storage.waiting()) == 12
    labelled(app.button, "Cancel the rest").click().run()
    assert storage.waiting() == []


def test_every_view_of_a_comparison_draws(visit, storage):
    for method in ("auto", "policy-weighter", "biased"):
        for seed in (0, 1):
            finished_run(storage, method=method, seed=seed, comparison="c")
    app = visit("compare")
    assert len(app.dataframe[0].value) == 3
    counts = []
    for view in labelled(app.segmented_control, "Chart").options:
        labelled(app.segmented_control, "Chart").set_value(view).run()
        assert not app.exception
        counts.append(len(app.get("plotly_chart")))
    assert counts == [1, 2, 5, 3, 3, 3, 3, 1]


def test_the_paper_grid_is_queued_and_its_table_drawn(visit, storage):
    hidden = {"label": "truth", "truth": None, "hiding": LabelMasking(0.3)}
    finished_run(storage, customers(2200), data=hidden)
    app = labelled(visit("compare").toggle, "paper").set_value(True).run()
    labelled(app.number_input, "Seeds").set_value(1).run()
    labelled(app.button, "Compare: 16 runs").click().run()
    assert app.dataframe[0].value.shape == (8, 2)


def test_a_run_without_its_encoder_offers_the_cnn(visit, storage):
    labelled(visit().button, "Try fashion").click().run().button(key="train").click().run()
    storage.runs()[0].end(State.FAILED, Failure(message="No encoder.", no_encoder=True))
    app = visit("train", view="watch")
    labelled(app.button, "Train a CNN instead").click().run()
    app.button(key="train").click().run()
    assert spec_of(storage.runs()[0]).settings == {"network": "cnn"}


def test_two_folders_make_a_case_control_image_set(visit, tmp_path):
    images, s, _ = bars(60)
    app = load(visit("data"), written(tmp_path / "set", sorted_files(images, s)) / "unlabeled")
    assert "all in one folder" in text_of(app.info)
    labelled(app.text_input, "known positives").set_value(str(tmp_path / "set" / "positive")).run()
    assert [metric.value for metric in app.metric] == [str(s.sum()), str(60 - s.sum())]
    assert app.radio[0].value == "case-control"


def test_a_list_of_ids_marks_the_positives_and_a_leak_is_left_out(visit, storage, tmp_path):
    table = customers(1000)
    table.assign(last_order=np.where(table["bought"], "2026-03-14", "")).drop(
        columns=["bought", "truth"]
    ).to_csv(tmp_path / "all.csv", index=False)
    table["customer_id"][table["bought"] == 1].to_csv(tmp_path / "buyers.csv", index=False)
    app = load(visit("data"), tmp_path / "all.csv")
    labelled(app.text_input, "known positives").set_value(str(tmp_path / "buyers.csv")).run()
    assert f"{table['bought'].sum()} IDs matched" in text_of(app.success)
    assert '"last_order" is left out' in text_of(app.info)
    assert not app.warning
    assert list(built(storage, storage.datasets.all()[0]).spec.features) == ["region", "spend", "visits"]


def test_a_workbook_of_two_tables_asks_for_the_sheet(visit, tmp_path):
    rows = [["a", "label"], *([n, n % 2] for n in range(20))]
    (tmp_path / "a.xlsx").write_bytes(workbook(May=rows, June=rows[:-4]))
    app = load(visit("data"), tmp_path / "a.xlsx")
    assert not app.metric
    assert labelled(app.selectbox, "Which sheet").set_value("June").run().metric[0].value == "8"


def test_saved_settings_fill_both_forms(visit, storage, tmp_path):
    spec = spec_for(
        storage, settings={"depth": 2}, seed=5, data={"features": {"spend": "number"}, "group": "region"}
    )
    customers(seed=1).to_csv(tmp_path / "june.csv", index=False)
    app = load(visit("data", dataset="new"), tmp_path / "june.csv")
    labelled(app.file_uploader, "Settings").set_value(("s.json", spec_bytes(spec), "application/json")).run()
    app.switch_page("pages/train.py").run().button(key="train").click().run()
    again = spec_of(storage.runs()[0])
    assert replace(again, data=None, dataset=None, version=None) == replace(spec, data=None, dataset=None)
    assert (again.data.name, again.data.features, again.data.group) == (
        "june.csv",
        {"spend": "number"},
        "region",
    )


def test_beyond_loopback_a_path_is_refused(visit, tmp_path, monkeypatch):
    monkeypatch.setattr(st, "get_option", lambda name: "0.0.0.0")
    customers().to_csv(tmp_path / "shop.csv", index=False)
    assert "no paths on its disk" in text_of(load(visit("data"), tmp_path / "shop.csv").error)


def test_a_socket_from_another_site_makes_the_server_ask_nobody_for_its_address(visit, monkeypatch):
    asked = []
    monkeypatch.setattr("streamlit.net_util._make_blocking_http_get", lambda url, **_: asked.append(url))
    monkeypatch.setattr("streamlit.net_util.get_internal_ip", lambda: "127.0.0.1")
    visit()
    assert not is_url_from_allowed_origins("https://elsewhere.example")
    assert not asked


def test_an_interrupted_run_offers_to_resume(visit, storage):
    run = storage.create_run(spec_for(storage), claimed=True)
    os.utime(run.heartbeat, (0, 0))
    labelled(visit("train", view="watch").button, "Resume").click().run()
    assert storage.waiting() == [run]


def test_an_impossible_pair_of_priors_is_refused_on_the_form(visit, storage):
    app = labelled(visit().button, "Try subscribers").click().run().switch_page("pages/train.py").run()
    labelled(app.radio, "Prior").set_value(True)
    labelled(app.radio, "loyal").set_value("I know the share").run()
    labelled(app.number_input, "interested and loyal").set_value(60.0)
    assert "impossible together" in text_of(app.button(key="train").click().run().error)
    assert storage.runs() == []


def test_the_list_is_cut_by_number_score_or_costs_less_the_excluded(visit, storage):
    results = Results(storage, finished_run(storage, method="elkan-noto"))
    best, app = Ranking(results).ranking["customer_id"].tolist(), visit("use")
    assert (
        labelled(app.number_input, "How many").set_value(7).run().dataframe[0].value["customer_id"].tolist()
        == best[:7]
    )
    upload(app, "Leave out", "no.csv", "\n".join(best[:2]).encode())
    assert app.dataframe[0].value["customer_id"].tolist() == best[2:9]
    labelled(app.segmented_control, "Cut").set_value("A lowest score").run()
    assert app.dataframe[0].value["score"].min() >= 0.5
    assert labelled(app.segmented_control, "Cut").set_value("Costs").run().get("plotly_chart")


@pytest.mark.parametrize(
    ("kind", "method", "count"),
    [("mixed", "auto", 3), ("double", "double-pu", 3), ("graph", "pc-pul", 3), ("table", "lp-pul", 4)],
)
def test_every_view_of_every_kind_of_run_draws(visit, storage, kind, method, count):
    table, edges = circles(200) if kind == "graph" else (None, None)
    if kind == "mixed":
        table = mixed(500, 0)[0].join(customers().drop(columns="visits"))
    finished_run(storage, table, method, edges=edges)
    app = visit("explore")
    views = app.segmented_control[0].options
    assert len(views) == count
    for view in views:
        assert app.segmented_control[0].set_value(view).run().get("plotly_chart")
        assert not app.error
    assert len(visit("use").dataframe[0].value) == 100
