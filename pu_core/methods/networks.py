"""The settings of a network, and the networks and trainers that they describe."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from pu_core.data.columns import IMAGE
from pu_core.data.labels import Labels
from pu_core.data.spec import EDGES
from pu_core.devices import BFLOAT16, CAPTURE, find_hardware, has_passed
from pu_core.errors import InputError
from pu_core.features.choosing import PreprocessingOptions
from pu_core.methods.base import PUClassifier, estimator
from pu_core.methods.settings import Settings, Widths, setting
from pu_core.neural.objective import Objective, Update, balanced_objective
from pu_core.preparing.pictures import holds_pictures
from pu_core.scorers.base import Scorer
from pu_core.scorers.layered import from_layers
from pu_core.training.steps import Problem, Step

if TYPE_CHECKING:
    from torch import nn

    from pu_core.neural.loop import Trainer
    from pu_core.neural.trainable import TrainableNetwork

LINEAR = "linear"
TREES = "trees"
MLP = "mlp"

BY_EVIDENCE = "auto"
PRETRAINED = "pretrained"
CNN = "cnn"
PAPER = "paper"
RESNET = "resnet18"

# In a narrow table a swapped cell would often be the one that carries the class.
_FULL_CORRUPTION_FROM_COLUMNS = 10
# Any few numbers of a long vector identify a known positive, so most must go lest it be memorised.
_CORRUPTION_OF_VECTORS = 0.7
FROM_SCRATCH: Settings = {"epochs": 75, "batches_per_epoch": 10, "batch_size": 128}
_AS_IN_THE_PAPER: Settings = {
    "epochs": 300,
    "batches_per_epoch": 0,
    "batch_size": 128,
    "learning_rate": 1e-5,
    "weight_decay": 2.0,
    "augmentation": 0.0,
    "averaging": 0.0,
}
_PRESETS = {CNN: FROM_SCRATCH, RESNET: FROM_SCRATCH, PAPER: _AS_IN_THE_PAPER}


class ImageNetworkUser(PUClassifier):
    """A method with a `network` setting. A subclass declares it, with its own choices and default."""

    network: str

    def preprocessing(self) -> PreprocessingOptions:
        options = super().preprocessing()
        return replace(options, image_encoder=None) if from_scratch(self) else options

    def check(self, inputs: pd.DataFrame, labels: Labels) -> None:
        super().check(inputs, labels)
        if from_scratch(self) and not holds_pictures(inputs):
            raise InputError(f"The network {self.network} is for images, and this is a table. Leave it out.")


def from_scratch(method: ImageNetworkUser) -> bool:
    """Whether the method trains a network on pixels, without a pretrained encoder."""
    return method.network not in (PRETRAINED, BY_EVIDENCE)


def on_rows(method: ImageNetworkUser) -> bool:
    """Whether the method sees a table or an encoder's vectors, and not pixels."""
    return not from_scratch(method)


def _trains_network(method: PUClassifier) -> bool:
    return method.uses_torch()


def _has_hidden_layers(method: "NetworkSettings") -> bool:
    return on_rows(method) and getattr(method, "model", MLP) == MLP


@estimator
class NetworkSettings(ImageNetworkUser):
    """The parameters of a method that may train a network. They stay flat, as scikit-learn wants them."""

    network: str = setting(
        PRETRAINED,
        "Image network",
        "pretrained is the most accurate on most images. The others train from scratch: cnn is compact; "
        "paper (the policyPU paper's networks and settings) and resnet18 want a GPU.",
        choices=(PRETRAINED, CNN, PAPER, RESNET),
        data=IMAGE,
    )
    epochs: int = setting(
        60, "Epochs", "The longest that training goes on.", low=1, high=100_000, when=_trains_network
    )
    batches_per_epoch: int = setting(
        15,
        "Batches in an epoch",
        "0 makes an epoch one full pass over the rows.",
        high=10**6,
        when=_trains_network,
    )
    batch_size: int = setting(
        512,
        "Batch size",
        "Rows in each update, always with known positives.",
        low=4,
        high=10**5,
        when=_trains_network,
    )
    learning_rate: float = setting(
        1e-3, "Learning rate", "The size of Adam's updates.", low=1e-7, high=1, when=_trains_network
    )
    weight_decay: float = setting(
        1e-3, "Weight decay", "The L2 penalty; more gives a simpler model.", high=10, when=_trains_network
    )
    hidden_layers: Widths = setting(
        (100, 50, 50, 30), "Hidden layers", "The width of each.", low=1, high=4096, when=_has_hidden_layers
    )
    corruption: float = setting(
        0.2,
        "Cell corruption",
        "The chance that a cell is swapped for another row's in training, so that rows cannot be "
        "memorised. It is scaled down for tables of under ten columns.",
        high=0.9,
        when=lambda method: _trains_network(method) and on_rows(method),
    )
    augmentation: float = setting(
        1.0,
        "Augmentation",
        "How far images are shifted, zoomed and turned in training. At 1: 12%, 19% and 14 degrees.",
        high=4,
        when=from_scratch,
    )
    flips: bool = setting(
        False,
        "Mirror images",
        "Turn on if a mirror image is of the same class; not for text.",
        when=from_scratch,
    )
    averaging: float = setting(
        0.8,
        "Weight averaging",
        "The model is a running average over epochs, and keeps this share of it each epoch; 0 turns it off.",
        high=0.99,
        when=_trains_network,
    )
    keep: str = setting(
        "best",
        "Epoch to keep",
        "best is judged on held-out rows, which is noisy when few positives are known.",
        choices=("best", "last"),
        when=_trains_network,
    )
    mixed_precision: bool = setting(
        True,
        "Mixed precision",
        "On an NVIDIA GPU, computes in bfloat16, which is faster.",
        when=_trains_network,
    )
    cuda_graph: bool = setting(
        False,
        "CUDA graph",
        "On an NVIDIA GPU, replays each step as one graph, after checking it against an ordinary step. "
        "It is on once the check of your hardware has seen it work.",
        when=_trains_network,
    )

    def _preset(self) -> Settings:
        return _PRESETS.get(self.network, {})

    def _data_preset(self, traits: Collection[str]) -> Settings:
        # Text and graphs come as main components, of which the first few carry the class.
        is_encoded = IMAGE in traits and EDGES not in traits and on_rows(self)
        preset: Settings = {"corruption": _CORRUPTION_OF_VECTORS} if is_encoded else {}
        if self.device in ("auto", "cuda") and has_passed(BFLOAT16) is False:
            preset = preset | {"mixed_precision": False}
        return preset | {"cuda_graph": self.device in ("auto", "cuda") and bool(has_passed(CAPTURE))}

    def keeps_last(self) -> bool:
        return self.uses_torch() and self.keep == "last"


