from functools import partial

import numpy as np
import pytest

from pu_core.neural import batching, epochs
from pu_core.neural.seed_batch import SeedBatch
from tests.problems import blobs, quick
from tests.shapes import bars

pytestmark = pytest.mark.filterwarnings("error:This comparison's seeds", "ignore:No row is confirmed")


def scores_of(name, seed, network="auto", **settings):
    """Each seed has other rows, another number of them, and another prior."""
    n_rows = 150 + 10 * seed
    X, s, _ = bars(n_rows, side=8, seed=seed) if network == "cnn" else blobs(n_rows, columns=12, seed=seed)
    short = {"epochs": 2, "batches_per_epoch": 2, "batch_size": 32, "learning_rate": 1e-3, "keep": "last"}
    classifier = quick(name, network=network, prior=0.4 + 0.02 * seed, random_state=seed, **short | settings)
    return classifier.fit(X, s).predict_proba(X)[:, 1]


@pytest.fixture
def batch_sizes(monkeypatch):
    sizes = []

    def noting(tapes):
        sizes.append(len(tapes))
        return batching.BatchedStep(tapes)

    monkeypatch.setattr(epochs, "BatchedStep", noting)
    return sizes


@pytest.mark.parametrize(
    ("name", "network"),
    [
        *(
            (name, "auto")
            for name in ("nnpu", "policy-weighter", "vpu", "dist-pu", "p3mix", "lbe", "contrastive")
        ),
        ("policy-separator", "cnn"),
    ],
)
def test_each_seed_of_a_batched_model_equals_its_single_run(name, network, batch_sizes, capfd):
    works = [partial(scores_of, name, seed, network) for seed in range(3)]
    batched = SeedBatch().run(works)
    assert set(batch_sizes) == {3}
    assert "batching rule" not in capfd.readouterr().err
    for scores, work in zip(batched, works, strict=True):
        np.testing.assert_allclose(scores, work(), atol=1e-3)


def test_runs_may_differ_in_length_and_in_their_network(batch_sizes):
    changes = [{"epochs": 1}, {"epochs": 3}, {"epochs": 4}, {"hidden_layers": (5,)}]
    works = [partial(scores_of, "upu", seed, **settings) for seed, settings in enumerate(changes)]
    for scores, work in zip(SeedBatch().run(works), works, strict=True):
        np.testing.assert_allclose(scores, work(), atol=1e-3)
    assert batch_sizes == [3, 3, 2]


def test_a_run_that_fails_holds_up_no_other():
    finished = []
    with pytest.raises(ZeroDivisionError):
        SeedBatch().run([lambda: finished.append(scores_of("upu", 0)), lambda: 1 / 0])
    np.testing.assert_array_equal(finished, [scores_of("upu", 0)])


def test_a_batched_step_that_differs_gives_way_to_turns(monkeypatch):
    step = batching.BatchedStep.__call__
    monkeypatch.setattr(batching.BatchedStep, "__call__", lambda self: step(self) + 1)
    with pytest.warns(UserWarning, match="took turns"):
        first, _ = SeedBatch().run(partial(scores_of, "upu", seed) for seed in (0, 1))
    np.testing.assert_allclose(first, scores_of("upu", 0), atol=1e-6)
