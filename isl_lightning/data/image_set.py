"""A split's labelled images, at any resolution."""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.utils.data import Dataset

from isl_lightning.data.shards import Shard
from isl_lightning.files import digest


class ImageSet:
    def __init__(
        self, shards: Sequence[Shard], members: Sequence[tuple[int, int]], classes: Sequence[str]
    ) -> None:
        self.shards, self.members = shards, members
        label_of = [classes.index(shard.group.text) for shard in shards]
        self.labels = torch.tensor([label_of[shard] for shard, _ in members], dtype=torch.long)

    def __len__(self) -> int:
        return len(self.members)

    def images(self, indices: Iterable[int], side: int) -> Tensor:
        """uint8, (images, 3, side, side)."""
        rows = (self.members[index] for index in indices)
        pixels = bytearray().join(self.shards[shard].pixels(row, side) for shard, row in rows)
        return (
            torch.frombuffer(pixels, dtype=torch.uint8).view(-1, side, side, 3).permute(0, 3, 1, 2)
        )

    @cached_property
    def fingerprint(self) -> str:
        """Changes with any image, its class or its place, but not when the files are moved."""
        rows = ((self.shards[shard], row) for shard, row in self.members)
        return digest("".join(shard.group.text + shard.frames[row].digest for shard, row in rows))


class Request(NamedTuple):
    """`size` images from position `start` of the endless stream of training images."""

    start: int
    size: int
    side: int


class Stream(Dataset[tuple[Tensor, Tensor]]):
    """One shuffled epoch after another. It has no state, so a resumed run reads the same."""

    def __init__(self, images: ImageSet, seed: int) -> None:
        self.images, self.seed = images, seed

    def __getitem__(self, request: Request) -> tuple[Tensor, Tensor]:
        count = len(self.images)
        places = (divmod(request.start + offset, count) for offset in range(request.size))
        indices = [int(_epoch_order(self.seed, epoch, count)[place]) for epoch, place in places]
        return self.images.images(indices, request.side), self.images.labels[indices]


@lru_cache(maxsize=2)
def _epoch_order(seed: int, epoch: int, count: int) -> NDArray[np.int64]:
    return np.random.default_rng([seed, epoch]).permutation(count)
