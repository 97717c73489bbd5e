import numpy as np
import pytest
import torch

import pu_core
from pu_core import InputError
from pu_core.evaluation.metrics import auc
from pu_core.export.model_file import model_bytes, read_model
from pu_core.methods.registry import METHODS
from pu_core.neural.augment import Warp
from pu_core.neural.networks import classifier, fold, image_body
from pu_core.scorers import from_layers
from tests.problems import blobs, quick
from tests.shapes import bars


@pytest.mark.parametrize("name", [name for name in METHODS if "epochs" in METHODS[name].settings])
def test_a_cnn_learns_and_its_file_scores_alike(name):
    images, s, _ = bars(side=12)
    new, _, truth = bars(side=24, seed=1)
    fitted = quick(name, network="cnn", prior=0.4, batch_size=32, epochs=6, learning_rate=0.002).fit(
        images, s
    )
    scores = fitted.predict_proba(new)
    assert auc(scores[:, 1], truth) > 0.9
    np.testing.assert_array_equal(read_model(model_bytes(fitted.model_), "m").predict_proba(new), scores)


@pytest.mark.parametrize(
    ("network", "shape", "small"),
    [
        ("cnn", (9, 9, 1), False),
        ("paper", (8, 8, 3), False),
        ("paper", (8, 8, 3), True),
        ("resnet18", (16, 16, 3), False),
        ("resnet18", (66, 66, 1), False),
    ],
)
def test_folded_layers_score_as_torch_does_with_and_without_it(network, shape, small):
    torch.manual_seed(0)
    module, rows = classifier(*image_body(network, shape, small)), torch.randn(6, np.prod(shape))
    scorer, expected = from_layers(fold(module, rows)[0]), module(rows).sigmoid().detach()
    np.testing.assert_allclose(scorer.score(rows.numpy()), expected, atol=1e-4)
    np.testing.assert_allclose(scorer.portable().score(rows.numpy()), expected, atol=1e-4)


def test_resnet18_has_its_published_size():
    assert (
        sum(p.numel() for p in classifier(*image_body("resnet18", (32, 32, 3), False)).parameters())
        == 11_169_345
    )


@pytest.mark.parametrize("flips", [False, True])
def test_images_are_mirrored_only_if_asked(flips):
    left = torch.zeros(200, 16, 16, 1)
    left[:, :, :6] = 1
    warped = Warp((16, 16, 1), flips=flips)(left.flatten(1), torch.Generator().manual_seed(0)).view(
        200, 16, 16
    )
    mirrored = warped[:, :, :8].sum((1, 2)) < warped[:, :, 8:].sum((1, 2))
    assert mirrored.float().mean().item() == (pytest.approx(0.5, abs=0.1) if flips else 0)
    assert len(warped.flatten(1).unique(dim=0)) == 200


def test_the_paper_preset_yields_to_what_the_user_sets():
    preset = pu_core.make_classifier("policy-weighter", network="paper", epochs=60)
    assert (preset.learning_rate, preset.weight_decay, preset.augmentation, preset.epochs) == (1e-5, 2, 0, 60)


def test_tables_and_images_are_not_mixed_up():
    with pytest.raises(InputError, match="is for images"):
        quick("nnpu", network="cnn").fit(*blobs()[:2])
    with pytest.raises(InputError, match="trained on images"):
        quick("nnpu", network="cnn", prior=0.4, epochs=1).fit(*bars(side=8)[:2]).predict(blobs()[0])
