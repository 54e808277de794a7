"""Checkpoints that are written atomically, and read without running any code."""

from pathlib import Path
from typing import Any

import torch
from lightning.pytorch.plugins.io import TorchCheckpointIO

from isl_lightning.errors import IslError
from isl_lightning.files import replacing

KEY = "isl_lightning_version"
VERSION = 1


class AtomicCheckpointIO(TorchCheckpointIO):
    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: str | Path, storage_options: Any = None
    ) -> None:
        with replacing(Path(path)) as file:
            torch.save({**checkpoint, KEY: VERSION}, file)


def read_checkpoint(path: Path) -> dict[str, Any]:
    """A checkpoint of ours. Its tensors stay on the disk until they are used."""
    try:
        checkpoint: dict[str, Any] = torch.load(path, "cpu", weights_only=True, mmap=True)
        version = int(checkpoint[KEY])
    except Exception:  # an unpickler can fail in any way on a file that is something else
        raise IslError(
            f"{path} is not an isl-lightning checkpoint; move it away or choose another run_dir"
        ) from None
    if version > VERSION:
        raise IslError(f"{path} has format version {version}; upgrade isl-lightning to open it")
    return checkpoint
