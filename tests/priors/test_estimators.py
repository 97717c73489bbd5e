import numpy as np
import pytest
from scipy.special import expit, logit

from pu_core import estimate_prior
from pu_core.data.columns import typed
from pu_core.data.labels import Labels
from pu_core.data.splitter import Splitter
from pu_core.features.choosing import PreprocessingOptions
from pu_core.priors.bbe import bbe
from pu_core.priors.dedpul import fixed_point
from pu_core.priors.elkan_noto import e1
from pu_core.priors.estimate import ESTIMATORS, Evidence
from pu_core.priors.kernel_mean import Embedding, kernel_mean
from pu_core.priors.scaled_sigmoid import ScaledSigmoid
from pu_core.priors.tice import lower_bound
from tests.problems import blobs, quick


def test_hand_calculations():
    assert bbe(np.ones(100), np.repeat([1.0, 0.0], [30, 70])) == pytest.approx(0.3)
    assert e1(np.full(100, logit(0.25)), np.zeros(900)) == pytest.approx(1 / 3)
    assert lower_bound(50, 100, 0.5, 0.2) == pytest.approx(0.4)
    assert fixed_point(np.repeat([2.5, 0.0], [40, 60])) == pytest.approx(0.4)
    assert fixed_point(np.repeat([2.495, 0.0], [40, 60])) == pytest.approx(0.4, abs=0.002)  # a slow collapse


@pytest.mark.parametrize(("distance", "expected"), [(4, 0.296), (2, 0.328)])
def test_bbe_on_two_gaussians(distance, expected):
    rng, hidden = np.random.default_rng(0), np.arange(3000) < 900
    runs = [bbe(rng.normal(distance, 1, 1000), rng.normal(distance * hidden, 1)) for _ in range(20)]
    assert np.mean(runs) == pytest.approx(expected, abs=0.015)


def test_the_kernel_distance_is_convex_from_zero_and_no_steeper_than_the_separation():
    X, s, _ = blobs(150)
    embedding = Embedding(X, s == 1)
    distances = [embedding.distance(stretch) for stretch in (1, 1.5, 2, 2.5, 3)]
    assert distances[0] == pytest.approx(0, abs=1e-4)
    assert (np.diff(distances, 2) > -1e-4).all()
    assert 0 < np.diff(distances).max() / 0.5 <= embedding.separation + 1e-4


@pytest.mark.parametrize("second", [False, True], ids=["km1", "km2"])
def test_km1_and_km2_stop_at_the_slopes_of_the_paper(second):
    X, s, _ = blobs(300, frequency=0.2, distance=3)  # so few known positives set the two far apart
    embedding = Embedding(X, s == 1)
    if second:
        threshold = 0.8 * embedding.slope(1, 0.05) + 0.2 * embedding.separation
    else:
        threshold = 1 / np.sqrt(s.sum())
    stretch = 1 / (1 - kernel_mean(X, s == 1, 0, second).value)
    assert embedding.slope(stretch - 0.02, 0.02) <= threshold < embedding.slope(stretch + 0.02, 0.02)


def test_the_scaled_sigmoid_recovers_its_own_curve():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, 50_000)
    truth = rng.random(50_000) < expit(1.5 * logits - 1)
    labeled = truth & (rng.random(50_000) < 0.4)
    sigmoid = ScaledSigmoid(logits, labeled)
    assert sigmoid.share().value == pytest.approx(truth[~labeled].mean(), abs=0.015)
    assert sigmoid.curve(0.4) == pytest.approx((1.5, -1), abs=0.1)


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("sampling", ["single-sample", "case-control"])
def test_every_estimator_finds_the_prior_of_separate_classes(estimator, sampling):
    X, s, _ = blobs(3000, frequency=0.5 if sampling == "single-sample" else 1)
    if sampling == "case-control":
        X, s = np.vstack([X[s == 1], blobs(3000, seed=1)[0]]), np.repeat([1, 0], [s.sum(), 3000])
    estimate = estimate_prior(X, s, sampling, estimator)
    assert estimate.value == pytest.approx(0.4, abs=0.11)
    assert estimate.low <= estimate.value <= estimate.high


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_every_estimator_copes_with_a_tiny_constant_table(estimator):
    assert 0.4 <= estimate_prior(np.ones((10, 1)), np.arange(10) < 4, estimator=estimator).value < 1


@pytest.mark.parametrize("name", ["nnpu", "elkan-noto", "auto"])
def test_any_estimator_can_feed_a_method(name):
    X, s, _ = blobs()
    assert (
        quick(name, prior_estimator="tice").fit(X, s).prior_ == estimate_prior(X, s, estimator="tice").value
    )


def labelling_check(distance, biased, seed):
    rng = np.random.default_rng(seed)
    truth = rng.random(1000) < 0.5
    X = rng.normal(size=(1000, 2)) + np.outer(truth, [distance, 0])
    labeled = truth & (rng.random(1000) < (expit(2 * X[:, 1]) if biased else 0.5))
    return Evidence(
        PreprocessingOptions().row_inputs(typed(X)), Labels.plain(labeled, "single-sample"), Splitter(), 0
    ).check_labelling()


def test_the_labelling_check_finds_bias_and_admits_when_it_cannot_tell():
    fair, biased = ([labelling_check(4, flag, seed) for seed in range(6)] for flag in (False, True))
    assert sum(check.conclusive and check.p_value <= 0.05 for check in fair) <= 1
    assert sum(check.conclusive and check.p_value <= 0.05 and check.column == 1 for check in biased) >= 4
    assert not labelling_check(1, False, 0).conclusive
