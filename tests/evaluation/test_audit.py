"""The audit's estimators, by hand and by seeded simulation."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import binomtest

from pu_core.data.labels import Labels
from pu_core.data.verdicts import UNSAMPLED
from pu_core.evaluation.audit import Count, hidden_positives, stratified_count, undecided_positives
from pu_core.evaluation.metrics import auc
from pu_core.review.audit import AuditPlan, allocate, draw, stratify
from pu_core.review.audit_metrics import audit_metrics

N = 4000
EVERY_ROW = np.ones(N, dtype=bool)


def population(offset=-2.0):
    logits = np.random.default_rng(0).normal(offset, 1.5, N)
    return expit(logits), np.random.default_rng(1).random(N) < expit(logits)


def audited(scores, truth, seed=0, size=200, answered=1.0, unsure=0.0):
    """Only positives make this reviewer unsure, which is the worst case."""
    rng, strata = np.random.default_rng(seed), stratify(scores)
    rows = draw(strata, size, rng)
    drawn, seen = (np.isin(np.arange(N), part) for part in (rows, rows[: int(answered * size)]))
    doubt = seen & truth & (rng.random(N) < unsure)
    labels = Labels.plain(~EVERY_ROW, "single-sample")
    verdicts = {"positive": seen & truth & ~doubt, "negative": seen & ~truth, "unsure": doubt}
    return labels.with_reviews(replace(labels.reviews, **verdicts, strata=strata, audited=drawn))


def counts_of(scores, truth, **options):
    reviews = (audited(scores, truth, seed, **options).reviews for seed in range(500))
    return np.array([list(vars(hidden_positives(each, EVERY_ROW)).values()) for each in reviews]).T


def test_strata_count_by_their_sizes():
    assert stratified_count(np.array([900, 100]), np.array([10, 10]), np.array([1, 5])).value == 140


def test_one_huge_stratum_gives_the_clopper_pearson_interval():
    count = stratified_count(np.array([10**9]), np.array([50]), np.array([7]))
    assert (count.low / 10**9, count.high / 10**9) == pytest.approx(binomtest(7, 50).proportion_ci(), 1e-5)


@given(st.lists(st.integers(0, 60), min_size=1, max_size=5), st.floats(0, 1))
def test_an_audit_has_its_size_however_small_a_stratum_is(sizes, share):
    counts = allocate(np.array(sizes), size := int(share * sum(sizes)))
    assert (counts.sum(), (counts <= sizes).all()) == (size, True)


@pytest.mark.parametrize("model", ["right", "backwards", "constant"])
@pytest.mark.parametrize("offset", [-5, -2, 1])
def test_the_count_is_unbiased_and_its_range_holds_whatever_the_model(model, offset):
    scores, truth = population(offset)
    value, low, high = counts_of({"right": scores, "backwards": 1 - scores}.get(model, 0 * scores), truth)
    assert value.mean() == pytest.approx(truth.sum(), abs=3 * value.std() / np.sqrt(len(value)))
    assert np.mean((low <= truth.sum()) & (truth.sum() <= high)) >= 0.93


@pytest.mark.parametrize("gaps", [{"answered": 0.5}, {"unsure": 0.5}])
def test_missing_and_unsure_verdicts_widen_the_range(gaps):
    scores, truth = population()
    (_, low, high), (_, whole_low, whole_high) = counts_of(scores, truth, **gaps), counts_of(scores, truth)
    assert np.mean((low <= truth.sum()) & (truth.sum() <= high)) >= 0.95
    assert (high - low).mean() > 1.4 * (whole_high - whole_low).mean()


def test_a_half_finished_audit_is_no_audit():
    assert [audited(*population(), answered=share).reviews.has_audit for share in (0.5, 1)] == [False, True]


def test_no_hit_does_not_rule_out_a_long_tail():
    count = undecided_positives(audited(population()[0], ~EVERY_ROW).reviews, EVERY_ROW)
    assert (count.value, count.low) == (0, 0)
    assert 50 < count.high < 120  # an even sample of 200 allows 1.8%, or 73


def test_with_every_row_reviewed_the_count_is_exact():
    scores, truth = population()
    reviews = audited(scores, truth, size=N).reviews
    assert undecided_positives(reviews, EVERY_ROW) == Count(0, 0, 0)
    assert hidden_positives(reviews, EVERY_ROW) == Count(*[truth.sum()] * 3)


def test_later_finds_are_subtracted():
    scores, truth = population()
    reviews = audited(scores, truth).reviews
    finds = truth & ~reviews.audited & (scores > 0.7)
    after = undecided_positives(replace(reviews, positive=reviews.positive | finds), EVERY_ROW)
    assert after.value == undecided_positives(reviews, EVERY_ROW).value - finds.sum()


def test_the_promised_precision_is_kept():
    scores, truth = population()
    plan = AuditPlan(None, Labels.plain(~EVERY_ROW, "single-sample"), np.arange(len(scores)), scores)
    promised, (_, low, high) = plan.margin(200, scores.sum()), counts_of(scores, truth)
    assert promised.high - promised.low == pytest.approx((high - low).mean(), rel=0.1)


def test_the_metrics_ranges_hold_the_true_ones():
    scores, truth = population()
    flagged = scores >= 0.5
    true = {"auc": auc(scores, truth), "recall": flagged[truth].mean(), "precision": truth[flagged].mean()}
    audits = [audit_metrics(scores, audited(scores, truth, seed), 0.5) for seed in range(200)]
    for key, value in true.items():
        assert np.mean([each.values[key] for each in audits]) == pytest.approx(value, abs=0.03)
        assert np.mean([each.intervals[key][0] <= value <= each.intervals[key][1] for each in audits]) >= 0.88


def test_rows_outside_the_audit_may_all_be_positive_or_none():
    reviews = audited(*population()).reviews
    outside = (np.arange(N) < 1000) & ~reviews.audited
    reviews = replace(reviews, strata=np.where(outside, UNSAMPLED, reviews.strata))
    within, whole = (undecided_positives(reviews, among) for among in (~outside, EVERY_ROW))
    assert (whole.low, whole.high) == (within.low, within.high + outside.sum())
    assert whole.value == pytest.approx(within.value * N / (~outside).sum(), rel=0.1)
