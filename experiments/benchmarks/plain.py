"""The published model written the obvious way: the oracle that the fast code must match.

It shares no code with the package. It reads the package's weights by name, so that both compute
with the same numbers. Attention is the full N x N map, and second derivatives are autograd's.
"""

import math
from collections.abc import Iterable, Mapping

import torch
import torch.nn.functional as F
from torch import Tensor

Weights = Mapping[str, Tensor]


def attention(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    return torch.softmax(queries @ keys.mT, dim=-1) @ values


def linear(w: Weights, name: str, x: Tensor, gain: float = math.sqrt(2)) -> Tensor:
    weight = w[f"{name}.weight"]
    return F.linear(x, weight * gain / math.sqrt(weight.shape[1]), w[f"{name}.bias"])


def conv(w: Weights, name: str, x: Tensor, gain: float = math.sqrt(2)) -> Tensor:
    weight = w[f"{name}.weight"]
    if weight.shape[-1] == 3:  # eq. 2
        mean = weight.mean((1, 2, 3), keepdim=True)
        variance = weight.var((1, 2, 3), keepdim=True, correction=0)
        weight = (weight - mean) / torch.sqrt(variance + 1e-5)
    weight = weight * gain / math.sqrt(weight[0].numel())
    return F.conv2d(x, weight, w[f"{name}.bias"], padding=weight.shape[-1] // 2)


def self_attention(w: Weights, name: str, x: Tensor) -> Tensor:
    if f"{name}.gain" not in w:
        return x
    positions, gain = x.flatten(2).mT, len(w[f"{name}.query.bias"]) ** -0.25
    attended = attention(
        linear(w, f"{name}.query", positions, gain),
        linear(w, f"{name}.key", positions, gain),
        linear(w, f"{name}.value", positions, 1),
    )
    return x + w[f"{name}.gain"] * F.relu(attended).mT.reshape(x.shape)


def leaky(x: Tensor) -> Tensor:
    return F.leaky_relu(x, 0.2)


def pixel_norm(x: Tensor) -> Tensor:
    return x / torch.sqrt(x.square().mean(1, keepdim=True) + 1e-8)


def upsample(x: Tensor) -> Tensor:
    return F.interpolate(x, scale_factor=2, mode="nearest")


def generator(w: Weights, latents: Tensor, labels: Tensor, resolution: int, alpha: float) -> Tensor:
    x = linear(w, "stem", torch.cat([latents, w["embedding.weight"][labels]], 1))
    x = pixel_norm(leaky(x).view(len(x), 4, 4, -1).permute(0, 3, 1, 2).contiguous())
    last = int(math.log2(resolution)) - 3
    for stage in range(last + 1):
        previous = x
        x = pixel_norm(leaky(conv(w, f"stages.{stage}.first", upsample(x))))
        x = self_attention(w, f"stages.{stage}.attention", x)
        x = pixel_norm(leaky(conv(w, f"stages.{stage}.second", x)))
    image = torch.tanh(conv(w, f"stages.{last}.to_rgb", x, 1))
    if alpha == 1:
        return image
    before = torch.tanh(conv(w, f"stages.{last - 1}.to_rgb", previous, 1))
    return (1 - alpha) * upsample(before) + alpha * image


def critic(w: Weights, images: Tensor, labels: Tensor, alpha: float) -> Tensor:
    def from_rgb(stage: int, images: Tensor) -> Tensor:
        plane = linear(w, f"stages.{stage}.to_plane", w["embedding.weight"][labels], 1)
        joined = torch.cat([images, plane.view(-1, 1, *images.shape[2:])], 1)
        return leaky(conv(w, f"stages.{stage}.from_rgb", joined))

    last = int(math.log2(images.shape[-1])) - 3
    x = from_rgb(last, images)
    for stage in range(last, -1, -1):
        x = leaky(conv(w, f"stages.{stage}.first", x))
        x = self_attention(w, f"stages.{stage}.attention", x)
        x = leaky(F.avg_pool2d(conv(w, f"stages.{stage}.second", x), 2))
        if stage == last and alpha < 1:
            x = (1 - alpha) * from_rgb(last - 1, F.avg_pool2d(images, 2)) + alpha * x
    deviation = torch.sqrt(x.var(0, correction=0) + 1e-8).mean()
    x = leaky(conv(w, "last", torch.cat([x, deviation.expand(len(x), 1, 4, 4)], 1)))
    x = leaky(linear(w, "summary", x.permute(0, 2, 3, 1).flatten(1)))
    return linear(w, "score", x, 1).squeeze(1)


def critic_loss(
    w: Weights, real: Tensor, fake: Tensor, labels: Tensor, alpha: float, mix: Tensor
) -> Tensor:
    """Eq. 5, with the drift term."""
    if alpha < 1:
        real = (1 - alpha) * upsample(F.avg_pool2d(real, 2)) + alpha * real
    real_scores, fake_scores = critic(w, real, labels, alpha), critic(w, fake, labels, alpha)
    mix = mix.view(-1, 1, 1, 1)
    between = (mix * real + (1 - mix) * fake).requires_grad_()
    scores = critic(w, between, labels, alpha)
    (slope,) = torch.autograd.grad(scores.sum(), between, create_graph=True)
    penalty = (slope.flatten(1).norm(dim=1) - 1).square().mean()
    drift = real_scores.square().mean()
    return fake_scores.mean() - real_scores.mean() + 10 * penalty + 0.001 * drift


def adam(weights: Iterable[Tensor]) -> torch.optim.Adam:
    return torch.optim.Adam(weights, 1e-3, (0.0, 0.99))


def descend(optimizer: torch.optim.Optimizer, loss: Tensor) -> None:
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
