"""The generator and the critic. Images are (batch, 3, side, side), from -1 to 1."""

import math
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from isl_lightning.gan.architecture import RESOLUTIONS, Architecture
from isl_lightning.gan.class_layers import ClassMap, ClassMotion
from isl_lightning.gan.layers import (
    Scaled,
    SelfAttention,
    append_deviation,
    conv_downsample,
    dense,
    fade,
    leaky,
    pixel_norm,
    same_conv,
    upsample_conv,
)
from isl_lightning.ops.precision import widen


def _attention_at(architecture: Architecture, resolution: int) -> nn.Module:
    if resolution not in architecture.attention:
        return nn.Identity()
    return SelfAttention(architecture.width(resolution), architecture.attention_keys)


class GeneratorStage(nn.Module):
    """Upsampling, then two convolutions with the attention between them."""

    def __init__(self, architecture: Architecture, classes: int, resolution: int) -> None:
        super().__init__()
        below, width = architecture.width(resolution // 2), architecture.width(resolution)
        standardise = architecture.weights == "standardised"
        self.first = Scaled(upsample_conv, (width, below, 3, 3), standardise=standardise)
        has_map = resolution in architecture.class_maps
        self.class_map = ClassMap(classes, resolution, width) if has_map else None
        self.attention = _attention_at(architecture, resolution)
        self.second = Scaled(same_conv, (width, width, 3, 3), standardise=standardise)
        self.to_rgb = Scaled(same_conv, (3, width, 1, 1), gain=1)
        learned = architecture.learned_alpha and resolution > 8
        self.alpha_logit = nn.Parameter(torch.tensor(-2.0)) if learned else None

    def forward(self, x: Tensor, labels: Tensor) -> Tensor:
        x = pixel_norm(leaky(self.first(x)))
        x = self.attention(self.class_map(x, labels) if self.class_map else x)
        return pixel_norm(leaky(self.second(x)))

    def image(self, x: Tensor) -> Tensor:
        return widen(self.to_rgb(x)).tanh()


class Generator(nn.Module):
    """Draws a class from a latent, at any stage up to `resolution`."""

    def __init__(self, architecture: Architecture, classes: int, resolution: int) -> None:
        super().__init__()
        self.architecture = architecture
        self.embedding = nn.Embedding(classes, architecture.embedding_size)
        inputs = architecture.latent_size + architecture.embedding_size
        self.stem = dense(inputs, 4 * 4 * architecture.width(4))
        sizes = classes, architecture.latent_size, architecture.width(4)
        self.motion = ClassMotion(*sizes) if architecture.class_motion else None
        self.stages = nn.ModuleList(
            GeneratorStage(architecture, classes, r)
            for r in architecture.resolutions
            if r <= resolution
        )

    def forward(self, latents: Tensor, labels: Tensor, resolution: int, alpha: float) -> Tensor:
        x = self.stem(torch.cat([latents, self.embedding(labels)], 1))
        x = leaky(x + self.motion.of_stem(latents, labels).to(x.dtype) if self.motion else x)
        x = pixel_norm(x.unflatten(1, (4, 4, -1)).permute(0, 3, 1, 2))  # channels last
        stages = _grown(self.stages, resolution)
        first = x = stages[0](x, labels)
        for stage in stages[1:]:
            before, x = x, stage(x, labels)
        image: Tensor = stages[-1].image(x)
        if (logit := stages[-1].alpha_logit) is not None or alpha < 1:
            image = fade(
                stages[-2].image(before), image, alpha if logit is None else logit.sigmoid()
            )
        return self.motion.warp(image, first, latents, labels) if self.motion else image

    def weights_up_to(self, resolution: int) -> dict[str, Tensor]:
        """The state of a generator that ends at `resolution`."""
        later = range(len(_grown(self.stages, resolution)), len(self.stages))
        ungrown = tuple(f"stages.{index}." for index in later)
        return {name: w for name, w in self.state_dict().items() if not name.startswith(ungrown)}


class CriticStage(nn.Module):
    """The mirror image of a generator's stage."""

    def __init__(self, architecture: Architecture, classes: int, resolution: int) -> None:
        super().__init__()
        below, width = architecture.width(resolution // 2), architecture.width(resolution)
        standardise = architecture.weights == "standardised"
        plane = architecture.conditioning == "plane"
        self.to_plane = dense(classes, resolution**2, gain=1) if plane else None
        self.from_rgb = Scaled(same_conv, (width, 3 + plane, 1, 1))
        self.first = Scaled(same_conv, (width, width, 3, 3), standardise=standardise)
        self.attention = _attention_at(architecture, resolution)
        self.second = Scaled(conv_downsample, (below, width, 3, 3), standardise=standardise)

    def forward(self, x: Tensor) -> Tensor:
        return leaky(self.second(self.attention(leaky(self.first(x)))))

    def features(self, images: Tensor, embedded: Tensor) -> Tensor:
        if self.to_plane is not None:
            images = torch.cat([images, self.to_plane(embedded).view_as(images[:, :1])], 1)
        return leaky(self.from_rgb(images.contiguous(memory_format=torch.channels_last)))


class Critic(nn.Module):
    """Scores how real an image of a class looks, at any stage up to `resolution`.

    It learns the class from an extra image plane, or by projection onto the class's embedding.
    As ACGAN's `classifier` it is not told the class, and names it instead.
    """

    def __init__(self, architecture: Architecture, classes: int, resolution: int) -> None:
        super().__init__()
        architecture = architecture.of_critic
        width = architecture.width(4)
        standardise = architecture.weights == "standardised"
        self.conditioning = architecture.conditioning
        self.embedding = nn.Embedding(classes, classes if self.conditioning == "plane" else width)
        self.stages = nn.ModuleList(
            CriticStage(architecture, classes, r)
            for r in architecture.resolutions
            if r <= resolution
        )
        self.last = Scaled(same_conv, (width, width + 1, 3, 3), standardise=standardise)
        self.summary = dense(4 * 4 * width, width)  # a 4x4 convolution with one position
        self.score = dense(width, 1, gain=1)

    def forward(self, images: Tensor, labels: Tensor, alpha: float, groups: int = 1) -> Tensor:
        """`images` may be `groups` equal batches joined; each scores as it would alone."""
        return self.scores(self.summarise(images, labels, alpha, groups), labels)

    def summarise(self, images: Tensor, labels: Tensor, alpha: float, groups: int = 1) -> Tensor:
        embedded = self.embedding(labels)
        *earlier, last = _grown(self.stages, images.shape[2])
        x = last(last.features(images, embedded))
        if alpha < 1:
            x = torch.lerp(earlier[-1].features(F.avg_pool2d(images, 2), embedded), x, alpha)
        for stage in reversed(earlier):
            x = stage(x)
        x = leaky(self.last(append_deviation(x, groups)))
        return widen(leaky(self.summary(x.permute(0, 2, 3, 1).flatten(1))))

    def scores(self, summary: Tensor, labels: Tensor) -> Tensor:
        with torch.autocast(summary.device.type, enabled=False):  # losses subtract scores
            scores: Tensor = self.score(summary).squeeze(1)
            if self.conditioning == "projection":
                scores = scores + self.logits(summary).gather(1, labels[:, None]).squeeze(1)
        return scores

    def logits(self, summary: Tensor) -> Tensor:
        return widen(F.linear(summary, self.embedding.weight) / math.sqrt(summary.shape[1]))


def _grown(stages: nn.ModuleList, resolution: int) -> list[Any]:
    """The stages from 8 px up to `resolution`."""
    return list(stages)[: RESOLUTIONS.index(resolution) + 1]
