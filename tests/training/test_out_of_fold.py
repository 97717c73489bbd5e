"""A single run of a method that cross-fits is measured on all rows, by its one fit."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from pu_core.crossfit.learners import Folds
from pu_core.evaluation.metrics import auc
from pu_core.methods import auto
from pu_core.runs.events import CrossFitting, Refitting, Stepped, training_steps
from pu_core.runs.plots import run_charts
from pu_core.runs.results import Results
from pu_core.training.reports import Ending
from tests.problems import blobs, customers, finished_run, quick

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize("method", ["auto", "bagging"])
def test_every_known_positive_judges_and_nothing_is_fitted_twice(storage, method):
    table = customers()
    results = Results(storage, finished_run(storage, table, method))
    outcome, events = results.outcome, results.run.events()
    assert outcome.out_of_fold
    assert outcome.test_positives == table["bought"].sum()
    assert not any(isinstance(event, Refitting) for event in events)
    flagged = results.rows["unseen_score"] >= 0.5
    assert outcome.metrics["recall"] == pytest.approx(flagged[table["bought"] == 1].mean())
    assert training_steps(events)[-1].values["auc"] == pytest.approx(outcome.metrics["auc"])
    assert not any(figure.layout.shapes for _, figure, _ in run_charts(events))  # no step was chosen
    assert len(replace(results, as_compared=True).test_rows) == outcome.rows.test == 100


@pytest.mark.parametrize("method", ["auto", "bagging"])
def test_its_figures_see_nothing_in_noise(storage, method):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(800, 20)).round(3)).add_prefix("x")
    outcome = finished_run(storage, table.assign(bought=(np.arange(800) < 60) * 1), method).outcome()
    assert outcome.metrics["proxy_auc"] < 0.62


@pytest.mark.parametrize("options", [{"comparison": "one"}, {"data": {"time": "day"}}])
def test_comparisons_and_time_splits_keep_a_held_out_part(storage, options):
    table = customers().assign(day=lambda rows: rows.index * 7 % 90)
    results = Results(storage, finished_run(storage, table, "auto", **options))
    assert not results.outcome.out_of_fold
    assert len(results.test_rows) == results.rows["test_score"].count() < 120


def test_a_large_tables_rows_outside_the_sample_are_scored_too(storage, monkeypatch):
    monkeypatch.setattr(auto, "_ROWS_OF_EACH", 300)
    table = customers(1500)
    results = Results(storage, finished_run(storage, table, "auto"))
    assert auc(results.test_scores, table["truth"].to_numpy() == 1) > 0.98
    last = training_steps(results.run.events())[-1].values
    assert last["true_accuracy"] == pytest.approx(results.outcome.metrics["true_accuracy"], abs=0.03)


def test_a_stopped_run_keeps_the_stage_that_it_reached(storage):
    run = finished_run(
        storage,
        method="auto",
        listener=lambda run, event: isinstance(event, Stepped) and run.request_stop(),
    )
    assert (run.outcome().ended, run.outcome().best_step) == (Ending.STOPPED, 1)


def test_a_stop_during_the_ranking_fits_ends_them(storage):
    def stop(run, event):
        if isinstance(event, CrossFitting) and event.fold == 2:
            run.request_stop()

    results = Results(storage, finished_run(storage, cross_fit=True, listener=stop))
    assert [event.fold for event in results.run.events() if isinstance(event, CrossFitting)] == [1, 2]
    assert results.outcome.refitted
    assert not results.is_out_of_fold


def test_with_few_known_a_good_ranking_flags_about_as_many_as_it_estimates():
    ratios = []
    for seed in range(5):
        X, _, truth = blobs(2000, prior=0.13, distance=4, seed=seed)
        s = truth & (truth.cumsum() <= 20)
        X[np.flatnonzero(s)[:2]] -= 2.2  # two of them look like the negatives
        classifier = quick("auto").fit(X, s)
        ratios.append(classifier.predict(X).mean() / classifier.prior_)
    assert sorted(ratios)[1] > 0.6  # one sample may rank too badly to be steepened


@pytest.mark.parametrize(("weights", "trained_on"), [(None, [1, 2, 4, 5]), ([1, 1, 0, 1, 2, 1], [1, 4, 5])])
def test_a_fold_never_trains_on_its_own_rows(weights, trained_on):
    folds = Folds(np.arange(6), np.ones(6), np.arange(6) % 3, 0, weights and np.array(weights))
    assert (folds.training(0)[0].tolist(), folds.held(0).tolist()) == (trained_on, [0, 3])
