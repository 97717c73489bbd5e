import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, roc_auc_score

from pu_core.data.sampling import SAMPLINGS, ClassPriors
from pu_core.evaluation.metrics import Observed, auc, evaluate, true_metrics
from pu_core.evaluation.ranges import cautions
from tests.problems import blobs, judged_by, texts

NAMES = ("recall", "lift", "precision", "accuracy", "f1", "auc")


def test_threshold_figures_match_the_hand_calculation():
    metrics = Observed(recall=0.75, flagged=0.5, proxy_auc=0.8).metrics(ClassPriors(0.4, 0.1, "case-control"))
    assert [metrics[name] for name in NAMES[:5]] == pytest.approx([0.75, 1.5, 0.6, 0.7, 2 / 3])


@pytest.mark.parametrize(("proxy", "expected"), [(0.8, 0.9286), (0.5, 0.5)])
def test_auc_is_corrected_by_the_share_among_unlabeled_rows(proxy, expected):
    shares = ClassPriors(0.44, 0.2, "single-sample")  # 30% of the unlabeled rows
    assert Observed(1, 1, proxy).unclipped_auc(shares) == pytest.approx(expected, abs=1e-4)


@given(st.integers(0, 1000))
def test_with_every_positive_labeled_estimates_are_the_true_values(seed):
    rng = np.random.default_rng(seed)
    truth = np.arange(60) < 20
    scores = (0.7 * rng.random(60) + 0.3 * truth).round(1)
    metrics = evaluate(scores, judged_by(truth, 1 / 3, "single-sample"), truth, 0.5)
    assert [metrics[name] for name in NAMES] == pytest.approx([metrics[f"true_{name}"] for name in NAMES])
    assert auc(scores, truth) == pytest.approx(roc_auc_score(truth, scores))


@given(st.floats(0, 1), st.floats(0, 1), st.floats(0, 1), st.floats(0.1, 0.99), st.sampled_from(SAMPLINGS))
def test_shown_figures_are_always_possible(recall, flagged, proxy, prior, sampling):
    metrics = Observed(recall, flagged, proxy).metrics(ClassPriors(prior, 0.1, sampling))
    assert all(-1e-12 <= (metrics[name] or 0) <= 1 for name in ("precision", "accuracy", "f1", "auc"))


@pytest.mark.parametrize("seed", range(5))
def test_a_perfect_model_is_near_one_and_never_above(seed):
    _, s, truth = blobs(5000, frequency=0.2, seed=seed)
    metrics = evaluate(truth * 1.0, judged_by(s == 1, 0.4, "single-sample"), None, 0.5)
    assert 0.98 < metrics["accuracy"] <= 1
    assert 0.98 < metrics["auc"] <= 1


def test_both_samplings_give_the_same_figures():
    X, s, _ = blobs(20_000, frequency=0.8, distance=2)
    scores, population = X.sum(axis=1), blobs(20_000, distance=2, seed=1)[0].sum(axis=1)
    single = evaluate(scores, judged_by(s == 1, 0.4, "single-sample"), None, 1.4)
    stacked = np.concatenate([scores[s == 1], population])
    labeled = np.arange(len(stacked)) < s.sum()
    apart = evaluate(stacked, judged_by(labeled, 0.4, "case-control"), None, 1.4)
    assert [single[name] for name in NAMES] == pytest.approx([apart[name] for name in NAMES], rel=0.03)


@pytest.mark.parametrize(("constant", "word"), [(0.0, "none"), (1.0, "all")])
def test_a_constant_model_is_called_out_and_ranks_last(constant, word):
    X, s, _ = blobs(distance=1)
    scores = np.full(len(s), constant)
    said = texts(cautions(scores, judged_by(s == 1, 0.4), 0.5))
    assert f"flags {word}" in said
    assert "no better than chance" in said
    assert auc(scores, s == 1) == 0.5 < auc(X.sum(axis=1), s == 1)


def test_a_sound_model_draws_no_caution_but_a_leak_does():
    _, s, truth = blobs(3000)
    assert cautions(truth * 1.0, judged_by(s == 1, 0.4), 0.5) == []
    assert "give the label away" in texts(cautions(s * 1.0, judged_by(s == 1, 0.4), 0.5))


def test_auc_and_average_precision_agree_with_scikit_learn_where_scores_tie():
    rng = np.random.default_rng(0)
    truth = rng.random(300) < 0.3
    scores = (rng.random(300) + 0.3 * truth).round(1)
    found = true_metrics(scores, truth, 0.5)
    assert found["true_auc"] == pytest.approx(roc_auc_score(truth, scores))
    assert found["true_pr_auc"] == pytest.approx(average_precision_score(truth, scores))