@dataclass(frozen=True)
class NetworkTraining:
    """One problem's trainer, and the networks on it. Making one loads torch."""

    settings: NetworkSettings
    problem: Problem
    trainer: "Trainer"

    @classmethod
    def start(
        cls,
        settings: NetworkSettings,
        problem: Problem,
        tone: float = 0.0,
        occlusion: float = 0.0,
        marked: np.ndarray | None = None,
    ) -> Self:
        """`tone` and `occlusion` are further augmentations of images. `marked` is by default the loyal."""
        from pu_core.neural.augment import Warp
        from pu_core.neural.loop import Trainer

        preprocessor = problem.preprocessor
        shape = preprocessor.image_shape
        cells = preprocessor.swappable_cells
        narrowness = min(1.0, cells.max() / (_FULL_CORRUPTION_FROM_COLUMNS - 1))
        trainer = Trainer(
            problem.prepared,
            cells,
            problem.labeled,
            batch_size=settings.batch_size,
            batches_per_epoch=settings.batches_per_epoch,
            corruption=float(settings.corruption * narrowness),
            device=find_hardware().resolve(settings.device),
            seed=problem.seed,
            warp=Warp(shape, settings.augmentation, settings.flips, tone, occlusion) if shape else None,
            mixed_precision=settings.mixed_precision,
            cuda_graph=settings.cuda_graph,
            notices=problem.notices,
            marked=problem.labels.loyal if marked is None else marked,
            checkpoints=problem.checkpoints,
        )
        return cls(settings, problem, trainer)

    def body(self, widths: Widths, small: bool = False) -> tuple[list["nn.Module"], int]:
        """Hidden layers, and the width of the last: the image network's, or dense ones of `widths`."""
        from pu_core.neural import networks

        if shape := self.problem.preprocessor.image_shape:
            return networks.image_body(self.settings.network, shape, small)
        return networks.dense(self.problem.preprocessor.width, widths)

    def classifier(self) -> "TrainableNetwork":
        from pu_core.neural import networks

        settings = self.settings
        linear = on_rows(settings) and not _has_hidden_layers(settings)
        widths = () if linear else settings.hidden_layers
        # Adam moves a weight by about the learning rate a step, and a lone layer has much further to go.
        learning_rate = settings.learning_rate * (20 if linear else 1)
        return self.trainer.network(
            lambda: networks.classifier(*self.body(widths)), learning_rate, settings.weight_decay
        )

    def average(self, network: "TrainableNetwork", epochs_averaged: int) -> None:
        """Fold the latest weights into the running average, which at first forgets faster."""
        network.update_average(min(self.settings.averaging, epochs_averaged / (epochs_averaged + 2)))

    def snapshot(self, classifier: "TrainableNetwork", epochs_averaged: int) -> Scorer:
        """Fold the latest weights into the average, and return that as a scorer."""
        self.average(classifier, epochs_averaged)
        return from_layers(self.trainer.export(classifier.average))

    def warm_up(
        self, network: "TrainableNetwork", epochs: int, objective: Objective = balanced_objective
    ) -> None:
        """Train for some epochs that yield no step."""
        update = Update.of(network, objective)
        for _ in range(epochs):
            self.trainer.epoch(update)

    def epochs(self, update: Update) -> Iterator[Step]:
        """Train the update's network, yielding it after each epoch."""
        for epoch in range(self.settings.epochs):
            logs = self.trainer.epoch(update)
            yield Step(epoch + 1, self.settings.epochs, self.snapshot(update.network, epoch), logs)
