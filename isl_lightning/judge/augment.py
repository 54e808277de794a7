"""Changes that leave a sign what it is, so that the judge reads shapes and not one recording."""

import torch
import torch.nn.functional as F
from torch import Tensor


def augment(images: Tensor, random: torch.Generator) -> Tensor:
    """Move, turn, scale, light and blur each image a little. Never mirror: that swaps the hands."""
    count, side = len(images), images.shape[2]

    def uniform(reach: float, *shape: int) -> Tensor:
        return reach * (2 * torch.rand(count, *shape, generator=random) - 1)

    turn, zoom, shift = uniform(0.1), 1 + uniform(0.1), uniform(0.1, 2)
    cos, sin = zoom * turn.cos(), zoom * turn.sin()
    matrix = torch.stack([cos, -sin, shift[:, 0], sin, cos, shift[:, 1]], 1).view(count, 2, 3)
    places = F.affine_grid(matrix, list(images.shape), align_corners=False)
    x = F.grid_sample(images.float(), places, "bicubic", "border", align_corners=False)

    blurred = F.interpolate(F.avg_pool2d(x, 2), (side, side), mode="bilinear")
    x = torch.lerp(x, blurred, uniform(1, 1, 1, 1).clamp(min=0))
    x = x * (1 + uniform(0.2, 1, 1, 1) + uniform(0.05, 3, 1, 1))
    grain = torch.randn(x.shape, generator=random) * uniform(8, 1, 1, 1).clamp(min=0)
    return (x + grain).clamp(0, 255)
