"""Differentiable augmentation (Zhao et al., 2020): the critic cannot learn images by heart."""

import torch
import torch.nn.functional as F
from torch import Tensor

SHIFT, BRIGHTNESS, CONTRAST = 0.125, 0.5, 0.5  # the furthest at strength 1


def augment(images: Tensor, amounts: Tensor) -> Tensor:
    """Shift, light and stretch each image by its four amounts, from -1 to 1. Never mirror it."""
    side = images.shape[2]
    reach = round(side * SHIFT)
    corners = (reach + reach * amounts[:, :2]).round().long()
    rows, columns = (corners[:, :, None] + torch.arange(side, device=images.device)).unbind(1)
    each = torch.arange(len(images), device=images.device).view(-1, 1, 1)
    padded = F.pad(images, [reach] * 4).permute(0, 2, 3, 1)
    shifted = padded[each, rows[:, :, None], columns[:, None]].permute(0, 3, 1, 2)
    brightness, contrast = amounts[:, 2:, None, None, None].unbind(1)
    return shifted * (1 + CONTRAST * contrast) + BRIGHTNESS * brightness
