"""Off the straight path: reloads, second tabs, and changes of mind. A new `visit` is a new session."""

import pytest

from pu_core.runs.ranking import Ranking
from pu_core.runs.results import Results
from pu_core.runs.spec import spec_of
from pu_core.runs.storage import Trash
from tests.pages.driving import choose_method, click, figures, labelled, load, text_of, upload
from tests.problems import built, customers, finished_run, job, stored_dataset
from tests.shapes import bars, sorted_files, zipped

SHOP = customers().drop(columns="truth")
BUYERS = SHOP[["customer_id"]][:40]


def test_choices_outlive_the_session_and_two_tabs_keep_each_others(visit, storage):
    dataset = stored_dataset(storage, label="bought")
    finished_run(storage, customers(seed=1))
    first, second = (visit("data", dataset=dataset.id) for _ in range(2))
    labelled(first.multiselect, "Ignore").select("region").run()
    labelled(first.selectbox, "Hold out the latest").set_value("visits").run()
    labelled(second.multiselect, "Ignore").select("spend").run()
    second.radio[0].set_value("case-control").run()
    again = visit("data", dataset=dataset.id)
    assert labelled(again.multiselect, "Ignore").value == ["spend", "region"]
    assert (labelled(again.selectbox, "Hold out the latest").value, again.radio[0].value) == (
        "visits",
        "case-control",
    )


def test_a_second_file_outlives_a_reading_option_and_ends_with_its_removal(visit, storage):
    stored_dataset(storage, SHOP, roles={"region": "ignore"})
    app = upload(visit("data"), "The known positives", "buyers.csv", BUYERS)
    labelled(app.selectbox, "Decimal mark").set_value(".").run()
    assert (figures(app)["Known positives"], labelled(app.multiselect, "Ignore").value) == ("40", ["region"])
    assert "only a guess" in text_of(click(app, "Remove").warning)
    assert figures(click(app, "Undo"))["Known positives"] == "40"


def test_a_reading_option_that_fails_changes_nothing(visit, storage):
    dataset = stored_dataset(storage, label="bought")
    before, app = dataset.definition(), visit("data")
    (storage.root / "files" / before.source.file).write_bytes(b"")
    labelled(app.selectbox, "Separator").set_value(";").run()
    assert ("damaged" in text_of(app.error), dataset.definition()) == (True, before)
    assert labelled(app.selectbox, "Separator").value is None


def test_ignored_columns_stay_so_when_the_label_changes_and_changes_back(visit, storage):
    stored_dataset(storage, label="bought", roles={"spend": "ignore", "visits": "ignore"})
    app = visit("data")
    for label in ("region", "bought"):
        labelled(app.selectbox, "Label column").set_value(label).run()
    assert labelled(app.multiselect, "Ignore").value == ["spend", "visits"]


def test_a_guessed_label_is_a_question_and_trains_nothing(visit, storage):
    stored_dataset(storage, SHOP)
    app = visit("data")
    assert "only a guess" in text_of(app.warning)
    assert labelled(app.expander, "Add a second file").proto.expanded
    assert not app.metric
    assert "Please confirm" in text_of(visit("train").info)


def test_a_file_that_fails_shows_no_earlier_table(visit, storage):
    stored_dataset(storage, label="bought")
    app = upload(click(visit("data"), "Load other data"), "A table", "a.csv", b"")
    assert "is empty" in text_of(app.error)
    assert not [*app.metric, *app.dataframe]


def test_of_two_zips_the_page_asks_which_holds_the_examples(visit):
    images, s, _ = bars(60, side=8)
    files = sorted_files(images, s)
    zips = [
        (f"{kind}.zip", zipped({name: files[name] for name in files if kind in name}), "application/zip")
        for kind in ("positive", "unlabeled")
    ]
    app = visit("data").file_uploader[0].set_value(zips).run()
    labelled(app.radio, "Which ZIP").set_value(0).run()
    assert figures(app) == {"Known positives": str(s.sum()), "Unlabeled images": str(60 - s.sum())}


def test_a_new_version_replaces_the_rows_and_can_be_undone(visit, storage):
    dataset = stored_dataset(storage, label="bought", roles={"region": "ignore"})
    app = upload(click(visit("data"), "New version"), "A table", "june.csv", customers(700, seed=1))
    build = built(storage, dataset)
    assert (len(build.dataset.labels), list(build.spec.features)) == (700, ["spend", "visits"])
    click(app, "Undo")
    assert len(built(storage, dataset).dataset.labels) == 500


def test_home_lists_recent_data_sets_and_opens_them(visit, storage):
    older, _ = stored_dataset(storage, label="bought"), stored_dataset(storage, customers(seed=1))
    app = visit().button(key=f"open-{older.id}").click().run()
    assert labelled(app.selectbox, "Data set").value == older.id


