"""What the methods that can train a network have in common."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from pu_core.devices import find_hardware
from pu_core.methods.base import PUClassifier, estimator
from pu_core.methods.settings import Widths, setting
from pu_core.methods.steps import Problem, Step
from pu_core.scorers import Scorer, from_layers

if TYPE_CHECKING:
    from torch import Tensor

    from pu_core.neural.loop import Batch, Learner, Trainer

LINEAR = "linear"
TREES = "trees"
MLP = "mlp"

# In a narrow table a swapped cell would often be the one that carries the class.
_FULL_CORRUPTION_FROM_COLUMNS = 10


def _descends(method: PUClassifier) -> bool:
    return method._uses_torch()


def _has_hidden_layers(method: PUClassifier) -> bool:
    return getattr(method, "model", MLP) == MLP


@estimator
class NeuralClassifier(PUClassifier):
    epochs: int = setting(
        60,
        "Epochs",
        "The longest that training goes on; the best epoch is kept.",
        low=1,
        high=100_000,
        when=_descends,
    )
    batches_per_epoch: int = setting(
        25,
        "Batches in an epoch",
        "0 makes an epoch one full pass over the rows.",
        high=1_000_000,
        when=_descends,
    )
    batch_size: int = setting(
        256,
        "Batch size",
        "Rows in each update. Every batch holds known positives.",
        low=4,
        high=100_000,
        when=_descends,
    )
    learning_rate: float = setting(
        1e-3, "Learning rate", "The size of Adam's updates.", low=1e-7, high=1, when=_descends
    )
    weight_decay: float = setting(
        1e-3, "Weight decay", "The L2 penalty; more gives a simpler model.", high=10, when=_descends
    )
    hidden_layers: Widths = setting(
        (100, 50, 50, 30),
        "Hidden layers",
        "The width of each layer of the classifier.",
        low=1,
        high=4096,
        when=_has_hidden_layers,
    )
    corruption: float = setting(
        0.2,
        "Cell corruption",
        "The chance that a cell is swapped for another row's in training, so that rows cannot be "
        "memorised. It is scaled down for tables of under ten columns.",
        high=0.9,
        when=_descends,
    )
    averaging: float = setting(
        0.8,
        "Weight averaging",
        "The model is a running average over epochs, and keeps this share of it each epoch; 0 turns it off.",
        high=0.99,
        when=_descends,
    )

    def _trainer(self, problem: Problem, corrupt: bool = True) -> "Trainer":
        from pu_core.neural.loop import Trainer

        narrowness = min(1.0, (len(problem.features.columns) - 1) / (_FULL_CORRUPTION_FROM_COLUMNS - 1))
        return Trainer(
            problem.prepared,
            problem.features.sources,
            problem.labeled,
            batch_size=self.batch_size,
            batches_per_epoch=self.batches_per_epoch,
            corruption=self.corruption * narrowness if corrupt else 0.0,
            device=find_hardware().resolve(self.device),
            seed=problem.seed,
        )

    def _snapshot(self, trainer: "Trainer", classifier: "Learner", epochs_averaged: int) -> Scorer:
        """Fold the latest weights into the average, and return that as a scorer."""
        classifier.update_average(min(self.averaging, epochs_averaged / (epochs_averaged + 2)))
        return from_layers(trainer.export(classifier.average))

    def _epochs(
        self, trainer: "Trainer", classifier: "Learner", update: Callable[["Batch"], dict[str, "Tensor"]]
    ) -> Iterator[Step]:
        for epoch in range(self.epochs):
            logs = trainer.epoch(update)
            yield Step(epoch + 1, self.epochs, self._snapshot(trainer, classifier, epoch), logs)
