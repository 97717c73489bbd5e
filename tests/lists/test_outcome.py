"""A list's forecast against what came back, and the cut-off."""

import numpy as np
import pandas as pd
import pytest

from pu_core.cli import main
from pu_core.export.model_file import read_model
from pu_core.lists.outcomes import latest_outcome, remember
from pu_core.lists.shortlist import Shortlist
from pu_core.runs.ranking import Ranking
from tests.problems import customers, give, job, report_of, stored_dataset, stored_source, trained


@pytest.fixture
def results(storage):
    return trained(storage, stored_dataset(storage, customers(900), label="bought"))


def answer(results, rows, positive=None):
    positive = results.rows["truth"][rows] if positive is None else positive
    give(results, rows, np.where(positive, "positive", "negative"))


def test_a_list_is_judged_by_the_forecast_that_it_was_taken_with(storage, results):
    shortlist = Shortlist(Ranking(results), 250)
    remember(shortlist)
    assert latest_outcome(shortlist.ranked) is None
    rows = shortlist.rows.index
    answer(results, rows[:10])
    assert "240 have no verdict yet" in latest_outcome(shortlist.ranked).in_words()
    answer(results, rows)
    truth = results.rows["truth"][rows].to_numpy()

    # It outlives its run, and its version of the data.
    dataset, newer = results.dataset, customers(900).iloc[::-1].head(700)
    dataset.change(lambda old: type(old)(stored_source(storage, newer), choices=old.choices))
    results.run.delete()
    later = Ranking(trained(storage, dataset))
    outcome = latest_outcome(later)
    assert outcome.listed.finds == pytest.approx(shortlist.forecast.finds[1:])
    assert (outcome.total.hits, outcome.n_open) == (truth.sum(), 0)
    assert [rate.hits for rate in outcome.by_rank().values()] == truth.reshape(5, 50).sum(axis=1).tolist()
    assert "The forecast held." in outcome.in_words()
    report = report_of(Shortlist(later, 100)).decode().partition("<body>")[2]
    assert report.index(f"{truth.sum()} were found") < report.index("should hold about")


def test_a_control_group_gives_the_difference(results):
    shortlist = Shortlist(Ranking(results), 100, control_share=0.5)
    remember(shortlist)
    acted = shortlist.rows["group"] == "act"
    answer(results, acted.index[acted], np.arange(100) < 30)
    assert "give verdicts for both groups" in latest_outcome(shortlist.ranked).in_words()
    answer(results, acted.index[~acted], np.arange(100) < 10)
    outcome = latest_outcome(shortlist.ranked)
    assert "+20 points, with a 95% interval of +9 to +31. Acting helped." in outcome.in_words()
    assert "below the forecast" in outcome.in_words()
    assert outcome.figures()[-1].headline == "+9 to +31 points"


def test_verdicts_from_before_a_list_are_no_outcome_of_it(results):
    shortlist = Shortlist(Ranking(results), 100)
    answer(results, shortlist.rows.index[:5])
    remember(shortlist)
    assert latest_outcome(shortlist.ranked) is None


def test_the_commands_report_on_the_top_of_a_ranking_that_came_back(storage, results, tmp_path):
    rows = Ranking(results).ranking.index[:150]
    answer(results, rows)
    assert main(["retrain", results.run.id, "--out", str(tmp_path / "new.pumodel")]) == 0
    for run in storage.runs():
        assert main(["report", run.id, "--out", str(tmp_path / "report.html")]) == 0
        assert f"{results.rows['truth'][rows].sum()} were found" in (tmp_path / "report.html").read_text(
            "utf-8"
        )


def test_a_cut_off_reaches_the_model_file_the_lists_and_the_figures(storage, results):
    run, table = job(results), customers(900)
    before = run.figures().figures()[0]
    run.set_cut_off(run.lists().cut_off_for_count(40))
    model = read_model(run.model_bytes(), "model")
    scores = results.rows["score"][table["bought"] == 0]
    tied = (scores >= scores.nlargest(40).min()).sum()
    assert model.predict(table)[table["bought"] == 0].sum() == tied
    after = run.figures().figures()[0]
    assert after.headline != before.headline
    assert f"cut-off of {model.threshold:.3g}" in after.remarks[0]
    for threshold in (model.threshold, 0.1, 0.5):
        run.set_cut_off(threshold)
        decisions = pd.Series(run.model.predict(table))
        for listed in (run.ranked.ranking, run.ranked.every_row, run.ranked.borderline):
            assert listed["predicted"].tolist() == decisions[listed.index].tolist()
        assert run.lists().flagged_at(threshold)[0] == run.ranking()["predicted"].sum()
        assert run.explore().slice().threshold == threshold
    assert run.model_bytes() == results.run.model_path.read_bytes()


def test_dearer_misses_lower_the_cut_off(results):
    lists = job(results).lists()
    assert lists.cut_off_for_costs(50, 1) < lists.cut_off_for_costs(1, 50) <= 1
    assert lists.flagged_at(lists.cut_off_for_count(10**9))[0] == results.labels.n_unlabeled
