"""The cut-off."""

import pandas as pd
import pytest

from pu_core.export.model_file import read_model
from tests.problems import customers, job, stored_dataset, trained


@pytest.fixture
def results(storage):
    return trained(storage, stored_dataset(storage, customers(900), label="bought"))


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
        assert run.explore().boundary().threshold == threshold
    assert run.model_bytes() == results.run.model_path.read_bytes()


def test_dearer_misses_lower_the_cut_off(results):
    lists = job(results).lists()
    assert lists.cut_off_for_costs(50, 1) < lists.cut_off_for_costs(1, 50) <= 1
    assert lists.flagged_at(lists.cut_off_for_count(10**9))[0] == results.labels.n_unlabeled
