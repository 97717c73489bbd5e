"""Python, the commands and the pages do each job alike, on the same objects."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pu_core import InputError, load_model
from pu_core.cli import main
from pu_core.execution.execute import execute
from tests.pages.driving import load
from tests.problems import customers

QUICK = "--method elkan-noto --set rounds=10 --prior 0.3"
SHOP = customers().assign(customer_id=np.arange(500) + 7).drop(columns="truth")
TRUTH = customers()["truth"].set_axis(SHOP["customer_id"]) == 1


@pytest.fixture(autouse=True)
def _here(tmp_path, monkeypatch):
    """The test's own process stands in for the queue's worker."""

    def wake(storage):
        for run in storage.waiting():
            assert run.claim()
            execute(storage, run)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("pu_core.execution.queue.wake", wake)
    SHOP.to_csv("shop.csv", index=False, float_format="%.3f")


@pytest.fixture
def run(studio):
    return studio.add(SHOP, label="bought").train("elkan-noto", prior=0.3, rounds=10)


def command(line):
    assert main(line.split()) == 0


def answered(batch):
    return batch.assign(verdict=TRUTH[batch["customer_id"]].to_numpy())


def test_a_frame_and_its_file_give_one_data_set_and_the_same_ranking(studio, run):
    command(f"train shop.csv --label bought {QUICK} --out m --ranking r.csv")
    pd.testing.assert_frame_equal(run.ranking(), pd.read_csv("r.csv"))
    assert studio.datasets() == [run.dataset]
    assert len(run.dataset.runs()) == 2


def test_the_dashboard_finds_that_data_set_too(studio, run, visit):
    load(visit("data", dataset="new"), Path("shop.csv").absolute())
    assert studio.datasets() == [run.dataset]


def test_a_command_learns_from_verdicts_that_were_given_elsewhere(studio, run):
    review = run.review()
    batch = answered(review.ask(30))
    assert review.tell(batch).count == 30
    command(f"train shop.csv --label bought --ignore region {QUICK} --out m --ranking r.csv")
    assert not set(pd.read_csv("r.csv")["customer_id"]) & set(batch["customer_id"])
    assert "region" not in load_model("m").columns
    assert "region" in studio.datasets()[0].build.spec.features  # the Data page keeps its own choices


def test_other_known_positives_make_another_data_set(studio, run):
    buyers = SHOP["customer_id"][SHOP["bought"] == 1]
    rows = SHOP.drop(columns="bought")
    first = studio.add(rows, positives=buyers)
    assert studio.add(rows, positives=list(buyers)[::-1]) == first
    assert studio.add(rows, positives=buyers[1:]) not in (first, run.dataset)
    assert first.build.dataset.labels.n_labeled == len(buyers)


def test_exclusions_stay_with_the_data_set(studio, run):
    best = run.ranking()["customer_id"]
    studio.add("shop.csv", label="bought", exclude=best[:5])
    assert run.ranking()["customer_id"].tolist() == best[5:].tolist()


def test_a_new_version_keeps_the_verdicts_by_id(run):
    review = run.review()
    batch = answered(review.ask(20))
    review.tell(batch)
    data = run.dataset.new_version(SHOP[::-1][:-1].assign(visits=lambda rows: rows["visits"] + 0.01))
    later = data.train("elkan-noto", prior=0.3, rounds=10)
    assert set(later.review().verdicts()["customer_id"]) == set(batch["customer_id"]) - {7}


def test_a_model_scores_frames_records_and_one_record_as_the_command_does(run):
    run.model.save("m")
    new = SHOP[:40].assign(spend=lambda rows: rows["spend"].map("{:,.2f}".format).replace("nan", ""))
    new.to_csv("new.csv", index=False)
    command("score m new.csv --out s.csv --reasons 2")
    expected, records = pd.read_csv("s.csv", keep_default_na=False), new.to_dict("records")
    for model in (run.model, load_model("m")):
        for rows in (new, records, "new.csv", new.set_index("customer_id")):
            pd.testing.assert_frame_equal(model.score(rows, reasons=2).reset_index(drop=True), expected)
    pd.testing.assert_frame_equal(run.model.score(records[0]), expected.iloc[:1, :3])


def test_scores_keep_a_frames_index_and_the_type_of_its_ids(run):
    rows = SHOP[100:110].assign(customer_id=lambda rows: rows["customer_id"].astype("str"))
    scored = run.model.score(rows, top=3)
    assert scored["customer_id"].equals(rows["customer_id"][scored.index])


def test_metrics_follow_the_audit(run):
    assert list(run.metrics) == ["value", "low", "high", "basis"]
    assert run.metrics.loc["prior"].tolist() == [0.3, 0.3, 0.3, "prior"]
    review = run.review()
    review.tell(answered(review.ask(150, audit=True)))
    assert set(run.metrics["basis"]) == {review.remaining.basis} == {"audit"}
    assert run.metrics.loc["prior", "low"] < TRUTH.mean() < run.metrics.loc["prior", "high"]


def test_each_plot_is_a_figure_or_says_why_not(studio, run):
    for kind in ("curves", "map", "boundary", "gains", "importance"):
        assert run.plot(kind).data
    with pytest.raises(InputError, match="no assignments"):
        run.plot("assignments")
    policy = run.dataset.train("policy-weighter", prior=0.3, epochs=2, warmup_epochs=1)
    assert "Assigned" in [trace.name for trace in policy.plot("assignments").data]


def test_a_comparison_has_a_leaderboard_and_a_winner(run):
    comparison = run.dataset.compare(["elkan-noto"], seeds=1, prior=0.3, rounds=10)
    board = comparison.leaderboard
    assert set(board["method"]) == {"elkan-noto", "biased"}
    assert (board["auc_low"] <= board["auc_high"]).all()
    assert comparison.best.spec.method == board["method"][0]
    assert board["name"][0] in repr(comparison)


def test_models_of_one_name_are_told_apart_and_blanks_are_no_true_classes(studio, run):
    later = customers(300, seed=3).assign(customer_id=np.arange(300) + 9000)
    later["sold"] = np.where(later["bought"], "yes", None)
    judgement = studio.evaluate([("m", run.model), ("m", run.model)], later, truth="sold")
    assert (judgement.names, judgement.basis) == (["m", "m (2)"], "known-positives")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda studio: studio.add(SHOP), r"Name one of .* \(label=\)"),
        (lambda studio: studio.add(SHOP, lable="bought"), "Did you mean .*label"),
        (lambda studio: studio.add(SHOP, label="bought", cutoff="2026-01-01"), r"\(events=\)"),
        (lambda studio: studio.add([], label="bought"), "There are no rows"),
        (lambda studio: studio.add(SHOP, label="bought").train("auto", epoch=3), "epoch"),
        (lambda studio: studio.add(SHOP, label="bought").train(prior=0.01), "1% is impossible"),
    ],
)
def test_an_error_names_the_keyword_and_starts_no_run(studio, call, message):
    with pytest.raises(InputError, match=message):
        call(studio)
    assert studio.runs() == []


@pytest.mark.parametrize("form", [list, np.array, pd.Index, lambda ids: ids.rename(None)])
def test_ids_without_a_heading_gain_no_row(studio, form):
    rows = SHOP.assign(customer_id=np.arange(500)[::-1]).drop(columns="bought")
    data = studio.add(rows, id="customer_id", positives=form(rows["customer_id"][:60]))
    assert data.build.dataset.labels.n_labeled == 60
    assert "0 unmatched" in data.remarks().notes[0]


def test_numbers_to_exclude_are_ids(run):
    assert run.model.score(SHOP[:4], exclude=[7, 9])["customer_id"].tolist() == [8, 10]
    assert len(run.model.score(SHOP[:4], exclude=SHOP["customer_id"][:0])) == 4


def test_long_ids_tell_data_sets_apart_and_come_back_as_numbers(studio):
    rows = SHOP.assign(customer_id=np.arange(500) + 2**60)
    data = studio.add(rows, id="customer_id", label="bought")
    assert (
        studio.add(rows.assign(customer_id=rows["customer_id"] + 500), id="customer_id", label="bought")
        != data
    )
    ranking = data.train("elkan-noto", prior=np.float32(0.3), seed=np.int64(1), rounds=10).ranking()
    assert len(ranking.merge(rows, on="customer_id")) == len(ranking)


def test_a_notebook_that_runs_again_keeps_to_its_data_set(studio):
    february = SHOP[:400]
    first = studio.add(SHOP, label="bought")
    for _ in range(2):
        data = studio.add(SHOP, label="bought")
        assert len(data.build.dataset.labels) == 500
        assert len(data.new_version(february).build.dataset.labels) == 400
    assert studio.datasets() == [studio.add(february, label="bought")] == [first]
    assert len(first.build.dataset.labels) == 400


def test_a_version_that_cannot_be_used_changes_nothing(run):
    data = run.dataset
    for rows, options in ((SHOP.drop(columns="bought"), {}), (SHOP[:400], {"cutoff": "2026-01-01"})):
        with pytest.raises(InputError, match=r"no column|table of events"):
            data.new_version(rows, **options)
    assert len(data.build.dataset.labels) == 500


def test_without_ids_a_batch_of_another_version_is_refused(studio):
    rows = SHOP.drop(columns="customer_id")
    data = studio.add(rows, label="bought")
    first = data.train("elkan-noto", prior=0.3, rounds=10).review()
    batch = first.ask(10)
    batch.loc[:, "verdict"] = True
    later = data.new_version(rows[::-1]).train("elkan-noto", prior=0.3, rounds=10)
    with pytest.raises(InputError, match="batch of other data"):
        later.review().tell(batch)
    assert first.tell(batch).count == 10


def test_any_kind_of_column_is_read_as_its_csv_file_is(studio):
    rows = SHOP.assign(
        band=pd.cut(SHOP["visits"], 3),
        wait=pd.to_timedelta(SHOP.index % 4, "D"),
        month=pd.period_range("2020-01", periods=500, freq="M"),
        mixed=pd.Categorical([1, "a"] * 250),
        sparse=pd.arrays.SparseArray(SHOP.index % 2),
        vast=[2**70, 2**71] * 250,
    )
    rows.to_csv("odd.csv", index=False)
    assert studio.add(rows, label="bought") == studio.add("odd.csv", label="bought")
