import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from pu_core.scorers import Linear, Rescaled
from pu_core.scorers.combined import positive_if_unlabeled
from tests.problems import blobs, quick, steps_of


def test_biased_is_the_base_classifier_fitted_to_the_labels():
    X, s, _ = blobs(distance=2)
    steps, problem = steps_of(quick("biased", model="linear"), X, s)
    plain = LogisticRegression(C=100).fit(problem.prepared, s).predict_proba(problem.prepared)[:, 1]
    np.testing.assert_allclose(steps[-1].scorer.score(problem.prepared), plain, atol=5e-3)


def test_supervised_learns_from_the_truth_that_it_is_given():
    X, s, truth = blobs(frequency=0.2)
    assert (quick("supervised").fit(X, s, truth=truth).predict(X) == truth).mean() > 0.98
    assert quick("biased").fit(X, s).predict(X)[truth].mean() < 0.2


def test_elkan_noto_matches_the_hand_calculation():
    one_fifth, row = Linear(np.zeros(1), np.log(0.25)), np.zeros((1, 1))
    assert Rescaled(one_fifth, 0.5, "single-sample").score(row) == pytest.approx(0.4, abs=1e-4)
    assert Rescaled(one_fifth, 0.5, "case-control").score(row) == pytest.approx(0.25, abs=1e-4)
    assert positive_if_unlabeled(np.array([0.2]), 0.5) == pytest.approx(0.25)


def test_rows_that_reach_a_posterior_of_one_keep_their_order():
    scores = Rescaled(Linear(np.ones(1), 0.0), 0.3, "single-sample").score(np.array([[1.0], [2.0]]))
    assert 0.999 < scores[0] < scores[1] <= 1


def test_elkan_noto_finds_the_label_frequency():
    steps, _ = steps_of(quick("elkan-noto"), *blobs(3000, frequency=0.3)[:2])
    assert steps[-1].scorer.label_frequency == pytest.approx(0.3, abs=0.04)


@pytest.mark.parametrize("model", ["trees", "linear", "mlp"])
def test_the_weighted_variant_recovers_the_hidden_positives(model):
    X, s, truth = blobs(1500, frequency=0.3)
    classifier = quick("elkan-noto", variant="weighted", model=model).fit(X, s)
    assert (classifier.predict(X) == truth).mean() > 0.92


def test_trees_stop_once_they_no_longer_help():
    classifier = quick("biased", rounds=2000).fit(*blobs(distance=1)[:2])
    assert classifier.termination_condition_ == "no progress"
    assert classifier.best_step_ < 200
