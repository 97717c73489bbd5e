"""A torch network as plain layers, each normalisation folded into the layer before it."""

from typing import Any

import torch
from torch import Tensor, nn

from pu_core.neural.networks import AsImage, AsRows, MeanOverImage, Residual

_WITHOUT_WEIGHTS = {nn.ReLU: "relu", AsRows: "flatten", MeanOverImage: "mean"}


@torch.no_grad()
def fold(network: nn.Sequential, values: Tensor) -> tuple[list[dict[str, Any]], Tensor]:
    """The fields of each `Layer`, normalising as the network does on `values`, and the network's output.

    Running statistics would not do: they lag, and they describe augmented batches.
    """
    layers: list[dict[str, Any]] = []
    for module in network:
        if isinstance(module, Residual):
            (main, first), (shortcut, second) = fold(module.main, values), fold(module.shortcut, values)
            layers.append({"kind": "residual", "branches": (main, shortcut)})
            values = first + second
            continue
        if isinstance(module, nn.BatchNorm1d | nn.BatchNorm2d):
            values, mean, inverse_spread = torch.native_batch_norm(
                values, module.weight, module.bias, None, None, True, 0.0, module.eps
            )
            scale, last = module.weight * inverse_spread, layers[-1]
            last.update(weight=last["weight"] * scale, bias=(last["bias"] - mean) * scale + module.bias)
            continue
        if isinstance(module, nn.Linear):
            layers.append({"kind": "dense", "weight": module.weight.T.clone(), "bias": module.bias.clone()})
        elif isinstance(module, nn.Conv2d):
            weight = module.weight.permute(2, 3, 1, 0)
            layers.append({"kind": "conv", "weight": weight, "bias": 0, "stride": module.stride[0]})
        elif isinstance(module, AsImage):
            layers.append({"kind": "image", "shape": module.shape})
        elif type(module) in _WITHOUT_WEIGHTS:
            layers.append({"kind": _WITHOUT_WEIGHTS[type(module)]})
        values = module(values)
    return layers, values
