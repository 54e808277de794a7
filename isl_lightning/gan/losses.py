"""WGAN-GP (eq. 5 and 6). `critic` is any function from images to one score an image."""

from collections.abc import Callable

import torch
from torch import Tensor


def wasserstein_loss(real_scores: Tensor, fake_scores: Tensor, drift: float) -> Tensor:
    """The critic's loss without the penalty. The drift term keeps its scores near 0."""
    return fake_scores.mean() - real_scores.mean() + drift * real_scores.square().mean()


def gradient_penalty(
    critic: Callable[[Tensor], Tensor], real: Tensor, fake: Tensor, mix: Tensor
) -> Tensor:
    """How far the critic's slope is from 1, a share `mix` of the way from each fake to its real."""
    between = torch.lerp(fake, real, mix.view(-1, 1, 1, 1)).detach().requires_grad_()
    (slope,) = torch.autograd.grad(critic(between).sum(), between, create_graph=True)
    penalty: Tensor = (torch.linalg.vector_norm(slope, dim=(1, 2, 3)) - 1).square().mean()
    return penalty


def generator_loss(fake_scores: Tensor) -> Tensor:
    return -fake_scores.mean()
