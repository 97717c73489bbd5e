"""What methods learn from verdicts."""

import numpy as np
import pytest
import torch

import pu_core
from pu_core.evaluation.metrics import auc
from pu_core.methods.neural.pnu import PNURisk, Samples
from pu_core.methods.registry import METHODS
from tests.problems import blobs, quick


def two_kinds(seed, n=2500):
    """Half of the positives lie along each column, and only those along the first are ever known."""
    rng = np.random.default_rng(seed)
    kind = rng.choice(3, n, p=[0.7, 0.15, 0.15])
    X = rng.normal(size=(n, 3)) + 4 * np.eye(3)[kind - 1] * (kind > 0)[:, None]
    return X, (kind == 1) & (rng.random(n) < 0.5), kind > 0


@pytest.mark.parametrize(
    ("eta", "expected"),
    [
        (0, 0.25 * 0.2 + 0.75 * 0.3),
        (1, 0.25 * 0.2 + 0.6 - 0.25 * 0.8),
        (-1, 0.75 * 0.3 + 0.4 - 0.75 * 0.7),
        (0.5, (0.275 + 0.45) / 2),
    ],
)
def test_the_pnu_risk_by_hand(eta, expected):
    scores = torch.tensor([0.8, 0.3, 0.6])  # of a positive, a negative, and a row of the population
    risk = PNURisk(0.25, eta, "sigmoid", non_negative=False)(scores.logit(), Samples(*torch.eye(3)))
    assert risk.minimised.item() == pytest.approx(expected)


def test_auto_finds_a_kind_of_positive_that_only_verdicts_show():
    (X, known, truth), (new, _, new_truth) = two_kinds(0), two_kinds(1)
    verdicts = np.where((np.arange(len(X)) < 800) & ~known, truth, np.nan)
    before, after = (quick("auto").fit(X, known, verdicts=given) for given in (None, verdicts))
    assert before.prior_ < 0.2
    assert after.prior_ == pytest.approx(0.3, abs=0.05)
    assert (before.predict(new) == new_truth).mean() < 0.87
    assert (after.predict(new) == new_truth).mean() > 0.95


@pytest.mark.parametrize("sampling", ["single-sample", "case-control"])
@pytest.mark.parametrize("name", ["auto", "nnpu"])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_finds_from_the_top_do_not_drag_the_prior_down(name, sampling):
    X, s, truth = blobs(6000, prior=0.1, frequency=0.2, distance=2.5)
    best = np.argsort(-np.where(s, -np.inf, X.sum(axis=1)))[:300]
    verdicts = np.where(np.isin(np.arange(len(s)), best), truth, np.nan)
    settings = {"model": "linear"} if name == "nnpu" else {}  # a small network ranks too unevenly
    classifier = quick(name, sampling=sampling, **settings).fit(X, s, verdicts=verdicts)
    prior = truth.mean() if sampling == "single-sample" else truth[s == 0].mean()
    assert classifier.prior_ == pytest.approx(prior, abs=0.03)
    assert auc(classifier.predict_proba(X)[:, 1], truth) > 0.93


@pytest.mark.parametrize("name", ["auto", "pnu"])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_confirmed_negatives_push_their_look_alikes_down(name):
    X, s, truth = blobs(1500, frequency=0.1, distance=4)
    X = np.column_stack([X, np.random.default_rng(0).normal(size=len(X))])
    # The known positives lie on both sides, so only the verdicts can tell one from the other.
    above, below = (truth & (s == 0) & (sign * X[:, 2] > 0.5) for sign in (1, -1))
    is_checked = np.arange(len(s)) % 2 == 0
    falls = []
    for decoys, others in ((above, below), (below, above)):
        # Among many plain negatives, PNU's loss would give up on a few odd ones.
        negative = decoys if name == "pnu" else decoys | ~truth
        verdicts = np.where(negative & is_checked, 0, np.nan)
        scores = quick(name, prior=0.4).fit(X, s, verdicts=verdicts).predict_proba(X)[:, 1]
        falls.append(scores[others & ~is_checked].mean() - scores[decoys & ~is_checked].mean())
    assert np.mean(falls) > 0.01


@pytest.mark.parametrize("name", [name for name, info in METHODS.items() if not info.needs_loyalty])
def test_every_method_takes_verdicts_and_says_how(name, recwarn):
    X, s, truth = blobs(400)
    classifier = quick(name)
    verdicts = np.where((np.arange(len(s)) < 80) & (s == 0), truth, np.nan)
    classifier.fit(X, truth if classifier.needs_truth else s, verdicts=verdicts)
    assert auc(classifier.predict_proba(X)[:, 1], truth) > 0.9
    said = any("How this method uses your verdicts" in str(warning.message) for warning in recwarn)
    assert said == (name not in ("auto", "supervised"))


def test_blank_verdicts_change_nothing():
    X, s, _ = blobs()
    plain, blank = (quick("auto").fit(X, s, verdicts=given) for given in (None, np.full(len(s), np.nan)))
    np.testing.assert_array_equal(plain.predict_proba(X), blank.predict_proba(X))


@pytest.mark.parametrize(
    ("verdicts", "cause"),
    [([-1] * 600, "Give 1 for"), ([0] * 600, "known positives"), ([1], "one value a row")],
)
def test_unclear_verdicts_are_refused(verdicts, cause):
    with pytest.raises(pu_core.InputError, match=cause):
        quick("auto").fit(*blobs()[:2], verdicts=verdicts)
