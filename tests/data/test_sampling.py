import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pu_core import InputError
from pu_core.data.sampling import SAMPLINGS, ClassPriors, check_prior

share = st.floats(0.01, 0.99)


@given(share, share, st.sampled_from(SAMPLINGS))
def test_conversions_round_trip(prior, part, sampling):
    shares = ClassPriors(prior, prior * part, sampling)
    in_table = shares.labeled_share / shares.label_frequency
    in_unlabeled = (in_table - shares.labeled_share) / (1 - shares.labeled_share)
    assert (in_table if sampling == "single-sample" else in_unlabeled) == pytest.approx(prior)


@given(st.integers(0, 1000))
def test_both_priors_give_the_same_negative_part(seed):
    values, labeled = np.random.default_rng(seed).normal(size=50), np.arange(50) < 5
    shares = ClassPriors(0.4, 0.1, "single-sample")
    on_positives = values[labeled].mean()
    by_unlabeled = 0.9 * (values[~labeled].mean() - shares.unlabeled_prior * on_positives)
    assert values.mean() - 0.4 * on_positives == pytest.approx(by_unlabeled)


def test_case_control_takes_the_prior_for_the_unlabeled_rows():
    shares = ClassPriors(0.3, 0.25, "case-control")
    assert shares.unlabeled_prior == 0.3
    assert shares.label_frequency == pytest.approx(300 / (300 + 0.3 * 900))


def test_staying_unlabeled_counts_against_a_row_only_in_a_single_sample():
    scores = np.array([0.0, 0.4, 1.0])
    assert ClassPriors(0.4, 0.2, "single-sample").given_unlabeled(scores) == pytest.approx([0, 0.25, 1])
    assert ClassPriors(0.4, 0.2, "case-control").given_unlabeled(scores) == pytest.approx(scores)


@pytest.mark.parametrize("prior", [0, 1, -0.1, 20, float("nan"), "0.3"])
def test_a_prior_must_be_a_share(prior):
    with pytest.raises(InputError, match="above 0 and below 1"):
        check_prior(prior, np.arange(100) < 10, "case-control")
