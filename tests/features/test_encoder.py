import numpy as np
import pandas as pd
import pytest

import pu_core
from pu_core import InputError
from pu_core.data.columns import typed
from pu_core.data.samples import SAMPLES
from pu_core.errors import EncoderUnavailable
from pu_core.evaluation.metrics import auc
from pu_core.export.model_file import model_bytes, read_model
from pu_core.features.encoder import ImageEncoder
from pu_core.locations import home
from tests.problems import quick
from tests.shapes import bars, skip_without_encoder, tiny_encoder
from tests.test_package import loaded_by
from tests.test_stored_formats import FIXTURES


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return tiny_encoder(tmp_path_factory.mktemp("encoder"))


def test_vectors_are_cached_by_content(encoder):
    pictures, reports = typed(bars(100)[0])["picture"].tolist(), []
    first = ImageEncoder(encoder, side=16).vectors(pictures[:70], lambda *counts: reports.append(counts))
    both = ImageEncoder(encoder, side=16).vectors(pictures[::-1] * 2, lambda *counts: reports.append(counts))
    assert reports == [(0, 70), (64, 70), (0, 30)]
    np.testing.assert_array_equal(both[::-1][:70], first)
    assert not np.allclose(ImageEncoder(encoder, side=32).vectors(pictures[:70]), first)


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
    assert "will be downloaded" in ImageEncoder("nobody/nothing").download_notice()
    assert ImageEncoder(encoder).download_notice() is None


def test_trees_on_images_never_meet_torch(encoder):
    fit = f"pu_core.make_classifier('biased', encoder={encoder!r}).fit(*bars()[:2])"
    code = f"from tests.shapes import bars; import pu_core; {fit}"
    assert {"torch", "xgboost"} & loaded_by(code) == {"xgboost"}


def check_released_model(name, rows):
    """Its expected scores are those that torch gave."""
    model = pu_core.load_model(FIXTURES / f"{name}.pumodel")
    assert model.predict_proba(rows)[:, 1] == pytest.approx(model.origin["expected"], abs=1e-4)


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
    check_released_model(
        "encoded-images-2", (np.arange(3 * 8 * 8 * 3).reshape(3, 8, 8, 3) * 37 % 251).astype(np.uint8)
    )


def test_free_text_can_go_through_the_pretrained_encoder():
    name, rng = "sentence-transformers/all-MiniLM-L6-v2", np.random.default_rng(0)
    topics = [["dog", "cat", "horse", "rabbit"], ["loan", "invoice", "tax", "salary"]]
    kinds = np.arange(120) % 2
    texts = pd.DataFrame(
        {"note": [f"a note {n} about my {rng.choice(topics[kind])}" for n, kind in enumerate(kinds)]}
    )
    try:
        classifier = quick("biased", model="linear", text_encoder=name).fit(
            texts, kinds * (np.arange(120) < 80)
        )
    except InputError:
        skip_without_encoder()
    unseen_words = pd.DataFrame({"note": ["a note about my puppy", "a note about my mortgage"]})
    pet, money = read_model(model_bytes(classifier.model_), "m").predict_proba(unseen_words)[:, 1]
    assert money > 2 * pet
    check_released_model("encoded-text-2", unseen_words)


def test_the_onnx_form_gives_torchs_vectors_and_torch_stands_in_where_there_is_none(encoder):
    pictures, images = typed(bars(20)[0])["picture"].tolist(), ImageEncoder(encoder, side=16)
    converted = images.vectors(pictures)
    (images.onnx_folder() / "outcome.txt").write_text("not convertible")
    (home() / "cache" / "vectors.sqlite").unlink()
    assert images.onnx_folder() is None
    np.testing.assert_allclose(images.vectors(pictures), converted, atol=1e-5)


def test_another_commit_on_the_hub_shares_no_vectors_with_the_first(monkeypatch):
    def identity_at(commit):
        monkeypatch.setattr(
            "huggingface_hub.try_to_load_from_cache", lambda *_, **__: f"snapshots/{commit}/config.json"
        )
        return ImageEncoder("someone/model")._identity()

    assert identity_at("aaa") == identity_at("aaa") != identity_at("bbb")
