"""The networks, and their weights as plain arrays."""

import itertools

import numpy as np
import torch
from torch import nn


def mlp(n_inputs: int, widths: tuple[int, ...]) -> nn.Sequential:
    """Dense layers with batch normalisation and ReLU, ending in one logit a row. No widths: linear."""
    sizes = [n_inputs, *widths]
    layers: list[nn.Module] = []
    for inputs, outputs in itertools.pairwise(sizes):
        layers += [nn.Linear(inputs, outputs), nn.BatchNorm1d(outputs), nn.ReLU()]
    return nn.Sequential(*layers, nn.Linear(sizes[-1], 1), nn.Flatten(0))


@torch.no_grad()
def dense_layers(network: nn.Sequential, reference: torch.Tensor) -> list[tuple[np.ndarray, np.ndarray]]:
    """The network as weights and biases alone, each normalisation folded in as it acts on `reference`.

    Running statistics would not do: they lag, and they describe corrupted batches.
    """
    layers: list[tuple[torch.Tensor, torch.Tensor]] = []
    values = reference
    for module in network:
        if isinstance(module, nn.BatchNorm1d):
            mean = values.mean(0)
            scale = module.weight / torch.sqrt(values.var(0, correction=0) + module.eps)
            weight, bias = layers[-1]
            layers[-1] = (weight * scale, (bias - mean) * scale + module.bias)
            values = (values - mean) * scale + module.bias
        else:
            values = module(values)
            if isinstance(module, nn.Linear):
                layers.append((module.weight.T, module.bias))
    return [(weight.numpy(force=True).copy(), bias.numpy(force=True).copy()) for weight, bias in layers]
