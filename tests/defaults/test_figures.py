"""Figures that hold in a second month, under a chosen prior, and between two versions."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from pu_core.comparison.judging import Contender, JudgingRows, judge
from pu_core.data.samples import SAMPLES
from pu_core.datasets.opening import open_sample
from pu_core.datasets.sources import Sources
from pu_core.lists.shortlist import Shortlist
from pu_core.priors.preview import preview_priors
from pu_core.priors.words import hidden_count
from pu_core.review.answers import true_verdicts
from pu_core.review.live_queue import LiveQueue
from pu_core.review.verdicts import Verdicts
from pu_core.runs.events import Started
from pu_core.runs.ranking import Ranking
from tests.defaults.inputs import QUICK, people
from tests.problems import (
    blobs,
    built,
    customers,
    finished_run,
    job,
    make_list,
    stored_dataset,
    stored_source,
    trained,
)


def shop(n=2500):
    X, s, truth = blobs(n, prior=0.25, frequency=0.35, distance=3)
    return pd.DataFrame({"id": range(n), "a": X[:, 0], "b": X[:, 1], "bought": s, "truth": truth * 1}).round(
        3
    )


@pytest.mark.parametrize("has_outcomes", [True, False])
def test_converts_stay_finds_when_next_months_file_calls_them_known(storage, has_outcomes):
    january = shop()
    dataset = stored_dataset(storage, january, label="bought")
    results = trained(storage, dataset, "auto")
    _, rows = make_list(results, 200)
    if has_outcomes:
        Verdicts.now(results).record(true_verdicts(results, rows.to_numpy()))
    converted = january.index.isin(rows) & (january["truth"] == 1)
    february = january.assign(bought=january["bought"].mask(converted, 1))[::-1]
    dataset.change(lambda now: replace(now, source=stored_source(storage, february)))

    results = trained(storage, dataset, "auto")
    ranked, n_hidden = Ranking(results), (february["truth"] - february["bought"]).sum()
    remaining = LiveQueue(ranked).current().progress.remaining
    assert results.labels.n_labeled == january["bought"].sum()
    assert remaining.low <= n_hidden <= remaining.high
    assert remaining.value == pytest.approx(n_hidden, rel=0.35)
    assert not set(ranked.ranking["id"].astype(int)) & set(february["id"][february["bought"] == 1])

    job(dataset).choose(lambda choices: replace(choices, finds_are_known=True))
    assert trained(storage, dataset).labels.n_labeled == february["bought"].sum()


def test_no_estimator_promises_more_than_there_is_and_the_chosen_prior_is_the_one_trained_with(storage):
    dataset = open_sample(storage.datasets, Sources(storage.content), SAMPLES["customers"])
    data = built(storage, dataset).dataset
    estimates, n_hidden = preview_priors(data).estimates, (data.truth & data.labels.unlabeled).sum()
    counts = [hidden_count(estimate, data.labels) for estimate in estimates.values()]
    assert max(count.low for count in counts) <= n_hidden < 0.7 * max(count.value for count in counts)

    def stop(run, event):
        if isinstance(event, Started):
            run.request_stop()

    table = SAMPLES["customers"].table().cells.rename(columns={"bought_premium": "bought"})
    run = finished_run(storage, table, "nnpu", {"prior_estimator": "km2"}, seed=3, listener=stop)
    (started,) = (event for event in run.events() if isinstance(event, Started))
    assert not run.outcome().refitted
    assert started.prior == run.outcome().prior == estimates["km2"].value


def test_what_is_still_hidden_starts_from_a_given_prior(storage):
    dataset = stored_dataset(storage, shop(), label="bought")
    low, high = (LiveQueue(Ranking(trained(storage, dataset, prior=prior))) for prior in (0.15, 0.4))
    for reviewer in (low, high):
        expected = 2500 * reviewer.results.spec.prior - reviewer.results.labels.n_labeled
        assert reviewer.current().progress.remaining.value == pytest.approx(expected, abs=1)
    Verdicts.now(low.results).record(
        true_verdicts(low.results, low.current().queue.next_rows(low.results, 25))
    )
    assert low.current().progress.if_typical.value < 0.8 * high.current().progress.if_typical.value


def test_the_next_batch_of_double_pu_holds_and_starts_as_the_list_says(storage):
    dataset = open_sample(storage.datasets, Sources(storage.content), SAMPLES["subscribers"])
    results = trained(storage, dataset, "auto")
    reviewer = LiveQueue(Ranking(results))
    _, least, most = Shortlist(reviewer.ranked, 50).forecast.finds
    start = reviewer.current().progress.next_batch
    assert (start.low, start.high) == (np.floor(least), np.ceil(most))
    for _ in range(3):
        expected, rows = (
            reviewer.current().progress.next_batch,
            reviewer.current().queue.next_rows(results, 50),
        )
        assert expected.low <= results.rows["truth"][rows].sum() <= expected.high
        Verdicts.now(results).record(true_verdicts(results, rows))


@pytest.mark.parametrize(("n_new", "has_winner"), [(30, False), (600, True)])
def test_old_against_new_leaves_out_the_ids_that_either_trained_on(storage, n_new, has_winner):
    everyone = customers(500 + n_new)
    dataset = stored_dataset(
        storage, everyone[:500].assign(visits=0.1, spend=np.arange(500) % 7), label="bought"
    )
    old = trained(storage, dataset, "bagging")
    dataset.change(lambda now: replace(now, source=stored_source(storage, everyone)))
    new = trained(storage, dataset, "bagging")
    contenders = [Contender.of_run(old, "January"), Contender.of_run(new, "February")]
    rows = JudgingRows.of_run(new, by_audit=False)
    judgement = judge(contenders, rows, storage.content)
    assert (judgement.n_left_out, judgement.n_rows) == (500, n_new)
    assert judgement.best == (1 if has_winner else None)
    assert ("is no winner" in judgement.winner_in_words()) != has_winner
    assert judge(contenders, replace(rows, are_new_cases=True), storage.content).n_left_out == 0


def test_evaluate_refuses_the_same_ids_unless_they_are_new_cases(cli):
    people().to_csv("p.csv", index=False)
    people().assign(visits=people()["visits"] + 0.01).to_csv("later.csv", index=False)
    cli(f"train p.csv --label known {QUICK}")
    assert "--new-cases" in cli("evaluate m.pumodel --on later.csv --label known", 2)
    assert (
        json.loads(cli("evaluate m.pumodel --on later.csv --label known --new-cases --json"))["rows"] == 360
    )


def test_after_a_comparison_the_run_to_show_is_its_winner(studio, storage):
    table = customers()
    winner = finished_run(storage, table, "elkan-noto", comparison="c")
    finished_run(storage, table, "supervised", comparison="c")
    finished_run(storage, table, "biased", {"rounds": 1, "depth": 1}, comparison="c")
    assert studio.comparison(studio.runs()).to_show().folder == winner
    later = finished_run(storage, table)
    assert studio.comparison(studio.runs()).to_show().folder == later
