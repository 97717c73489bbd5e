import math

import numpy as np
import pytest
import torch
from scipy.special import expit

from pu_core.methods.neural.lbe import labelling_objective
from pu_core.methods.neural.mixup import early_learning_penalty, is_marginal, mixed, p3mix_objective
from pu_core.neural.objective import Batch
from tests.problems import blobs, quick

LOG_3 = math.log(3)  # the logit of 0.75


def test_a_mixture_keeps_the_larger_share_of_its_own_row():
    assert [
        mixed(torch.tensor(1.0), torch.tensor(0.0), torch.tensor(share)).item() for share in (0.25, 0.75)
    ] == [0.75, 0.75]


def test_only_unsure_unlabeled_rows_are_marginal():
    scores, labeled = torch.tensor([0.5, 0.1, 0.2, 0.8, 0.9]), torch.tensor([1.0, 0, 0, 0, 0])
    assert is_marginal(scores, labeled, torch.tensor(0.85)).tolist() == [False, False, True, True, False]
    assert not is_marginal(scores, labeled, torch.tensor(0.0)).any()


def test_the_losses_of_p3mix_match_a_hand_calculation():
    logits = torch.tensor([LOG_3, 0.0, LOG_3])
    by_hand = -math.log(0.75) + 0.5 * (math.log(2) - 0.5 * math.log(0.75) - 0.5 * math.log(0.25)) / 2
    assert p3mix_objective(logits, torch.tensor([1.0, 0.0, 0.5]), 1, 0.5).item() == pytest.approx(by_hand)
    assert early_learning_penalty(logits[:1], torch.tensor([0.9])).item() == pytest.approx(math.log(1 - 0.7))


@pytest.mark.parametrize("variant", ["plain", "e"])
def test_each_variant_of_p3mix_finds_the_hidden_positives(variant):
    X, s, truth = blobs(distance=5)
    assert (quick("p3mix", variant=variant, keep="last").fit(X, s).predict(X) == truth).mean() > 0.9


def test_a_sure_negative_teaches_nothing_about_labelling():
    batch = Batch(torch.arange(3), None, None, 1, torch.tensor([1.0, 0, 0]), torch.full((3,), 1 / 3))
    loss = labelling_objective(torch.full((3,), LOG_3), batch, torch.tensor([1.0, 0.5, 0.0]))
    assert loss.minimised.item() == pytest.approx((-math.log(0.75) - 0.5 * math.log(0.25)) / 3)


def test_lbe_finds_the_positives_that_biased_labelling_passes_over():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 2))
    truth = rng.random(4000) < expit(8 * X[:, 0])
    s = truth & (rng.random(4000) < expit(1.5 * X[:, 1]))
    lbe, unaware = (
        (quick(name, model="linear", **settings).fit(X, s).predict(X) == truth).mean()
        for name, settings in (("lbe", {"epochs": 40}), ("elkan-noto", {}))
    )
    assert lbe > max(0.88, unaware + 0.05)
