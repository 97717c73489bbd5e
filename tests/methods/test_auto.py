import itertools

import numpy as np
import pytest
from scipy.special import expit

from pu_core import make_classifier
from pu_core.crossfit.blend import blend_weights
from pu_core.crossfit.neighbours import spread_to_neighbours
from pu_core.methods import auto
from pu_core.runs.results import Results
from tests.problems import blobs, finished_run


def sampled(sampling, distance):
    X, s, _ = blobs(8000, prior=0.3, distance=distance)
    if sampling == "single-sample":
        return X, s
    return np.vstack([blobs(2000, prior=1, distance=distance, seed=2)[0], X]), np.repeat([1, 0], [2000, 8000])


@pytest.mark.parametrize("sampling", ["single-sample", "case-control"])
@pytest.mark.parametrize("rows_of_each", [100_000, 2500])
def test_probabilities_are_those_of_the_population(sampling, rows_of_each, monkeypatch):
    monkeypatch.setattr(auto, "_ROWS_OF_EACH", rows_of_each)
    classifier = make_classifier(sampling=sampling, prior=0.3, random_state=0).fit(*sampled(sampling, 2.5))
    new = blobs(2000, prior=0.3, distance=2.5, seed=1)[0]
    exact = expit(2.5 * new.sum(axis=1) / np.sqrt(2) - 2.5**2 / 2 + np.log(0.3 / 0.7))
    assert np.abs(classifier.predict_proba(new)[:, 1] - exact).mean() < 0.07


@pytest.mark.parametrize("sampling", ["single-sample", "case-control"])
def test_the_prior_that_it_finds_among_thinned_rows_is_that_of_the_population(sampling, monkeypatch):
    monkeypatch.setattr(auto, "_ROWS_OF_EACH", 2500)
    classifier = make_classifier(sampling=sampling, random_state=0).fit(*sampled(sampling, 7))
    assert classifier.prior_ == pytest.approx(0.3, abs=0.04)


def test_a_given_prior_sets_the_level_of_the_scores():
    """Neither prior is above the true one, which the labels would contradict."""
    X, s, _ = blobs(2000, prior=0.5, frequency=0.3, distance=1.5)
    means = [
        make_classifier(prior=prior, random_state=0).fit(X, s).predict_proba(X)[:, 1].mean()
        for prior in (0.2, 0.5)
    ]
    assert means == pytest.approx([0.2, 0.5], abs=0.02)


def test_the_blend_gives_no_weight_to_a_learner_that_misleads():
    X, s, _ = blobs(3000, distance=2)
    weights, _ = blend_weights(np.column_stack([X[:, 0], -X[:, 1]]), s == 1)
    assert weights[0] > 0.2
    assert weights[1] == 0


def test_a_spent_budget_ends_with_a_usable_model_and_says_so(monkeypatch):
    clock = itertools.count(0, 100)
    monkeypatch.setattr(auto, "time", type("Clock", (), {"monotonic": lambda: next(clock)}))
    X, s, truth = blobs()
    with pytest.warns(UserWarning, match="ran out after 2 of 6 stages"):
        classifier = make_classifier(time_budget=150, random_state=0).fit(X, s)
    assert (classifier.predict(X) == truth).mean() > 0.9


def test_a_run_shows_what_it_tried(storage):
    outcome = Results(storage, finished_run(storage, method="auto")).outcome
    weights = [row.weight for row in outcome.tried if row.weight is not None]
    assert (len(weights), sum(weights)) == (5, pytest.approx(1))
    assert outcome.calibrated
    assert outcome.prior_range[0] < outcome.prior < outcome.prior_range[1]


def test_the_number_of_threads_does_not_change_the_scores(monkeypatch):
    X, s, _ = blobs(3000, distance=2, columns=8)
    scores = []
    for threads in ("1", "4"):
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        scores.append(make_classifier(prior=0.4, random_state=0).fit(X, s).predict_proba(X))
    np.testing.assert_array_equal(*scores)


def test_soft_labels_spread_within_clusters_but_not_where_a_detail_decides():
    rng = np.random.default_rng(0)
    cluster = np.arange(600) % 6
    vectors = 7 * np.eye(60)[cluster] + rng.normal(size=(600, 60))

    def spread(positive, noise):
        known = positive & (rng.random(600) < 0.4)
        logits = 4.0 * positive - 2 + rng.normal(scale=noise, size=600)
        targets = np.where(known, 1, expit(logits))
        return targets, known, spread_to_neighbours(vectors, targets, known, logits, seed=0)

    targets, known, result = spread(cluster < 3, noise=3)
    assert ((targets > 0.5) == (cluster < 3)).mean() < 0.85
    assert ((result > 0.5) == (cluster < 3)).mean() > 0.97
    assert result[known].min() == 1
    assert result[~known].mean() == pytest.approx(targets[~known].mean(), abs=1e-3)
    assert spread(vectors[:, -1] > 0, noise=1)[2] is None
