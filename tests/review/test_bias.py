"""Ranges that allow for bias, the count from the verdicts, the goal, and the steps that settle a figure."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import hypergeom

from pu_core import InputError, estimate_prior
from pu_core.data.labels import Labels
from pu_core.data.sampling import GivenPrior, PriorEstimate
from pu_core.evaluation.audit import Count
from pu_core.evaluation.bias import widened, widened_ranges
from pu_core.evaluation.metrics import auc
from pu_core.execution.execute import execute
from pu_core.lists.sample import ListSample
from pu_core.review.yield_curve import Yield
from tests.pages.driving import click, figures, labelled, text_of
from tests.problems import job, quick_settings

N = 3000


def two_kinds():
    """Synthetic rows. Positives are high in `a` or in `b`, and only some of the first kind are known."""
    rng = np.random.default_rng(0)
    kinds = rng.choice(3, N, p=[0.8, 0.1, 0.1])
    table = pd.DataFrame(rng.normal(size=(N, 2)) + 4 * (kinds[:, None] == [1, 2]), columns=["a", "b"]).round(
        3
    )
    return table.assign(
        id=[f"R{n}" for n in range(N)], known=((kinds == 1) & (rng.random(N) < 0.8)) * 1
    ), kinds > 0


TABLE, TRUTH = two_kinds()
HIDDEN = int((TRUTH & (TABLE["known"] == 0)).sum())


def run_of(studio, table=TABLE, method="elkan-noto", **options):
    dataset = studio.add(table, label="known", id="id", **options)
    spec = replace(dataset.next_run(method, quick_settings(method)), device="cpu")
    execute(studio.storage, folder := studio.storage.create_run(spec, claimed=True))
    return job(folder)


def answered(batch, truth=TRUTH):
    return batch.assign(verdict=truth[batch["id"].str[1:].astype(int)])


def test_the_allowances_by_hand():
    prior = PriorEstimate(0.15, 0.1, 0.2)
    assert (widened(prior).high, widened(prior).if_typical) == (pytest.approx(0.7 / 1.7), prior)
    assert widened(GivenPrior.of(0.2)).high == 0.2
    ranges = dict.fromkeys(["recall", "auc", "accuracy", "precision"], (0.9, 0.95))
    lows = [low for low, _ in widened_ranges(ranges, prior).values()]
    assert lows == pytest.approx([0.36, 0.66, 0.9 - (0.7 / 1.7 - 0.2), 0.9])


def test_by_default_the_ranges_hold_where_a_kind_is_missing(studio):
    scores = (run := run_of(studio)).model.score(TABLE)["score"].to_numpy()
    truths = {
        "hidden": HIDDEN,
        "prior": TRUTH.mean(),
        "recall": (scores >= 0.5)[TRUTH].mean(),
        "auc": auc(scores, TRUTH),
    }
    truths["accuracy"] = ((scores >= 0.5) == TRUTH).mean()
    typical = run_of(studio, labelling="typical").metrics
    for name, truth in truths.items():
        assert run.metrics["low"][name] <= truth <= run.metrics["high"][name], name
    assert typical["high"]["hidden"] < HIDDEN
    assert typical["high"]["prior"] < truths["prior"]
    assert typical["low"]["recall"] > truths["recall"]
    assert (run.metrics["low"] < typical["low"])[["auc", "accuracy"]].all()
    assert run.metrics["value"].equals(typical["value"])
    words = run.figures().priors_in_words()
    assert all(
        part in words for part in ("if the known ones are typical", "there are more: up to", "udit 200")
    )
    estimate = estimate_prior(TABLE[["a", "b"]], TABLE["known"])
    assert estimate.if_typical.high < TRUTH.mean() < estimate.high


def falling(rng, n_rows=5000):
    """Whether each row is positive, down a ranking."""
    return rng.random(n_rows) < expit(2 * np.sort(rng.normal(size=n_rows))[::-1] - 4.5)


def test_the_count_from_verdicts_holds_although_its_guide_is_too_low():
    rng, held = np.random.default_rng(0), []
    for _ in range(20):
        hits = falling(rng)
        left = hits[400:].sum()
        count = Yield(hits[:400], 4600, 20 + hits[:400].sum()).remaining(Count(left / 5, left / 10, left / 3))
        held.append(count.low <= left <= count.high < 5 * left)
    assert np.mean(held) >= 0.9


def test_a_hit_rate_that_has_stopped_falling_may_go_on():
    hits = np.append(np.ones(150, bool), np.arange(250) % 8 == 0)
    finds = Yield(hits, 2400, 160 + hits.sum())
    assert finds.remaining(Count(2, 0, 8)).high > 0.12 * 2400
    assert finds.in_next(50).low < 6 < finds.in_next(50).high


@pytest.mark.parametrize("depth", [2000, 7000])
def test_the_ranges_hold_where_sure_finds_end_in_a_cliff_and_scattered_ones_go_on(depth):
    """Few of the drawn curves fit that, and a range from the one that fits best would be far too narrow."""
    rng, held = np.random.default_rng(0), []
    for _ in range(10):
        hits = rng.random(10_000) < expit(10 * np.sort(rng.normal(size=10_000))[::-1] - 12) + 0.03
        finds = Yield(hits[:depth], 10_000 - depth, 25 + hits[:depth].sum())
        left, soon = hits[depth:].sum(), hits[depth : depth + 50].sum()
        remaining, batch = finds.remaining(Count(left / 5, left / 10, left / 3)), finds.in_next(50)
        held.append([remaining.low <= left <= remaining.high, batch.low <= soon <= batch.high])
    assert np.mean(held, axis=0).min() >= 0.8


def test_buscarpys_p_value():
    hits = np.array([1] * 8 + [1, 0] * 6 + [0] * 30 + [1] + [0] * 149) > 0
    # The package's own figures, for 10 known positives before these.
    assert Yield(hits, 200, 25).p_value(0.95) == pytest.approx(0.32770148)
    assert Yield(hits, 200, 25).p_value(0.8) == pytest.approx(0.01939211)
    assert Yield(np.zeros(50, bool), 50, 19).p_value(0.95) == pytest.approx(hypergeom.cdf(0, 100, 2, 50))


def test_the_goal_counts_the_known_and_the_answer_says_what_it_rests_on(studio, cli, visit):
    truth = TRUTH & (TABLE["a"] > 2).to_numpy()
    table = TABLE.assign(known=TABLE["known"] * truth)
    run = run_of(studio, table)
    review = run.review(goal=0.8)
    review.tell(answered(review.ask(50), truth))
    assert (review.goal_met is True, review.remaining.basis) == (False, "verdicts")
    review.tell(answered(review.ask(700), truth).sort_values("verdict"))
    assert (
        review.remaining.low
        <= truth.sum() - table["known"].sum() - review.progress.found
        <= review.remaining.high
    )
    assert "You may stop" in (words := cli(f"review {run.id} --goal 0.8").replace("\n", " "))
    assert all(part in words for part in ("it is an estimate", "buscarpy"))
    printed = json.loads(cli(f"review {run.id} --goal 0.99 --json"))
    assert (printed["goal"], printed["goal_met"]) == (0.99, None)
    assert "from 0.8 to 0.99" in cli(f"review {run.id} --goal 95", 2)
    app = visit("review", run=run.id)
    labelled(app.slider, "What share").set_value(80).run()
    assert figures(app)["Found 80%?"] == "Yes"


def test_rows_that_were_picked_at_will_show_no_fall(studio):
    review = run_of(studio).review()
    review.tell(answered(TABLE[TABLE["known"] == 0][["id"]][:100]))
    assert review.remaining.basis == "typical-positives"
    assert review.remaining.high >= HIDDEN - review.progress.found


def test_an_audit_grows_keeps_its_rows_and_contradicts_the_known_positives(studio):
    review = (run := run_of(studio)).review()
    review.tell(answered(first := review.ask(200, audit=True)))
    before, typical = review.remaining, review.progress.if_typical
    assert "rules out" in review.progress.conflicts[0]
    review.tell(answered(review.ask(100)))
    assert "Another 600 rows should make it" in review.promise_in_words(600)
    more = review.ask(600, audit=True)
    assert review.progress.audit_size == 200  # until it is finished
    assert 500 <= len(more) < 600  # the queue has answered some
    assert not set(more["id"]) & set(first["id"])
    review.tell(answered(more))
    after, found = review.remaining, review.progress.found
    assert (review.progress.audit_size, review.now.labels.reviews.tail) == (800, 0.0125)
    assert after.low <= HIDDEN - found <= after.high < after.low + before.high - before.low
    assert review.progress.if_typical.high <= typical.high
    execute(studio.storage, again := studio.storage.create_run(run.next_run(), claimed=True))
    assert "audit-contradicts" in [each.code for each in job(again).figures().notices]
    undo = review.discard_audit(review.now.audits[-1])
    assert review.now.audits == []
    undo()
    assert review.remaining == after


def test_a_sample_of_a_list_holds_its_finds():
    rng, held = np.random.default_rng(0), []
    listed, blank = np.arange(200), Labels.plain(np.zeros(300, bool), "single-sample").reviews
    for seed in range(200):
        truth = rng.random(300) < rng.random()
        drawn = np.isin(np.arange(300), ListSample.of(listed, blank, seed).due_rows)
        finds = ListSample.of(
            listed, replace(blank, positive=drawn & truth, negative=drawn & ~truth), seed
        ).finds()
        held.append(finds.low <= truth[:200].sum() <= finds.high <= finds.low + 80)
    assert np.mean(held) >= 0.94


def test_thirty_rows_measure_a_list_in_a_file_and_on_the_page(studio, cli, visit):
    run = run_of(studio)
    cli(f"review {run.id} --of-top 300 --out b.csv")
    answered(pd.read_csv("b.csv")).to_csv("b.csv", index=False)
    finds = json.loads(cli(f"review {run.id} --answers b.csv --of-top 300 --json").split("\n")[0])[
        "list_finds"
    ]
    assert finds["basis"] == "verdicts"
    assert finds["low"] <= answered(run.ranking()[:300])["verdict"].sum() <= finds["high"]
    assert run.review().now.queue_hits.empty
    app = visit("use", run=run.id)
    assert "Check 30 of its rows" in text_of(app.caption)
    click(app, "Measure it")
    rows = run.lists().top(100).sample.due_rows
    run.review().record(pd.DataFrame({"verdict": "positive"}, rows))
    assert "Of 30 random rows of this list" in text_of(app.run().caption)


def searched_sites():
    """Synthetic sites. The species likes wet ones, and people search near roads."""
    rng = np.random.default_rng(0)
    sites = pd.DataFrame(rng.normal(size=(N, 2)), columns=["wet", "road"]).round(3).assign(id=TABLE["id"])
    truth, searched = (
        rng.random(N) < expit(2 * sites["wet"] - 1),
        rng.random(N) < expit(3 * sites["road"] - 1),
    )
    return (
        sites.assign(known=(truth & searched & (rng.random(N) < 0.6)) * 1),
        truth.to_numpy(),
        searched.to_numpy(),
    )


@pytest.mark.parametrize(
    ("form", "method"), [("column", "auto"), ("IDs", "nnpu"), ("rows", "elkan-noto"), ("rows", "bagging")]
)
def test_the_model_learns_against_the_background_and_ranks_all(studio, form, method):
    sites, truth, searched = searched_sites()
    table, background = {
        "column": (sites.assign(visited=np.where(searched, "2026-05-01", "")), "visited"),
        "IDs": (sites, sites[["id"]][searched].assign(present=sites["known"])),
        "rows": (
            sites[~searched | (sites["known"] == 1) | (sites.index < 300)],
            sites[searched].drop(columns="known"),
        ),
    }[form]
    run, plain = run_of(studio, table, method, background=background), run_of(studio, sites, method)
    assert sorted(run.ranking()["id"]) == sorted(table["id"][table["known"] == 0])
    assert run.model.columns == ["road", "wet"]
    own, other = (auc(each.model.score(sites)["score"].to_numpy(), truth) for each in (run, plain))
    assert own > max(0.8, other + 0.04)
    assert run.metrics["low"]["prior"] <= truth[table.index].mean() <= run.metrics["high"]["prior"]
    assert len(run.review().ask(5)) == 5


def test_the_page_asks_who_had_a_chance(studio, visit):
    sites, _, searched = searched_sites()
    dataset = studio.add(sites.assign(contacted=searched * 1), label="known")
    app = visit("data", dataset=dataset.id)
    labelled(app.selectbox, "Who had a chance").set_value("contacted").run()
    assert figures(app)["Features"] == "2"
    assert f"against the {(searched & (sites['known'] == 0)).sum():,} rows" in text_of(app.caption)
    with pytest.raises(InputError, match="also where nothing came of it"):
        studio.add(sites, label="known", background=sites["id"][sites["known"] == 1])
