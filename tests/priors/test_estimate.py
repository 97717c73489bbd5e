import numpy as np
import pytest

from pu_core import InputError, estimate_prior
from tests.problems import blobs


@pytest.mark.parametrize("prior", [0.05, 0.3, 0.7])
def test_the_prior_of_separate_classes_is_found(prior):
    X, s, truth = blobs(4000, prior=prior, distance=5)
    estimate = estimate_prior(X, s)
    assert estimate.value == pytest.approx(truth.mean(), rel=0.12)
    assert s.mean() <= estimate.low <= estimate.value <= estimate.high < 1


def test_both_samplings_give_the_same_population_prior():
    X, s, _ = blobs(4000, frequency=0.8, distance=5)
    stacked = np.vstack([X[s == 1], blobs(4000, distance=5, seed=1)[0]])
    apart = estimate_prior(stacked, np.arange(len(stacked)) < s.sum(), "case-control")
    assert estimate_prior(X, s).value == pytest.approx(0.4, abs=0.03)
    assert apart.value == pytest.approx(0.4, abs=0.05)
    assert apart.low < 0.4 < apart.high


def test_thinning_a_large_table_keeps_the_prior():
    X, s, _ = blobs(40_000, prior=0.2, frequency=0.5, distance=5)
    assert estimate_prior(X, s).value == pytest.approx(0.2, abs=0.02)


def test_useless_columns_give_a_wide_range():
    estimate = estimate_prior(*blobs(1000, distance=0, frequency=0.25)[:2])
    assert estimate.high - estimate.low > 0.5


def test_an_unknown_estimator_is_refused():
    with pytest.raises(InputError, match="scaled-sigmoid"):
        estimate_prior(*blobs()[:2], estimator="guess")
