import numpy as np
import pytest

import pu_core
from pu_core.cli.printed import RunFacts
from pu_core.execution import execute
from pu_core.methods.registry import METHODS
from pu_core.report.figures import training_in_words
from pu_core.runs.events import Stepped, progress_of, start_of, training_steps
from pu_core.runs.folder import State
from pu_core.runs.plots import run_charts
from pu_core.runs.points import Points
from pu_core.runs.ranking import Ranking
from pu_core.runs.results import Results
from tests.problems import customers, finished_run, job, texts


@pytest.mark.parametrize("method", METHODS)
def test_every_method_gives_curves_figures_and_a_model_without_the_true_classes(storage, method):
    prior = None if method in ("auto", "nnpu", "double-pu") else 0.4  # the estimates, too, must not see them
    run = finished_run(storage, method=method, prior=prior)
    assert run.state() == State.FINISHED, run.failure()
    results, events = Results(storage, run), run.events()
    assert len(training_steps(events)) > 1
    assert {"auc", "accuracy", "true_auc", "true_accuracy"} <= set(training_steps(events)[-1].values)
    assert len(run_charts(events)) >= 3
    fractions = [progress_of(events[:count]).fraction for count in range(len(events) + 1)]
    assert fractions == pytest.approx(sorted(fractions))
    assert results.outcome.metrics["true_auc"] > 0.9
    assert len(Points(results).replay) > 2
    loaded = pu_core.load_model(run.model_path).predict_proba(results.table)[:, 1]
    np.testing.assert_allclose(Ranking(results).scores["score"], loaded, atol=1e-12)

    if not METHODS[method].needs_truth:
        flipped = results.table.assign(truth=lambda table: 1 - table["truth"].astype(int))
        misled = Results(storage, finished_run(storage, flipped, method, prior=prior))
        assert Ranking(misled).scores.equals(Ranking(results).scores)
        assert misled.outcome.metrics["auc"] == results.outcome.metrics["auc"]
        assert misled.outcome.metrics["true_auc"] < 0.1


def test_a_policy_run_draws_its_own_charts(storage):
    charts = run_charts(finished_run(storage, method="policy-separator").events())
    traces = {title: [trace.name for trace in figure.data] for title, figure, _ in charts}
    assert traces["Assignment rate"] == ["Assigned", "Correctly assigned", "Prior"]
    assert {"Reward and threshold", "Policy weights"} <= set(traces)


def test_test_rows_reach_neither_the_prior_nor_the_choice_but_do_reach_the_exported_model(storage):
    first = Results(storage, finished_run(storage, method="nnpu"))
    table = customers()
    table.loc[first.rows["part"] == "test", "visits"] *= -1
    second = Results(storage, finished_run(storage, table, "nnpu"))
    curves = [[step.values for step in training_steps(each.run.events())] for each in (first, second)]
    assert curves[0] == curves[1]
    assert start_of(first.run.events()).prior == start_of(second.run.events()).prior
    assert first.outcome.metrics != second.outcome.metrics
    assert not np.allclose(first.model.predict_proba(table), second.model.predict_proba(table))


def test_the_ranking_holds_the_unlabeled_rows_best_first(storage):
    results = Results(storage, finished_run(storage, method="elkan-noto", prior=0.4))
    table, ranking = customers(), Ranking(results).ranking
    assert sorted(ranking["customer_id"]) == table.loc[table["bought"] == 0, "customer_id"].tolist()
    assert ranking["score"].is_monotonic_decreasing
    p, c = Ranking(results).scores["score"][ranking.index], table["bought"].mean() / 0.4
    np.testing.assert_allclose(ranking["score"], (1 - c) * p / (1 - c * p))


def test_stopping_keeps_the_best_model_so_far(storage):
    run = finished_run(
        storage, method="nnpu", listener=lambda run, e: getattr(e, "step", None) == 3 and run.request_stop()
    )
    outcome = run.outcome()
    assert (run.state(), outcome.ended, len(training_steps(run.events()))) == (
        "finished",
        "stopped",
        3,
    )
    assert "stopped the run" in training_in_words(outcome)
    best, final = (pu_core.load_model(path) for path in (run.frame_path(outcome.best_step), run.model_path))
    np.testing.assert_array_equal(best.predict_proba(customers()), final.predict_proba(customers()))


def test_cancelling_leaves_no_model(storage):
    run = finished_run(storage, listener=lambda run, event: isinstance(event, Stepped) and run.cancel())
    assert run.state() == State.CANCELLED
    assert not run.model_path.exists()


def test_a_model_that_flags_nothing_says_so(storage):
    rare = customers(2000).assign(bought=lambda table: table["bought"] * (table.index % 5 == 0))
    assert "flags none" in texts(finished_run(storage, rare, settings={"model": "linear"}).outcome().notices)


def test_a_fault_of_our_own_goes_to_the_log(storage, monkeypatch):
    monkeypatch.setattr(execute, "evaluate", lambda *_: 1 / 0)
    run = finished_run(storage)
    assert run.state() == State.FAILED
    assert str(run.log) in run.failure().message
    assert "Traceback" in run.log.read_text()


def test_a_half_written_event_is_skipped_and_a_damaged_run_spares_the_others(storage):
    damaged, whole = finished_run(storage), finished_run(storage)
    events = whole.events()
    with (whole.folder / "events.jsonl").open("a") as file:
        file.write('{"phase": "tra')
    (damaged.folder / "spec.json").write_text("{")
    assert whole.events() == events
    assert [RunFacts.of(job(run)).to_json()["state"] for run in storage.runs()] == ["finished", "damaged"]
