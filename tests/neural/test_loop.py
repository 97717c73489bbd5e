import copy

import numpy as np
import pytest
import torch

from pu_core import InputError
from pu_core.neural.loop import Trainer
from pu_core.neural.networks import classifier, dense
from pu_core.neural.objective import Loss, Update
from pu_core.scorers import from_layers


def trainer_for(prepared, labeled, sources=None, corruption=0.0):
    sources = np.arange(prepared.shape[1]) if sources is None else sources
    options = {"batch_size": 32, "batches_per_epoch": 0, "device": "cpu", "seed": 0}
    return Trainer(prepared.astype(np.float32), sources, labeled, corruption=corruption, **options)


def epoch_of(trainer, objective):
    network = trainer.network(lambda: classifier(*dense(1, ())), 1e-3, 0)
    trainer.epoch(Update(network, lambda batch: objective(network(batch.plain[:, :1]), batch)))


def batches_of(trainer):
    seen = []
    epoch_of(trainer, lambda logits, batch: seen.append(copy.deepcopy(batch)) or Loss.plain(logits.mean()))
    return seen


def test_fifteen_positives_in_five_thousand_rows_reach_every_batch_at_their_true_weight():
    labeled = np.arange(5000) % 334 == 0
    for batch in batches_of(trainer_for(np.zeros((5000, 1)), labeled)):
        assert labeled[batch.rows].tolist() == batch.labeled.bool().tolist()
        assert batch.n_labeled > 0
        assert batch.mean(batch.labeled).item() == pytest.approx(15 / 5000)


def test_corruption_swaps_whole_cells():
    rng = np.random.default_rng(0)
    prepared = np.column_stack([np.eye(3)[rng.integers(3, size=640)], rng.normal(size=640)])
    batches = batches_of(trainer_for(prepared, np.arange(640) < 320, np.array([0, 0, 0, 1]), 0.3))
    plain, augmented = (torch.cat([getattr(b, name) for b in batches]) for name in ("plain", "augmented"))
    assert (augmented[:, :3].sum(dim=1) == 1).all()
    assert (augmented[:, 3] != plain[:, 3]).float().mean().item() == pytest.approx(0.3, abs=0.06)


def test_the_exported_network_scores_as_torch_does():
    prepared = np.random.default_rng(0).normal(size=(100, 4))
    trainer = trainer_for(prepared, np.arange(100) < 30)
    network = trainer.network(lambda: classifier(*dense(4, (8, 5))), 1e-3, 0).module
    expected = network(trainer.tensor(prepared)).sigmoid().detach().numpy()
    np.testing.assert_allclose(from_layers(trainer.export(network)).score(prepared), expected, atol=1e-5)


def test_a_loss_that_is_no_number_ends_training_with_advice():
    with pytest.raises(InputError, match="learning rate"):
        epoch_of(
            trainer_for(np.zeros((40, 1)), np.arange(40) < 9),
            lambda logits, _: Loss.plain(np.nan * logits.sum()),
        )
