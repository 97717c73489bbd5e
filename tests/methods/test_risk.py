import numpy as np
import pytest
import torch

from pu_core import make_classifier
from pu_core.methods.neural.risk import NNPU, UPU, partial_risks
from tests.problems import blobs, quick, steps_of


def hand_case():
    logits = torch.tensor([2.0, 0.0, -2.0, 0.0], requires_grad=True)
    return logits, partial_risks(logits[:2], logits[2:], torch.tensor([0.5, 0.5]), 0.5, "sigmoid")


def test_risks_match_the_hand_calculation():
    _, risks = hand_case()
    assert [risk.item() for risk in risks] == pytest.approx([0.1548, -0.0356], abs=1e-4)
    assert UPU().objective(0.5).combine(*risks)[0].item() == pytest.approx(0.1192, abs=1e-4)
    assert NNPU().objective(0.5).combine(*risks)[0].item() == pytest.approx(0.1548, abs=1e-4)


def test_the_correction_descends_on_minus_the_negative_risk():
    logits, risks = hand_case()
    (gradient,) = torch.autograd.grad(
        NNPU(gamma=0.5).objective(0.5).combine(*risks)[1], logits, retain_graph=True
    )
    torch.testing.assert_close(gradient, torch.autograd.grad(-0.5 * risks[1], logits)[0])


@pytest.mark.parametrize("loss", ["sigmoid", "logistic"])
def test_with_all_positives_known_upu_is_the_supervised_risk(loss):
    logits = torch.tensor([1.5, -0.5, 0.3, -2.0, 0.8])
    margins = logits * torch.tensor([1, 1, -1, -1, -1])
    costs = 1 / (1 + margins.exp()) if loss == "sigmoid" else (1 + (-margins).exp()).log()
    torch.testing.assert_close(
        sum(partial_risks(logits[:2], logits, torch.full((5,), 0.2), 0.4, loss)), costs.mean()
    )


def test_the_imbalanced_form_reweights_both_risks():
    risks = torch.tensor(0.02), torch.tensor(0.18)
    assert NNPU(imbalanced=True).objective(0.1).combine(*risks)[0].item() == pytest.approx(0.1 + 0.1)
    assert NNPU(imbalanced=True, balanced_prior=0.1).objective(0.1).combine(*risks)[
        0
    ].item() == pytest.approx(0.2)


def test_nnpu_is_upu_while_the_correction_is_idle():
    X, s, _ = blobs()
    plain = quick("upu", prior=0.4).fit(X, s).predict_proba(X)
    np.testing.assert_array_equal(quick("nnpu", prior=0.4, beta=100.0).fit(X, s).predict_proba(X), plain)


def test_memorising_drives_upu_below_zero_but_not_nnpu():
    X, s = np.random.default_rng(0).normal(size=(200, 30)), (np.arange(200) < 20).astype(int)
    free = {"prior": 0.5, "corruption": 0.0, "weight_decay": 0.0, "hidden_layers": (64,), "epochs": 20}
    unbiased, corrected = (steps_of(quick(name, **free), X, s)[0] for name in ("upu", "nnpu"))
    assert unbiased[-1].logs["loss"] < -0.2
    assert min(step.logs["loss"] for step in corrected) >= 0
    assert corrected[-1].logs["negative_risk"] > -0.05


@pytest.mark.parametrize("name", ["upu", "nnpu"])
# A linear model has few good epochs before it collapses, and from some starts none is very good.
@pytest.mark.parametrize(("model", "seeds"), [("mlp", [0]), ("linear", [0, 1, 2])])
def test_a_prior_of_two_percent_does_not_collapse(name, model, seeds):
    new, _, truth = blobs(5000, prior=0.02, seed=1)
    X, s, _ = blobs(20_000, prior=0.02)
    classifier = make_classifier(name, prior=0.02, model=model, epochs=15)
    flags = np.array([classifier.set_params(random_state=seed).fit(X, s).predict(new) for seed in seeds])
    assert flags[:, truth].mean(axis=1).min() > 0.7
    assert np.median(flags[:, ~truth].mean(axis=1)) < 0.02
