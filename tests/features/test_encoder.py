import numpy as np
import pytest

import pu_core
from pu_core import InputError
from pu_core.data.columns import typed
from pu_core.data.samples import SAMPLES
from pu_core.evaluation.metrics import auc
from pu_core.features.encoder import Encoder, EncoderUnavailable
from pu_core.methods.registry import METHODS
from tests.problems import quick
from tests.shapes import bars, skip_without_encoder, tiny_encoder
from tests.test_package import loaded_by


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return tiny_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.mark.filterwarnings("ignore:SAR-EM")
@pytest.mark.parametrize("name", METHODS)
def test_every_method_works_on_an_encoders_vectors(name, encoder):
    images, s, _ = bars()
    new, _, truth = bars(seed=1)
    classifier = quick(name, encoder=encoder, image_size=16, prior=0.4).fit(images, s)
    assert auc(classifier.predict_proba(new)[:, 1], truth) > 0.9


def test_vectors_are_cached_by_content(encoder):
    pictures, reports = typed(bars(100)[0])["picture"].tolist(), []
    first = Encoder(encoder, 16).vectors(pictures[:70], lambda *counts: reports.append(counts))
    both = Encoder(encoder, 16).vectors(pictures[::-1] * 2, lambda *counts: reports.append(counts))
    assert reports == [(0, 70), (64, 70), (0, 30)]
    np.testing.assert_array_equal(both[::-1][:70], first)
    assert not np.allclose(Encoder(encoder, 32).vectors(pictures[:70]), first)


def test_other_weights_under_the_same_name_are_noticed(tmp_path):
    images, s, _ = bars()
    classifier = quick("biased", encoder=tiny_encoder(tmp_path), image_size=16).fit(images, s)
    tiny_encoder(tmp_path, seed=1)
    with pytest.raises(InputError, match="no longer the one"):
        classifier.predict(images)


def test_an_encoder_that_cannot_be_had_offers_the_cnn(tmp_path):
    with pytest.raises(EncoderUnavailable, match="network=cnn"):
        quick("biased", encoder=str(tmp_path)).fit(*bars()[:2])


def test_a_download_is_announced_but_a_folder_is_not(encoder):
    assert "will be downloaded" in Encoder("nobody/nothing").download_notice()
    assert Encoder(encoder).download_notice() is None


def test_trees_on_images_never_meet_torch(encoder):
    fit = f"pu_core.make_classifier('biased', encoder={encoder!r}).fit(*bars()[:2])"
    code = f"from tests.shapes import bars; import pu_core; {fit}"
    assert {"torch", "xgboost"} & loaded_by(code) == {"xgboost"}


def test_the_default_encoder_tells_footwear_from_clothes():
    cells = SAMPLES["fashion"].table().cells.head(160)
    truth = cells["kind"].isin(SAMPLES["fashion"].positive).to_numpy()
    try:
        classifier = pu_core.make_classifier("biased", model="linear", random_state=0).fit(
            cells[:100], truth[:100]
        )
    except EncoderUnavailable:
        skip_without_encoder()
    assert auc(classifier.predict_proba(cells[100:])[:, 1], truth[100:]) > 0.98
