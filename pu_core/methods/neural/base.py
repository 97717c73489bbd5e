"""What the methods that can train a network have in common."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

from pu_core.data.columns import IMAGE
from pu_core.devices import find_hardware
from pu_core.errors import InputError
from pu_core.features import Preprocessor
from pu_core.features.images import PixelPreprocessor
from pu_core.io.images.pictures import holds_pictures
from pu_core.methods.base import PUClassifier, estimator
from pu_core.methods.settings import Widths, setting
from pu_core.scorers import Scorer, from_layers
from pu_core.training.steps import Problem, Step

if TYPE_CHECKING:
    from torch import nn

    from pu_core.neural.augment import Warp
    from pu_core.neural.loop import Trainer, Update
    from pu_core.neural.trainable import TrainableNetwork

LINEAR = "linear"
TREES = "trees"
MLP = "mlp"

PRETRAINED = "pretrained"
CNN = "cnn"
PAPER = "paper"
RESNET = "resnet18"

# In a narrow table a swapped cell would often be the one that carries the class.
_FULL_CORRUPTION_FROM_COLUMNS = 10
_FROM_SCRATCH = {"epochs": 75, "batches_per_epoch": 10, "batch_size": 128}
_AS_IN_THE_PAPER = {
    "epochs": 300,
    "batches_per_epoch": 0,
    "batch_size": 128,
    "learning_rate": 1e-5,
    "weight_decay": 2.0,
    "augmentation": 0.0,
    "averaging": 0.0,
}


def _descends(method: PUClassifier) -> bool:
    return method._uses_torch()


def from_scratch(method: "NeuralClassifier") -> bool:
    return method.network != PRETRAINED


def on_rows(method: "NeuralClassifier") -> bool:
    """Whether the method sees a table or an encoder's vectors, and not pixels."""
    return not from_scratch(method)


def _has_hidden_layers(method: "NeuralClassifier") -> bool:
    return on_rows(method) and getattr(method, "model", MLP) == MLP


@estimator
class NeuralClassifier(PUClassifier):
    network: str = setting(
        PRETRAINED,
        "Image network",
        "pretrained is the most accurate on most images. The others train from scratch: cnn is compact; "
        "paper (the policyPU paper's networks and settings) and resnet18 want a GPU.",
        choices=(PRETRAINED, CNN, PAPER, RESNET),
        data=IMAGE,
    )
    epochs: int = setting(
        60, "Epochs", "The longest that training goes on.", low=1, high=100_000, when=_descends
    )
    batches_per_epoch: int = setting(
        15, "Batches in an epoch", "0 makes an epoch one full pass over the rows.", high=10**6, when=_descends
    )
    batch_size: int = setting(
        512,
        "Batch size",
        "Rows in each update, always with known positives.",
        low=4,
        high=10**5,
        when=_descends,
    )
    learning_rate: float = setting(
        1e-3, "Learning rate", "The size of Adam's updates.", low=1e-7, high=1, when=_descends
    )
    weight_decay: float = setting(
        1e-3, "Weight decay", "The L2 penalty; more gives a simpler model.", high=10, when=_descends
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
        when=lambda method: _descends(method) and on_rows(method),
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
        when=_descends,
    )
    keep: str = setting(
        "best",
        "Epoch to keep",
        "best is judged on held-out rows, which is noisy when few positives are known.",
        choices=("best", "last"),
        when=_descends,
    )
    mixed_precision: bool = setting(
        True, "Mixed precision", "On an NVIDIA GPU, computes in bfloat16, which is faster.", when=_descends
    )
    cuda_graph: bool = setting(
        False,
        "CUDA graph",
        "On an NVIDIA GPU, replays each step as one graph, after checking it against an ordinary step.",
        when=_descends,
    )

    _network_presets: ClassVar[dict[str, dict[str, Any]]] = {
        CNN: _FROM_SCRATCH,
        RESNET: _FROM_SCRATCH,
        PAPER: _AS_IN_THE_PAPER,
    }

    def _preset(self) -> dict[str, Any]:
        return self._network_presets.get(self.network, {})

    def _uses_encoder(self) -> bool:
        return on_rows(self)

    def _keeps_last(self) -> bool:
        return self._uses_torch() and self.keep == "last"

    def _check(self, inputs: pd.DataFrame, labeled: Any) -> None:
        super()._check(inputs, labeled)
        if from_scratch(self) and not holds_pictures(inputs):
            raise InputError(f"The network {self.network} is for images, and this is a table. Leave it out.")

    def _features(self, inputs: pd.DataFrame) -> Preprocessor:
        return (
            PixelPreprocessor.fit(inputs, self.image_size)
            if from_scratch(self)
            else super()._features(inputs)
        )

    def _warp(self, features: PixelPreprocessor) -> "Warp":
        from pu_core.neural.augment import Warp

        return Warp(features.shape, self.augmentation, self.flips)

    def _trainer(self, problem: Problem) -> "Trainer":
        from pu_core.neural.loop import Trainer

        features = problem.features
        narrowness = min(1.0, features.sources.max() / (_FULL_CORRUPTION_FROM_COLUMNS - 1))
        return Trainer(
            problem.prepared,
            features.sources,
            problem.labeled,
            batch_size=self.batch_size,
            batches_per_epoch=self.batches_per_epoch,
            corruption=float(self.corruption * narrowness),
            device=find_hardware().resolve(self.device),
            seed=problem.seed,
            warp=self._warp(features) if isinstance(features, PixelPreprocessor) else None,
            mixed_precision=self.mixed_precision,
            cuda_graph=self.cuda_graph,
            notes=problem.notes,
            marked=problem.loyalty.known if problem.loyalty else None,
            checkpoints=problem.checkpoints,
        )

    def _body(self, problem: Problem, widths: Widths, small: bool = False) -> tuple[list["nn.Module"], int]:
        """Hidden layers: those of the image network, or dense ones of `widths`."""
        from pu_core.neural import networks

        if isinstance(problem.features, PixelPreprocessor):
            return networks.image_body(self.network, problem.features.shape, small)
        return networks.dense(problem.features.width, widths)

    def _classifier(self, trainer: "Trainer", problem: Problem) -> "TrainableNetwork":
        from pu_core.neural.networks import classifier

        linear = on_rows(self) and not _has_hidden_layers(self)
        widths = () if linear else self.hidden_layers
        # Adam moves a weight by about the learning rate a step, and a lone layer has much further to go.
        learning_rate = self.learning_rate * (20 if linear else 1)
        return trainer.learner(
            lambda: classifier(*self._body(problem, widths)), learning_rate, self.weight_decay
        )

    def _snapshot(self, trainer: "Trainer", classifier: "TrainableNetwork", epochs_averaged: int) -> Scorer:
        """Fold the latest weights into the average, and return that as a scorer."""
        classifier.update_average(min(self.averaging, epochs_averaged / (epochs_averaged + 2)))
        return from_layers(trainer.export(classifier.average))

    def _epochs(self, trainer: "Trainer", classifier: "TrainableNetwork", update: "Update") -> Iterator[Step]:
        for epoch in range(self.epochs):
            logs = trainer.epoch(update)
            yield Step(epoch + 1, self.epochs, self._snapshot(trainer, classifier, epoch), logs)
