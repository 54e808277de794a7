"""3x3 convolutions fused with the change of resolution beside them: 2.25x fewer operations."""

import torch.nn.functional as F
from torch import Tensor


def upsample_conv(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """Nearest-neighbour upsampling by 2, then a padded 3x3 convolution."""
    kernel = _spread(weight).flip(2, 3).transpose(0, 1)
    return F.conv_transpose2d(x, kernel, bias, stride=2, padding=1)


def conv_downsample(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """A padded 3x3 convolution, then 2x2 average pooling."""
    return F.conv2d(x, _spread(weight) / 4, bias, stride=2, padding=1)


def _spread(weight: Tensor) -> Tensor:
    """The 4x4 kernel that is the sum of a 3x3 kernel's four shifted copies."""
    return F.avg_pool2d(weight, 2, stride=1, padding=1, divisor_override=1)
