"""Changes to a batch that keep its classes. They run on the device, with fixed shapes and no read-back."""

from dataclasses import dataclass

import torch
from torch import Generator, Tensor
from torch.nn import functional

from pu_core.features.base import Shape


def corrupt(
    rows: Tensor, donors: Tensor, sources: Tensor, n_cells: int, chance: float, generator: Generator
) -> Tensor:
    """Swap whole cells for those of random donors. `sources` gives each prepared column's cell."""
    shape = (len(rows), n_cells)
    swapped = torch.rand(shape, generator=generator, device=rows.device) < chance
    picks = torch.randint(len(donors), shape, generator=generator, device=rows.device)
    if n_cells < rows.shape[1]:  # in a vector each number is a cell, and this would only copy
        swapped, picks = swapped[:, sources], picks[:, sources]
    return torch.where(swapped, donors.gather(0, picks), rows)


@dataclass(frozen=True)
class Warp:
    """A random shift, zoom and turn, and if asked a mirroring, a change of tone and blanked patches."""

    shape: Shape
    strength: float = 1.0  # at 1: shifts to 12% of the side, zooms to 19%, turns to 14 degrees
    flips: bool = False
    tone: float = 0.0
    occlusion: float = 0.0  # the chance that each sixteenth of the image is blanked

    def __call__(self, rows: Tensor, generator: Generator) -> Tensor:
        images = rows.view(-1, *self.shape).permute(0, 3, 1, 2)
        draws = 2 * torch.rand((7, len(rows)), generator=generator, device=rows.device) - 1
        across, down, zoom, turn = self.strength * draws[:4]
        cos, sin = (1 + 0.19 * zoom) * (0.25 * turn).cos(), (1 + 0.19 * zoom) * (0.25 * turn).sin()
        mirror = torch.where(draws[4] < 0, -1.0, 1.0) if self.flips else 1.0
        matrices = torch.stack([cos * mirror, -sin, 0.25 * across, sin * mirror, cos, 0.25 * down], 1)
        grid = functional.affine_grid(matrices.view(-1, 2, 3), list(images.shape), align_corners=False)
        images = functional.grid_sample(images, grid, padding_mode="border", align_corners=False)
        rows = images.permute(0, 2, 3, 1).flatten(1)
        if self.tone:
            rows = rows * (self.tone * draws[5, :, None]).exp() + self.tone * draws[6, :, None]
        if self.occlusion:
            kept = torch.rand((len(rows), 1, 4, 4), generator=generator, device=rows.device) >= self.occlusion
            mask = functional.interpolate(kept.float(), self.shape[:2]).permute(0, 2, 3, 1)
            rows = (rows.view(-1, *self.shape) * mask).flatten(1)
        return rows
