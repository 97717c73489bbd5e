"""A network together with what trains it."""

import copy

import torch
from torch import Tensor, nn
from torch.optim.adam import adam


class TrainableNetwork:
    """A network with its Adam state, and a running average of its weights."""

    def __init__(self, module: nn.Sequential, learning_rate: float, weight_decay: float, mixed: bool) -> None:
        self.module = module
        self.average = copy.deepcopy(module)
        self.learning_rate = learning_rate
        self._weight_decay = weight_decay
        self._mixed = mixed
        self._weights: list[Tensor] = list(module.parameters())
        self._averaged: list[Tensor] = list(self.average.parameters())
        self._means = [torch.zeros_like(weight) for weight in self._weights]
        self._squares = [torch.zeros_like(weight) for weight in self._weights]
        self._counts = [torch.zeros((), device=weight.device) for weight in self._weights]

    @property
    def state(self) -> list[Tensor]:
        """Everything that a step changes."""
        return self._weights + self._means + self._squares + self._counts

    def __call__(self, inputs: Tensor, module: nn.Module | None = None) -> Tensor:
        """Run the network, or a copy of it. Losses are always computed in float32."""
        if not self._mixed:
            return (module or self.module)(inputs)
        # A cached cast would go stale when the weights change inside a captured step.
        with torch.autocast(inputs.device.type, torch.bfloat16, cache_enabled=False):
            return (module or self.module)(inputs).float()

    def optimiser_step(self, loss: Tensor) -> None:
        gradients = torch.autograd.grad(loss, self._weights)
        with torch.no_grad():
            # The function, because the optimiser classes spend seconds importing the compiler.
            adam(
                self._weights,
                [_laid_out_like(*pair) for pair in zip(gradients, self._weights, strict=True)],
                self._means,
                self._squares,
                [],
                self._counts,
                fused=True,
                capturable=loss.is_cuda,
                amsgrad=False,
                beta1=0.9,
                beta2=0.999,
                lr=self.learning_rate,
                weight_decay=self._weight_decay,
                eps=1e-8,
                maximize=False,
            )

    @torch.no_grad()
    def update_average(self, memory: float) -> None:
        for averaged, weight in zip(self._averaged, self._weights, strict=True):
            averaged.lerp_(weight, 1 - memory)


def _laid_out_like(gradient: Tensor, weight: Tensor) -> Tensor:
    """The fused optimiser pairs values by their place in memory."""
    return gradient if gradient.stride() == weight.stride() else torch.empty_like(weight).copy_(gradient)
