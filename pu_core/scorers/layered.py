"""Convolutional and other networks, as a list of plain layers that needs no torch to score."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import expit

from pu_core.devices import is_out_of_memory, memory_errors
from pu_core.files import Json
from pu_core.scorers.base import Scorer, Weights
from pu_core.scorers.dense import Linear, Network

_VALUES_IN_BATCH = 100_000


@dataclass(frozen=True, eq=False)
class Layer:
    """Images pass as (rows, height, width, channels).

    image     rows become images of `shape`
    conv      weights (size, size, inputs, outputs), padded to keep the size at stride 1
    dense     weights (inputs, outputs)
    residual  the sum of two branches
    relu, flatten, mean (over the image), unit (each row to length 1)
    """

    kind: str
    weight: Any = None
    bias: Any = None
    stride: int = 1
    shape: tuple[int, ...] = ()
    branches: tuple[list["Layer"], ...] = ()


def _convolve(images: Any, layer: Layer) -> Any:
    size = len(layer.weight)
    if isinstance(images, np.ndarray):
        margin = (size // 2, size // 2)
        windows = sliding_window_view(np.pad(images, [(0, 0), margin, margin, (0, 0)]), (size, size), (1, 2))
        return np.tensordot(
            windows[:, :: layer.stride, :: layer.stride], layer.weight, ([4, 5, 3], [0, 1, 2])
        )
    import torch

    kernel = layer.weight.permute(3, 2, 0, 1)
    return torch.conv2d(images.permute(0, 3, 1, 2), kernel, None, layer.stride, size // 2).permute(0, 2, 3, 1)


def forward(layers: list[Layer], values: Any) -> Any:
    """Apply layers to an array, or to a tensor if their weights are tensors."""
    for layer in layers:
        match layer.kind:
            case "image":
                values = values.reshape(len(values), *layer.shape)
            case "conv":
                values = _convolve(values, layer) + layer.bias
            case "dense":
                values = values @ layer.weight + layer.bias
            case "residual":
                values = forward(layer.branches[0], values) + forward(layer.branches[1], values)
            case "relu":
                values = values.clip(0)
            case "flatten":
                values = values.reshape(len(values), -1)
            case "mean":
                values = values.mean((1, 2))
            case "unit":
                values = values / ((values**2).sum(1)[:, None] ** 0.5).clip(1e-12)
            case _:
                raise ValueError(f"unknown layer {layer.kind}")
    return values


def with_arrays(layers: list[Layer], convert: Any) -> list[Layer]:
    """The same layers, with `convert` applied to each weight and bias."""
    return [
        replace(layer, weight=convert(layer.weight), bias=convert(layer.bias))
        if layer.weight is not None
        else replace(layer, branches=tuple(with_arrays(branch, convert) for branch in layer.branches))
        for layer in layers
    ]


@dataclass(frozen=True, eq=False)
class Layered(Scorer):
    """Layers that end in one logit. During training they are tensors, and score on their `device`."""

    kind = "layers"
    layers: list[Layer]
    device: Any = None

    def score(self, prepared: np.ndarray) -> np.ndarray:
        return expit(self.outputs(prepared)[:, 0])

    def hidden(self, prepared: np.ndarray) -> np.ndarray:
        return replace(self, layers=self.layers[:-1]).outputs(prepared)

    def outputs(self, prepared: np.ndarray) -> np.ndarray:
        batches = np.array_split(prepared, max(1, min(len(prepared), prepared.size // self._batch_values)))
        if self.device is None:
            # Double precision keeps a row's score free of its batch.
            layers = with_arrays(self.layers, lambda array: array.astype(float))
            return np.concatenate([forward(layers, batch.astype(float)) for batch in batches])
        with memory_errors():
            return np.concatenate([self._on_device(batch) for batch in batches])

    def _on_device(self, batch: np.ndarray) -> np.ndarray:
        """If the batch does not fit in the device's memory, its halves are scored in turn."""
        import torch

        try:
            return (
                forward(self.layers, torch.as_tensor(batch, device=self.device))
                .numpy(force=True)
                .astype(float)
            )
        except RuntimeError as error:
            if len(batch) == 1 or not is_out_of_memory(error):
                raise
        return np.concatenate([self._on_device(half) for half in np.array_split(batch, 2)])

    @property
    def _batch_values(self) -> int:
        return _VALUES_IN_BATCH * (1 if self.device is None or self.device.type == "cpu" else 10)

    def portable(self) -> Scorer:
        if self.device is None:
            return self
        return Layered(with_arrays(self.layers, lambda tensor: tensor.numpy(force=True)))

    def fields(self, weights: Weights) -> Json:
        def plain(layers: list[Layer]) -> list[Json]:
            return [vars(layer) | {"branches": list(map(plain, layer.branches))} for layer in layers]

        return {"layers": plain(with_arrays(self.layers, weights.add))}

    @classmethod
    def from_fields(cls, stored: Json, weights: Weights) -> Self:
        return cls(with_arrays(_stored_layers(stored["layers"]), weights.arrays.__getitem__))


def _stored_layers(stored: list[Json]) -> list[Layer]:
    fields: list[Json] = [
        layer | {"branches": tuple(map(_stored_layers, layer["branches"]))} for layer in stored
    ]
    return [Layer(**each) for each in fields]


def from_layers(layers: list[Layer]) -> Scorer:
    """A folded torch classifier as the simplest kind of scorer that holds it."""
    if layers[0].kind == "image":
        return Layered(layers, layers[-1].weight.device)
    pairs = [
        (each.weight.numpy(force=True), each.bias.numpy(force=True))
        for each in layers
        if each.kind == "dense"
    ]
    return Network(pairs) if len(pairs) > 1 else Linear(pairs[0][0][:, 0], float(pairs[0][1][0]))
