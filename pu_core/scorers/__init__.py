"""The kinds of fitted model. Each maps prepared rows to scores, and can be stored without pickle."""

from pu_core.scorers.base import Scorer, Weights
from pu_core.scorers.combined import Blend, Product, Rescaled, Stack
from pu_core.scorers.dense import Linear, Network
from pu_core.scorers.kernel import Kernel
from pu_core.scorers.layered import Layer, Layered, from_layers
from pu_core.scorers.trees import Forest, Trees

__all__ = [
    "Blend",
    "Forest",
    "Kernel",
    "Layer",
    "Layered",
    "Linear",
    "Network",
    "Product",
    "Rescaled",
    "Scorer",
    "Stack",
    "Trees",
    "Weights",
    "from_layers",
]
