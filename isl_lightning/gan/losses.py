"""WGAN-GP (eq. 5 and 6)."""

from collections.abc import Callable

import torch
from torch import Tensor

Scorer = Callable[[Tensor], Tensor]  # from images to one score an image


def wasserstein_loss(real_scores: Tensor, fake_scores: Tensor, drift: float) -> Tensor:
    """The critic's loss without the penalty. The drift term keeps its scores near 0."""
    return fake_scores.mean() - real_scores.mean() + drift * real_scores.square().mean()


def gradient_penalty(
    critic: Scorer, real: Tensor, fake: Tensor, mix: Tensor, one_sided: bool
) -> Tensor:
    """How far the critic's slope is from 1, a share `mix` of the way from each fake to its real."""
    between = torch.lerp(fake, real, mix.view(-1, 1, 1, 1))
    excess = slope(critic, between) - 1
    # Punishing small slopes too can trap a critic whose slope points the wrong way: to turn
    # round it would have to pass through 0.
    return (excess.relu() if one_sided else excess).square().mean()


def slope(critic: Scorer, images: Tensor) -> Tensor:
    """The length of each score's gradient, which can itself be differentiated."""
    images = images.detach().requires_grad_()
    (gradient,) = torch.autograd.grad(critic(images).sum(), images, create_graph=True)
    length: Tensor = torch.linalg.vector_norm(gradient, dim=(1, 2, 3))
    return length


def generator_loss(fake_scores: Tensor) -> Tensor:
    return -fake_scores.mean()


def reconstruction_error(fake: Tensor, real: Tensor) -> Tensor:
    """The mean absolute error of the pixels, plus that of their edges. Not in the paper."""
    error = fake - real
    return error.abs().mean() + error.diff(dim=2).abs().mean() + error.diff(dim=3).abs().mean()
