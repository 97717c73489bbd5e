import numpy as np
import pytest
import torch
from scipy.special import expit

from pu_core import InputError, make_classifier
from pu_core.methods.neural.dist_pu import misalignment
from pu_core.methods.neural.tedn import provisional_negatives
from pu_core.methods.neural.vpu import variational_loss
from pu_core.methods.wrappers.pmpu import margin
from pu_core.methods.wrappers.rank_pruning import pruning
from pu_core.methods.wrappers.sar_em import expectation
from tests.problems import blobs, fitter_of, quick, steps_of


def test_a_rows_own_label_never_enters_its_out_of_bag_score():
    X, s = np.random.default_rng(0).normal(size=(200, 20)), (np.arange(200) < 80).astype(int)
    steps, problem = steps_of(quick("bagging", bags=30, depth=8, rounds=60, shrinkage=1.0), X, s)
    # On noise, only memory can set an unlabeled row below one half.
    assert steps[-1].scorer.score(problem.prepared)[s == 0].mean() < 0.4
    assert steps[-1].out_of_fold_scores[s == 0].mean() == pytest.approx(0.55, abs=0.1)


def test_rank_pruning_matches_the_hand_calculation():
    labeled = np.arange(1000) < 100
    scores = np.repeat([0.9, 0.1, 0.9, 0.2, 0.0], [50, 50, 150, 150, 600])
    kept, rate = pruning(scores, labeled)
    assert rate == 0.75
    assert np.flatnonzero(~kept).tolist() == list(range(100, 400))


def test_spies_let_through_about_their_share_of_hidden_positives():
    X, s, truth = blobs(6000, distance=2)
    spy = quick("spy", model="linear")
    negatives = spy._candidates(fitter_of(spy, X, s).problem(np.arange(6000), None)).chosen(s == 1, 0)
    assert negatives[truth & (s == 0)].mean() == pytest.approx(0.15, abs=0.06)
    assert not negatives[s == 1].any()


def test_hand_calculations():
    assert margin(np.array([1, 2, 3, 4, 5])) == 2
    assert misalignment(torch.tensor(0.9), torch.tensor(0.5), 0.4).item() == pytest.approx(0.225)
    assert expectation(np.array([False, True]), np.full(2, 0.5), np.full(2, 0.5)) == pytest.approx([1 / 3, 1])


def test_the_variational_loss_is_zero_for_a_constant_and_blind_to_scale():
    weights, phi = torch.full((4,), 0.25), torch.tensor([0.9, 0.8, 0.1, 0.2]).log()
    assert variational_loss(torch.full((2,), -1.0), torch.full((4,), -1.0), weights).item() == pytest.approx(
        0, abs=1e-6
    )
    assert variational_loss(phi[:2], phi, weights).item() == pytest.approx(np.log(0.5 / 0.72**0.5))
    torch.testing.assert_close(
        variational_loss(phi[:2] - 3, phi - 3, weights), variational_loss(phi[:2], phi, weights)
    )


def test_with_perfect_scores_tedn_keeps_exactly_the_negatives():
    truth, labeled = np.arange(100) < 40, np.arange(100) < 20
    assert provisional_negatives(truth * 1.0, labeled, 0.25).tolist() == (~truth).tolist()


def biased_labels(seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.random(4000) < 0.4
    X = rng.normal(size=(4000, 2)) + np.outer(truth, [4, 0])
    return X, (truth & (rng.random(4000) < expit(2 * X[:, 1] - 1))).astype(int), truth


def test_pusb_flags_the_priors_share_whatever_else_is_scored_with_a_row():
    X, s, _ = biased_labels()
    classifier = quick("pusb", prior=0.3).fit(X, s)
    assert classifier.predict(X).mean() == pytest.approx(0.3, abs=0.002)
    assert classifier.predict(X[:7]).tolist() == classifier.predict(X)[:7].tolist()


def test_sar_em_finds_the_positives_that_biased_labelling_hides():
    X, s, truth = biased_labels()
    classifier = make_classifier("sar-em", propensity_columns="1")
    losses = [step.logs["loss"] for step in steps_of(classifier, X, s)[0]]
    assert (np.diff(losses) < 1e-3).all()
    assert (classifier.fit(X, s).predict(X) == truth).mean() > 0.92
    assert (quick("elkan-noto", model="linear").fit(X, s).predict(X) == truth).mean() < 0.88
    with pytest.raises(InputError, match='no column "age"'):
        make_classifier("sar-em", propensity_columns="age").fit(X, s)
