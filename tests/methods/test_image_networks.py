import json
from dataclasses import asdict

import numpy as np
import pytest

import pu_core
from pu_core.data.columns import IMAGE, NUMBER, TEXT, typed
from pu_core.data.labels import Labels
from pu_core.data.spec import EDGES, DataSpec
from pu_core.data.splitter import Splitter
from pu_core.evaluation.metrics import auc
from pu_core.features.encoder import Encoder
from pu_core.methods import auto, image_networks
from pu_core.methods.image_networks import is_ahead
from pu_core.runs.spec import RunSpec
from pu_core.training.pipeline import TrainingData, train
from pu_core.training.reports import network_in_words
from tests.shapes import bars


def encoding_as(monkeypatch, pictures, vectors):
    """An encoder that gives these vectors, so that the test knows how good it is."""
    known = dict(zip(pictures, vectors.astype(np.float32), strict=True))
    blank = np.zeros(vectors.shape[1], np.float32)
    monkeypatch.setattr(
        Encoder, "vectors", lambda _, items, report=None: np.array([known.get(each, blank) for each in items])
    )


@pytest.mark.parametrize(("signal", "taken"), [(0, "compact CNN"), (8, "pretrained encoder")])
def test_the_network_that_ranks_better_is_taken(monkeypatch, signal, taken):
    images, s, truth = bars(side=8)
    inputs = typed(images)
    encoding_as(
        monkeypatch,
        inputs["picture"],
        np.random.default_rng(0).normal(size=(len(s), 16)) + signal * truth[:, None],
    )
    for module, name in (
        (image_networks, "_TRIAL_EPOCHS"),
        (auto, "_CNN_EPOCHS"),
        (auto, "_SECOND_CNN_EPOCHS"),
    ):
        monkeypatch.setattr(module, name, 2)
    data = TrainingData(inputs, Labels.plain(s == 1, "single-sample"))
    result = train(pu_core.make_classifier(folds=2), data, Splitter(), 0, measure=True)
    assert network_in_words(result.networks).startswith(f"It took the {taken} after")
    assert (result.model.preprocessor.kind == "pixels") == (signal == 0)
    assert auc(result.out_of_fold_scores, truth) > 0.95


def test_equally_good_scores_are_seldom_ahead_and_better_ones_are():
    rng = np.random.default_rng(0)
    truth = rng.random(900) < 0.5
    labeled = truth & (rng.random(900) < 0.5)

    def scores(distance):
        return rng.normal(size=900) + distance * truth

    assert sum(is_ahead(scores(3), scores(3), labeled) for _ in range(10)) <= 3
    assert all(is_ahead(scores(4), scores(2), labeled) for _ in range(3))


@pytest.mark.parametrize(
    ("traits", "chosen", "corruption", "threshold"),
    [
        ({NUMBER}, {}, 0.2, "dynamic"),
        ({TEXT}, {}, 0.2, "dynamic"),
        ({TEXT}, {"text_encoder": "some/model"}, 0.2, "prior"),
        ({NUMBER, EDGES}, {}, 0.2, "prior"),
        ({IMAGE}, {}, 0.7, "prior"),
        ({IMAGE}, {"network": "cnn"}, 0.2, "dynamic"),
        ({IMAGE}, {"corruption": 0.2, "threshold": "dynamic"}, 0.2, "dynamic"),
    ],
)
def test_defaults_follow_the_data_but_never_replace_a_choice(traits, chosen, corruption, threshold):
    method = pu_core.make_classifier("policy-weighter", **chosen).for_traits(traits)
    assert (method.corruption, method.threshold) == (corruption, threshold)


def test_a_chosen_cnn_brings_its_own_defaults():
    taken = pu_core.make_classifier("policy-weighter", epochs=9).for_traits({IMAGE}, network="cnn")
    assert (
        taken.get_params() == pu_core.make_classifier("policy-weighter", epochs=9, network="cnn").get_params()
    )


@pytest.mark.parametrize("method", ["auto", "nnpu"])
def test_a_spec_from_before_the_choice_keeps_the_encoder(method):
    spec = RunSpec(DataSpec("", "pictures", "folder", None, {"picture": IMAGE}), method)
    stored = json.loads(json.dumps(spec.to_json()))
    assert RunSpec.from_json(stored).is_network_open
    del stored["chooses_network"]
    earlier = RunSpec.from_json(stored)
    assert earlier.classifier().network == "pretrained"
    assert RunSpec.from_json(json.loads(json.dumps(asdict(earlier)))) == earlier


def test_naming_an_encoder_settles_the_choice():
    data = DataSpec("", "pictures", "folder", None, {"picture": IMAGE})
    assert not RunSpec(data, "nnpu", {"encoder": "some/model"}).is_network_open
    assert RunSpec(data, "nnpu", {"flips": True}).idle_settings() == []


def test_auto_gains_from_the_clusters_among_images(monkeypatch):
    rng, cluster = np.random.default_rng(0), np.arange(600) % 10
    inputs, truth = typed(rng.integers(256, size=(600, 8, 8), dtype=np.uint8)), cluster < 5
    encoding_as(monkeypatch, inputs["picture"], 6 * np.eye(60)[cluster] + rng.normal(size=(600, 60)))
    data = TrainingData(inputs, Labels.plain(truth & (rng.random(600) < 0.3), "single-sample"))

    def quality():
        model = train(pu_core.make_classifier(network="pretrained", folds=3), data, Splitter(), 0).model
        return auc(model.score_typed(inputs), truth)

    with_neighbours = quality()
    monkeypatch.setattr(auto, "spread_to_neighbours", lambda *_: None)
    assert with_neighbours > quality() + 0.01
