"""Changes to a batch that keep its classes. They run on the device, with fixed shapes and no read-back."""

from dataclasses import dataclass

import torch
from torch import Generator, Tensor
from torch.nn import functional

from pu_core.neural.networks import Shape


def corrupt(
    rows: Tensor, donors: Tensor, sources: Tensor, n_cells: int, chance: float, generator: Generator
) -> Tensor:
    """Swap whole cells for those of random donors. `sources` gives each prepared column's cell."""
    shape = (len(rows), n_cells)
    swapped = torch.rand(shape, generator=generator, device=rows.device) < chance
    picks = torch.randint(len(donors), shape, generator=generator, device=rows.device)
    return torch.where(swapped[:, sources], donors.gather(0, picks[:, sources]), rows)


@dataclass(frozen=True)
class Warp:
    """A random shift, zoom and turn, and if asked a mirroring and a change of tone."""

    shape: Shape
    strength: float = 1.0  # at 1: shifts to 10% of the side, zooms to 15%, turns to 11 degrees
    flips: bool = False
    tone: float = 0.0

    def __call__(self, rows: Tensor, generator: Generator) -> Tensor:
        images = rows.view(-1, *self.shape).permute(0, 3, 1, 2)
        draws = 2 * torch.rand((7, len(rows)), generator=generator, device=rows.device) - 1
        across, down, zoom, turn = self.strength * draws[:4]
        cos, sin = (1 + 0.15 * zoom) * (0.2 * turn).cos(), (1 + 0.15 * zoom) * (0.2 * turn).sin()
        mirror = torch.where(draws[4] < 0, -1.0, 1.0) if self.flips else 1.0
        matrices = torch.stack([cos * mirror, -sin, 0.2 * across, sin * mirror, cos, 0.2 * down], 1)
        grid = functional.affine_grid(matrices.view(-1, 2, 3), list(images.shape), align_corners=False)
        images = functional.grid_sample(images, grid, padding_mode="border", align_corners=False)
        rows = images.permute(0, 2, 3, 1).flatten(1)
        if self.tone:
            rows = rows * (self.tone * draws[5, :, None]).exp() + self.tone * draws[6, :, None]
        return rows
