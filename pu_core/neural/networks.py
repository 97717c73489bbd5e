"""The networks. Each takes flat prepared rows, and normalises by the statistics of the batch."""

import itertools
import math
from dataclasses import replace

import torch
from torch import Tensor, nn

from pu_core.features.base import Shape
from pu_core.scorers.layered import Layer


class AsImage(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape

    def forward(self, rows: Tensor) -> Tensor:
        # The channels stay last in memory, where convolutions are fastest.
        images = rows.view(-1, *self.shape).permute(0, 3, 1, 2)
        return images.contiguous() if images.is_mps else images


class AsRows(nn.Module):
    def forward(self, images: Tensor) -> Tensor:
        return images.permute(0, 2, 3, 1).flatten(1)


class MeanOverImage(nn.Module):
    def forward(self, images: Tensor) -> Tensor:
        return images.mean((2, 3))


class Residual(nn.Module):
    def __init__(self, main: list[nn.Module], shortcut: list[nn.Module]) -> None:
        super().__init__()
        self.main, self.shortcut = nn.Sequential(*main), nn.Sequential(*shortcut)

    def forward(self, images: Tensor) -> Tensor:
        return self.main(images) + self.shortcut(images)


def dense(n_inputs: int, widths: tuple[int, ...]) -> tuple[list[nn.Module], int]:
    """Hidden layers, and the width of the last."""
    sizes = [n_inputs, *widths]
    layers: list[nn.Module] = []
    for inputs, outputs in itertools.pairwise(sizes):
        layers += [nn.Linear(inputs, outputs), nn.BatchNorm1d(outputs, track_running_stats=False), nn.ReLU()]
    return layers, sizes[-1]


def _convolution(inputs: int, outputs: int, size: int, stride: int) -> list[nn.Module]:
    convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
    return [convolution, nn.BatchNorm2d(outputs, track_running_stats=False), nn.ReLU(inplace=True)]


def convolutional(shape: Shape, plan: list[tuple[int, int, int]]) -> tuple[list[nn.Module], int]:
    """Convolutions by (channels, size, stride), then a dense layer of 100."""
    side, _, channels = shape
    layers: list[nn.Module] = [AsImage(shape)]
    for outputs, size, stride in plan:
        layers += _convolution(channels, outputs, size, stride)
        side = math.ceil(side / stride)
        channels = outputs
    last, width = dense(side * side * channels, (100,))
    return [*layers, AsRows(), *last], width


def resnet18(shape: Shape) -> tuple[list[nn.Module], int]:
    """He et al. 2016. Small images get a 3x3 stem; large ones stride where the original pools."""
    large = shape[0] > 64
    stem = _convolution(shape[2], 64, size=7 if large else 3, stride=2 if large else 1)
    layers = [AsImage(shape), *stem]
    inputs = 64
    for place, outputs in enumerate((64, 64, 128, 128, 256, 256, 512, 512)):
        stride = 2 if outputs != inputs or (large and place == 0) else 1
        main = _convolution(inputs, outputs, 3, stride) + _convolution(outputs, outputs, 3, 1)[:-1]
        layers += [
            Residual(main, _convolution(inputs, outputs, 1, stride)[:-1] if stride > 1 else []),
            nn.ReLU(),
        ]
        inputs = outputs
    return [*layers, MeanOverImage()], inputs


def image_body(network: str, shape: Shape, small: bool) -> tuple[list[nn.Module], int]:
    """The hidden layers of a named network, or of the smaller one that serves it as a policy."""
    if network == "paper":
        return convolutional(
            shape, [(96, 3, 1), (10, 3, 1)] if small else [(96, 3, 1), (192, 3, 1), (10, 1, 1)]
        )
    if network == "resnet18" and not small:
        return resnet18(shape)
    return convolutional(shape, [(channels, 3, 2) for channels in ((16, 32) if small else (32, 64, 64))])


def classifier(body: list[nn.Module], width: int) -> nn.Sequential:
    """One logit a row."""
    return nn.Sequential(*body, nn.Linear(width, 1), nn.Flatten(0))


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
