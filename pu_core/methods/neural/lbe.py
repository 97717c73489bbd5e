"""Gong et al. 2021, "Instance-dependent positive and unlabeled learning with labeling bias estimation"."""

from collections.abc import Collection, Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from pu_core import notices
from pu_core.data.sampling import SINGLE_SAMPLE
from pu_core.methods.base import estimator
from pu_core.methods.networks import LINEAR, MLP, NetworkTraining, on_rows
from pu_core.methods.neural.base import NeuralClassifier
from pu_core.methods.settings import Settings, setting
from pu_core.methods.wrappers.sar_em import expectation
from pu_core.neural.objective import Batch, Loss, Update, cross_entropy
from pu_core.scorers import from_layers
from pu_core.training.steps import Problem, Step

if TYPE_CHECKING:
    from torch import Tensor

    from pu_core.neural.trainable import TrainableNetwork


def class_objective(logits: "Tensor", batch: Batch, expected: "Tensor") -> Loss:
    """The M-step of h. `expected` holds each training row's chance of being positive."""
    return Loss.plain(batch.mean(cross_entropy(logits, expected[batch.rows])))


def labelling_objective(logits: "Tensor", batch: Batch, expected: "Tensor") -> Loss:
    """The M-step of eta. Only a positive can be labeled, so a row counts as far as it is one."""
    return Loss.plain(
        batch.mean(expected[batch.rows] * cross_entropy(logits, batch.labeled)), "labelling_loss"
    )


@estimator
class LBE(NeuralClassifier):
    """LBE: learn the class, and each positive's chance of having become known, together.

    Expectation maximisation fits h(x), the chance of being positive, and eta(x), the chance that a positive
    is labeled, so as to maximise the likelihood of the labels under P(s = 1 | x) = h(x) eta(x). Each M-step
    is an epoch of Adam. The paper's LBE-LF is `model=linear`, and its LBE-MLP `model=mlp`.
    """

    model: str = setting(
        LINEAR,
        "Model",
        "Of both the class and the labelling. Two networks (mlp) are harder to tell apart.",
        choices=(LINEAR, MLP),
        when=on_rows,
    )
    warmup_epochs: int = setting(
        3, "Warm-up epochs", "Epochs that only tell known positives from unlabeled rows.", low=1, high=10_000
    )

    paper = (
        "Gong et al. 2021, Instance-dependent positive and unlabeled learning with labeling bias estimation"
    )

    def _preset(self) -> Settings:
        # Held-out figures assume unbiased labelling. On corrupted rows, EM drifts from the labels.
        return super()._preset() | {"keep": "last", "corruption": 0.0}

    def _data_preset(self, traits: Collection[str]) -> Settings:
        return super()._data_preset(traits) | {"corruption": 0.0}

    def steps(self, problem: Problem) -> Iterator[Step]:
        if problem.labels.sampling != SINGLE_SAMPLE:
            problem.notices.append(notices.STACKED_SCORES)
        training = NetworkTraining.start(self, problem)
        trainer = training.trainer
        rows = problem.prepared
        of_class, of_labelling = training.classifier(), training.classifier()

        def chances(network: "TrainableNetwork") -> np.ndarray:
            return from_layers(trainer.export(network.module)).score(rows)

        training.warm_up(of_class, self.warmup_epochs)
        expected = trainer.buffer(np.where(problem.labeled, 1.0, chances(of_class)))
        class_step = partial(class_objective, expected=expected)
        labelling_step = partial(labelling_objective, expected=expected)
        training.warm_up(of_labelling, self.warmup_epochs, labelling_step)
        updates = (Update.of(of_class, class_step), Update.of(of_labelling, labelling_step))
        for epoch in range(self.epochs):
            expected.copy_(
                trainer.tensor(expectation(problem.labeled, chances(of_class), chances(of_labelling)))
            )
            logs = trainer.epoch(*updates)
            yield Step(epoch + 1, self.epochs, training.snapshot(of_class, epoch), logs)
