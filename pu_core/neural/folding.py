"""A torch network as plain layers, each normalisation folded into the layer before it."""

from dataclasses import replace

import torch
from torch import Tensor, nn

from pu_core.neural.networks import AsImage, AsRows, MeanOverImage, Residual
from pu_core.scorers.layered import Layer

_WITHOUT_WEIGHTS = {nn.ReLU: "relu", AsRows: "flatten", MeanOverImage: "mean"}


@torch.no_grad()
def fold(network: nn.Sequential, values: Tensor) -> tuple[list[Layer], Tensor]:
    """The layers, normalising as the network does on `values`, and the network's output.

    Running statistics would not do: they lag, and they describe augmented batches.
    """
    layers: list[Layer] = []
    for module in network:
        if isinstance(module, Residual):
            (main, first), (shortcut, second) = fold(module.main, values), fold(module.shortcut, values)
            layers.append(Layer("residual", branches=(main, shortcut)))
            values = first + second
            continue
        if isinstance(module, nn.BatchNorm1d | nn.BatchNorm2d):
            values, mean, inverse_spread = torch.native_batch_norm(
                values, module.weight, module.bias, None, None, True, 0.0, module.eps
            )
            scale = module.weight * inverse_spread
            last = layers[-1]
            layers[-1] = replace(
                last, weight=last.weight * scale, bias=(last.bias - mean) * scale + module.bias
            )
            continue
        if isinstance(module, nn.Linear):
            layers.append(Layer("dense", module.weight.T.clone(), module.bias.clone()))
        elif isinstance(module, nn.Conv2d):
            weight = module.weight.permute(2, 3, 1, 0)
            layers.append(Layer("conv", weight, 0, module.stride[0]))
        elif isinstance(module, AsImage):
            layers.append(Layer("image", shape=module.shape))
        elif type(module) in _WITHOUT_WEIGHTS:
            layers.append(Layer(_WITHOUT_WEIGHTS[type(module)]))
        values = module(values)
    return layers, values
