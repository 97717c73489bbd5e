"""The pages' figures, cut-off and old against new."""

from pu_core.runs.spec import spec_of
from tests.pages.driving import choose_method, click, figures, labelled, text_of
from tests.problems import customers, finished_run, job, stored_dataset, trained


def test_the_answer_on_labelling_is_stored_and_shows_recall_by_the_columns(storage, visit):
    dataset = stored_dataset(storage, label="bought")
    app = visit("data", dataset=dataset.id)
    assert labelled(app.radio, "became known").value == "unsure"
    labelled(app.radio, "became known").set_value("biased").run()
    labelled(app.multiselect, "likelier to become known").set_value(["spend"]).run()
    results = trained(storage, dataset, seed=4)
    results.run.rename("March")
    app = visit("train", run=results.run.id)
    assert "Recall by spend" in text_of(app.markdown)
    assert "the list favours those that resemble them" in text_of(app.warning)
    assert "Elkan-Noto, rounds 40" in text_of(app.caption)
    assert "on shop.csv (500 rows), with the prior estimator “Recommended” and seed 4" in text_of(app.caption)


def test_a_saved_cut_off_moves_the_runs_figures_and_can_be_undone(storage, visit):
    results = trained(storage, stored_dataset(storage, label="bought"), "bagging")
    before = figures(visit("train", run=results.run.id))["Recall"]
    app = visit("use", run=results.run.id)
    labelled(app.number_input, "rows to flag").set_value(20).run()
    click(app, "Save it into the model")
    assert job(results).cut_off > 0.5
    assert f"at its cut-off of {job(results).cut_off:.3g}" in text_of(app.caption)
    assert figures(visit("train", run=results.run.id))["Recall"] != before
    click(app, "Undo")
    assert job(results).cut_off == 0.5


def test_old_against_new_on_unseen_rows_and_on_a_later_file(storage, visit, tmp_path):
    old = finished_run(storage, customers().drop(columns=["spend", "visits"]), "bagging")
    dataset = stored_dataset(storage, customers(seed=1), label="bought")
    new = trained(storage, dataset, "bagging").run
    new.rename("April")
    app = visit("compare", dataset=dataset.id, view="models")
    labelled(app.multiselect, "Runs").set_value([old.id, new.id]).run()
    assert text_of(app.success).startswith("April")
    customers(300, seed=5).to_csv(tmp_path / "may.csv", index=False)
    labelled(app.radio, "Judge on").set_value("A later file").run()
    labelled(app.segmented_control, "Source").set_value("Path on this computer").run()
    labelled(app.text_input, "full path").set_value(str(tmp_path / "may.csv")).run()
    labelled(app.selectbox, "Column of outcomes").set_value("truth").run()
    labelled(app.radio, "That column holds").set_value("truth").run()
    assert "too few are left" in text_of(app.error)
    labelled(app.checkbox, "mean other cases").check().run()
    assert "is the winner" in text_of(app.success)
    assert "Measured by true classes: 300 rows" in text_of(app.caption)


def test_the_form_trains_as_many_bags_as_it_shows(storage, visit):
    app = visit("train", dataset=stored_dataset(storage, label="bought").id)
    choose_method(app, "bagging")
    labelled(app.selectbox, "Model").set_value("mlp").run()
    assert labelled(app.number_input, "Bags").value == 10
    labelled(app.number_input, "Bags").set_value(100).run()
    app.button(key="train").click().run()
    assert spec_of(storage.runs()[0]).classifier().bags == 100
