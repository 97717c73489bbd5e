"""What a method gives the training loop. Like `checkpoints`, this module loads no torch.

An objective is a pure function from logits and a batch to a `Loss`. It must be fit to capture in a CUDA
graph: fixed shapes, no read-back to the host, no branch on a tensor.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from pu_core.data.sampling import SINGLE_SAMPLE

if TYPE_CHECKING:
    from torch import Tensor

    from pu_core.neural.trainable import TrainableNetwork


@dataclass(frozen=True)
class Batch:
    """Known positives first, then unlabeled rows; every batch has the same number of each."""

    rows: "Tensor"  # places in the training data
    plain: "Tensor"
    augmented: "Tensor"
    n_labeled: int
    labeled: "Tensor"  # 1.0 or 0.0
    weights: "Tensor"  # they sum to 1, and give known positives their share of the whole table

    def mean(self, values: "Tensor") -> "Tensor":
        return (self.weights * values).sum()

    def population(self, sampling: str) -> "Tensor":
        """Weights that make the batch a sample of the population, which holds a single sample's positives."""
        weights = self.weights if sampling == SINGLE_SAMPLE else self.weights * (1 - self.labeled)
        return weights / weights.sum()


@dataclass(frozen=True)
class Loss:
    minimised: "Tensor"  # what the optimiser descends on
    logs: dict[str, "Tensor"]

    @classmethod
    def plain(cls, value: "Tensor", name: str = "loss") -> Self:
        """A loss that is logged as it is minimised."""
        return cls(value, {name: value})


Objective = Callable[["Tensor", Batch], Loss]


@dataclass(frozen=True, eq=False)
class Update:
    """A network, and the loss on which the trainer steps it for each batch."""

    network: "TrainableNetwork"
    loss: Callable[[Batch], Loss]  # its forward passes, and then an objective

    @classmethod
    def of(cls, network: "TrainableNetwork", objective: Objective) -> Self:
        """The usual update: one pass over the augmented rows."""
        return cls(network, lambda batch: objective(network(batch.augmented), batch))


def cross_entropy(logits: "Tensor", targets: "Tensor") -> "Tensor":
    """Each row's loss, for targets from 0 to 1."""
    from torch.nn.functional import binary_cross_entropy_with_logits

    return binary_cross_entropy_with_logits(logits, targets, reduction="none")


def balanced_objective(logits: "Tensor", batch: Batch) -> Loss:
    """Tell known positives from unlabeled rows, with both weighing the same. It serves as a warm-up."""
    losses = cross_entropy(logits, batch.labeled)
    return Loss.plain((losses[: batch.n_labeled].mean() + losses[batch.n_labeled :].mean()) / 2)
