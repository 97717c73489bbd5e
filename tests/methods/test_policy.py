import numpy as np
import pytest
import torch

from pu_core.methods.neural.policy import PolicySeparator, PolicyWeighter, coherence, dynamic_threshold
from pu_core.neural.objective import cross_entropy
from pu_core.neural.trainable import TrainableNetwork
from tests.problems import blobs, quick, steps_of

both = pytest.mark.parametrize("name", ["policy-weighter", "policy-separator"])


def test_threshold_and_rewards_match_the_hand_calculation():
    scores, labeled = torch.tensor([0.9, 0.7, 0.8, 0.6, 0.1, 0.96]), torch.tensor([1.0, 1, 0, 0, 0, 0])
    threshold = dynamic_threshold(scores, labeled, torch.ones(6))
    sides, rewards = coherence(scores, labeled, threshold)
    assert threshold.item() == pytest.approx(0.84)
    assert sides.tolist() == [1, 1, 0, 0, 0, 1]
    assert rewards.tolist() == pytest.approx([0.9, 0.7, 0.2, 0.4, 0.9, 0.96])


def test_the_weighter_passes_weights_on_and_the_separator_rounds_them():
    weights = torch.tensor([0.25, 0.5, 0.75])
    assert PolicyWeighter()._action(weights).tolist() == [0.25, 0.5, 0.75]
    assert PolicySeparator()._action(weights).tolist() == [0, 0, 1]


@both
def test_the_target_policy_changes_only_every_third_epoch(name):
    steps, problem = steps_of(quick(name, prior=0.4, epochs=9), *blobs()[:2])
    weights = [step.policy.score(problem.prepared) for step in steps if step.policy]
    changed = [not np.array_equal(weights[epoch], weights[epoch - 1]) for epoch in range(1, 9)]
    assert changed == [False, False, True, False, False, True, False, False]


def assignment_gain(name):
    X, s, truth = blobs(1000, prior=0.5, frequency=0.25)
    steps, problem = steps_of(quick(name, prior=0.5, epochs=30), X, s)
    policies = [step.policy for step in steps if step.policy]
    first, last = (
        ((p.score(problem.prepared) > 0.5) == truth)[s == 0].mean() for p in (policies[0], policies[-1])
    )
    return last - first


@both
def test_the_policy_learns_and_a_frozen_one_does_not(name, monkeypatch):
    assert assignment_gain(name) > 0.2

    optimiser_step, calls = TrainableNetwork.optimiser_step, {}

    def frozen_after_warm_up(learner, loss):
        calls[learner] = calls.get(learner, 0) + 1
        is_policy = list(calls).index(learner) == 1
        if not (is_policy and calls[learner] > 2 * 8):
            optimiser_step(learner, loss)

    monkeypatch.setattr(TrainableNetwork, "optimiser_step", frozen_after_warm_up)
    assert assignment_gain(name) == 0


@both
def test_the_prior_threshold_assigns_as_many_rows_as_the_prior_implies(name):
    X, s, truth = blobs(1500, prior=0.7, frequency=0.2, distance=3)
    steps, problem = steps_of(quick(name, prior=0.7, threshold="prior", epochs=20), X, s)
    assigned = steps[-1].policy.score(problem.prepared) > 0.5
    assert assigned[s == 0].mean() == pytest.approx(truth[s == 0].mean(), abs=0.07)


@both
def test_a_known_positive_among_the_negatives_is_never_relabeled(name, monkeypatch):
    X, s, _ = blobs(200)
    X[np.flatnonzero(s)[0]] = -3
    lowest = []

    def spy(logits, targets):
        lowest.append(targets[:16].min().item())
        return cross_entropy(logits, targets)

    monkeypatch.setattr("pu_core.methods.neural.policy.cross_entropy", spy)
    steps_of(quick(name, prior=0.4), X, s)
    # The batches between are the policy's imitation of the classifier's probabilities.
    assert set(lowest[:16] + lowest[32:]) == {1}
