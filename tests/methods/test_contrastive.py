import numpy as np
import pytest
import torch

from pu_core.methods.neural.contrastive import LOSSES, cluster, contrastive_loss, pseudo_label
from pu_core.runs.plots import run_charts
from tests.problems import blobs, finished_run, quick

VIEWS = torch.tensor([[1.0, 0], [0, 1], [-1, 0], [0, -1]]).repeat(2, 1)
LABELED = torch.tensor([1.0, 1, 0, 0])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("sscl", 1.0088),
        ("scl-pu", 1.6754),
        ("pucl", 1.3421),
        ("punce", 1.6421),
        ("dcl", 0.8194),
        ("mcl", 1.3421),
    ],
)
def test_losses_match_the_hand_calculation(name, expected):
    assert contrastive_loss(name, VIEWS, LABELED, 1.0, 0.5).item() == pytest.approx(expected, abs=1e-4)


def test_limiting_cases():
    views = torch.nn.functional.normalize(torch.randn(8, 5, generator=torch.Generator().manual_seed(0)))
    plain, pucl = (contrastive_loss(name, views, LABELED, 0.5) for name in ("sscl", "pucl"))
    torch.testing.assert_close(contrastive_loss("punce", views, LABELED, 0.5, unlabeled_prior=0), pucl)
    torch.testing.assert_close(contrastive_loss("dcl", views, LABELED, 0.5, same_class=0), plain)
    torch.testing.assert_close(contrastive_loss("mcl", views, LABELED, 0.5, mix=0), plain)
    torch.testing.assert_close(contrastive_loss("pucl", views, 0 * LABELED, 0.5), plain)


def test_pupl_matches_the_hand_calculation():
    positive, centres = pseudo_label(np.array([[10.0], [0], [1], [9], [11]]), np.arange(5) == 0, 0)
    assert positive.tolist() == [True, False, False, True, True]
    assert centres.ravel() == pytest.approx([10, 0.5])


def test_pupl_keeps_a_stray_known_positive_positive():
    assert pseudo_label(np.array([[10.0], [10], [0], [0], [1], [9]]), np.arange(6) < 3, 0)[0][2]


@pytest.mark.parametrize("loss", LOSSES)
def test_each_loss_separates_blobs(loss):
    X, s, truth = blobs(columns=10)
    classifier = quick("contrastive", loss=loss, probe="pupl").fit(X, s)
    assert (classifier.predict(X) == truth).mean() > 0.9
    assert (classifier.prior_ is None) == (loss != "punce")


def test_rare_positives_get_the_nnpu_probe():
    X, s, truth = blobs(2000, prior=0.05, columns=10)
    by_clusters, by_nnpu, automatic = (
        quick("contrastive", prior=0.05, probe=probe).fit(X, s).predict(X)
        for probe in ("pupl", "nnpu", "auto")
    )
    np.testing.assert_array_equal(automatic, by_nnpu)
    assert automatic[truth].mean() > 0.9
    assert (automatic == truth).mean() > (by_clusters == truth).mean()


def test_a_run_shows_its_loss_pseudo_labels_and_embedding(storage):
    titles = {title for title, *_ in run_charts(finished_run(storage, method="contrastive").events())}
    assert {"Contrastive loss", "Pseudo-label rate", "Embedding"} <= titles


def test_clusters_whose_sides_are_swapped_are_turned_round():
    rng = np.random.default_rng(0)
    kinds = np.arange(300) % 3  # the first is positive, and the second looks more like it than the third does
    points = np.array([[0.0, 0], [2, 0], [9, 0]])[kinds] + 0.2 * rng.normal(size=(300, 2))
    labeled = (kinds == 0) & (np.arange(300) < 30)
    projected = np.where(((kinds == 0) & ~labeled)[:, None], -1.0, 1.0) + 0.1 * rng.normal(size=(300, 2))
    assert (cluster(points, None, labeled, 0) == (kinds < 2)).all()
    assert (cluster(points, projected, labeled, 0) == (kinds == 0)).all()
