"""Checkpoints that are written atomically, and read without running any code."""

import time
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

import torch
from lightning.pytorch import Callback, LightningModule, Trainer
from lightning.pytorch.callbacks import Checkpoint
from lightning.pytorch.plugins.io import TorchCheckpointIO

from isl_lightning.errors import IslError
from isl_lightning.files import replacing

KEY = "isl_lightning_version"
VERSION = 1
DIVERGED = (
    "training diverged: a loss or a weight is not finite. Any checkpoint is from before that; "
    "try a lower learning rate in a new run_dir"
)


class AtomicCheckpointIO(TorchCheckpointIO):
    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: str | Path, storage_options: Any = None
    ) -> None:
        with replacing(Path(path)) as file:
            torch.save({**checkpoint, KEY: VERSION}, file)


class TimedCheckpoint(Checkpoint, ABC):
    """Saves when the schedule says so, after `minutes` without a checkpoint, and before a stop."""

    def __init__(self, minutes: float) -> None:
        self.minutes = minutes

    @abstractmethod
    def is_scheduled(self, trainer: Trainer, module: LightningModule) -> bool: ...

    @abstractmethod
    def save(self, trainer: Trainer, module: LightningModule) -> None: ...

    def on_train_start(self, *_: Any) -> None:
        self._saved_at = time.monotonic()

    def on_train_batch_end(self, trainer: Trainer, module: LightningModule, *_: Any) -> None:
        overdue = time.monotonic() - self._saved_at > 60 * self.minutes
        wanted = overdue or trainer.should_stop or trainer.received_sigterm
        scheduled = self.is_scheduled(trainer, module)
        if scheduled or trainer.strategy.reduce_boolean_decision(wanted, all=False):
            if not torch.stack([weight.isfinite().all() for weight in module.parameters()]).all():
                raise IslError(DIVERGED)
            self.save(trainer, module)
            self._saved_at = time.monotonic()


def fit_options(*callbacks: Callback) -> dict[str, Any]:
    """Trainer arguments for a run of one epoch, whose loader knows where it resumes."""
    return {
        "callbacks": list(callbacks),
        "plugins": [AtomicCheckpointIO()],
        "max_epochs": 1,
        "use_distributed_sampler": False,
        "enable_checkpointing": any(isinstance(c, Checkpoint) for c in callbacks),
        "enable_progress_bar": False,
        "enable_model_summary": False,
    }


def check_data(stored: dict[str, Any], fingerprint: str) -> None:
    if stored.get("fingerprint") != fingerprint:
        raise IslError(
            "the training data has changed since this run began; "
            "restore it, or choose another run_dir"
        )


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