@pytest.mark.parametrize("action", ["Repeat", "Rename", "Delete this run"])
def test_a_run_that_another_tab_deleted_says_so(visit, storage, action):
    run, other = finished_run(storage, seed=7), finished_run(storage)
    app = visit("train", run=run.id)
    Trash(storage).put(run)
    if action == "Rename":
        labelled(app.text_input, "Name").set_value("Mine").run()
    else:
        click(app, action)
    assert "This run was deleted" in text_of(app.warning)
    assert (storage.runs(), other.name(), bool(app.exception)) == ([other], run.name(), False)


@pytest.mark.parametrize("page", ["train", "explore", "use"])
def test_the_address_of_a_deleted_run_says_so_and_offers_undo(visit, storage, page):
    run, _ = finished_run(storage), finished_run(storage)
    Trash(storage).put(run)
    app = visit(page, run=run.id)
    assert ("This run was deleted" in text_of(app.warning), bool(app.metric)) == (True, False)
    assert labelled(click(app, "Undo").selectbox, "Run").value == run.id
    run.delete()
    assert "This run was deleted" in text_of(visit(page, run=run.id).warning)


def test_deleting_says_what_goes_with_it_and_the_trash_can_be_emptied(visit, storage):
    run = finished_run(storage, comparison="c", seed=2)
    assert "seed 2 may drop out" in text_of(visit("train", run=run.id).warning)
    app = visit("data")
    assert "It takes 1 run along" in text_of(app.warning)
    assert "This data set was deleted" in text_of(click(app, "Delete this data set").warning)
    click(app, "Delete 1 item for good")
    assert (run.folder.exists(), storage.content.paths()) == (False, [])


def test_a_remedy_for_few_positives_changes_the_method_of_that_data_set_alone(visit, storage):
    few, other = (stored_dataset(storage, customers(200, seed), label="bought") for seed in (0, 1))
    for dataset in (few, other):
        dataset.save_draft("train", {"method": "nnpu"})
    app = click(visit("data", dataset=few.id), "best with few").switch_page("pages/train.py").run()
    assert app.button(key="train").label == "Train Auto"
    assert (
        labelled(app.selectbox, "Data set").set_value(other.id).run().button(key="train").label
        == "Train nnPU"
    )


def test_each_tab_trains_what_its_form_shows(visit, storage):
    dataset = stored_dataset(storage, label="bought")
    first, second = visit("train"), visit("train")
    choose_method(first, "nnpu")
    choose_method(second, "bagging")
    first.button(key="train").click().run()
    assert [spec_of(run).method for run in storage.runs()] == ["nnpu"]
    job(dataset).choose(lambda choices: choices.with_roles({"spend": "ignore"}))
    assert "changed in another tab" in text_of(second.button(key="train").click().run().error)
    assert len(storage.runs()) == 1


def test_the_forms_of_train_and_compare_are_kept(visit, storage):
    stored_dataset(storage, label="bought")
    labelled(visit("train").number_input, "Seed").set_value(9).run()
    assert labelled(visit("train").number_input, "Seed").value == 9
    labelled(visit("compare").text_input, "Priors").set_value("150").run()
    app = visit("compare")
    assert labelled(app.text_input, "Priors").value == "150"
    assert "between 0 and 100" in text_of(app.error)


def test_exclusions_show_on_the_page_and_outlive_the_session_and_the_run(visit, storage):
    barred = Ranking(Results(storage, finished_run(storage))).ranking[:50]
    upload(visit("use"), "Leave out", "no-contact.csv", barred)
    finished_run(storage, seed=1)
    app = visit("use")
    assert "no-contact.csv: 50 IDs" in text_of(app.success)
    assert not app.dataframe[0].value["customer_id"].isin(barred["customer_id"]).any()
    assert "of 450 rows" in text_of(upload(app, "A table", "new.csv", customers()).success)


def test_a_path_is_scored_again_once_its_file_changes(visit, storage, tmp_path):
    finished_run(storage)
    customers(300).to_csv(path := tmp_path / "new.csv", index=False)
    app = load(visit("use"), path)
    assert "of 300 rows" in text_of(app.success)
    customers(200).to_csv(path, index=False)
    assert "of 200 rows" in text_of(app.run().success)


def test_data_sets_of_one_name_can_be_told_apart(visit, storage):
    datasets = [stored_dataset(storage, customers(seed=seed), label="bought") for seed in (0, 1)]
    for dataset in datasets:
        dataset.rename("same")
    for dataset in datasets:
        assert labelled(visit("data", dataset=dataset.id).run().selectbox, "Data set").value == dataset.id
