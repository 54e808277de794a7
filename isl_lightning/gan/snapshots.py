"""The callback that saves checkpoints, each with a sample grid and a model file."""

import math
import time
from typing import Any, cast

import torch
from lightning.pytorch import LightningModule, Trainer
from lightning.pytorch.callbacks import Checkpoint
from lightning.pytorch.loggers import WandbLogger
from PIL import Image

from isl_lightning import drawing
from isl_lightning.files import replacing
from isl_lightning.gan.module import ProgressiveGan
from isl_lightning.gan.monitor import Monitor, diverged
from isl_lightning.gan.trained import TrainedGenerator, to_picture
from isl_lightning.run_folder import RunFolder

GRID_TILES = (24, 256)  # a small vocabulary is drawn several times, a large one in part
GRID_TILE_SIDES = (96, 256)


class Snapshots(Checkpoint):
    """Saves when the schedule says so, after `minutes` without a checkpoint, and before a stop."""

    def __init__(self, folder: RunFolder, monitor: Monitor, minutes: float) -> None:
        self.folder, self.monitor, self.minutes = folder, monitor, minutes

    def on_train_start(self, *_: Any) -> None:
        self._saved_at = time.monotonic()

    def on_train_batch_end(self, trainer: Trainer, module: LightningModule, *_: Any) -> None:
        gan = cast(ProgressiveGan, module)
        overdue = time.monotonic() - self._saved_at > 60 * self.minutes
        wanted = overdue or trainer.should_stop or trainer.received_sigterm
        if gan.step.has_checkpoint or trainer.strategy.reduce_boolean_decision(wanted, all=False):
            self._save(trainer, gan)
            self._saved_at = time.monotonic()

    def _save(self, trainer: Trainer, gan: ProgressiveGan) -> None:
        self.monitor.flush(trainer, gan)
        if not torch.stack([weight.isfinite().all() for weight in gan.parameters()]).all():
            raise diverged(gan)
        if trainer.is_global_zero:
            self._export(trainer, gan)
        # Last, so that a run killed in between makes the other files again when it resumes.
        trainer.save_checkpoint(self.folder.checkpoint, weights_only=False)

    def _export(self, trainer: Trainer, gan: ProgressiveGan) -> None:
        generator, step = gan.trained(), gan.step
        generator.save(self.folder.model)
        if step.ends_stage:  # later stages go on to change the layers that this one draws with
            generator.save(self.folder.stage_model(step.stage.resolution))
        path = self.folder.samples(step.end, step.stage.resolution)
        with replacing(path) as file:
            sample_grid(generator).save(file, "PNG")
        for logger in trainer.loggers:
            if isinstance(logger, WandbLogger):
                import wandb

                logger.experiment.log({"samples": wandb.Image(str(path)), "images_shown": step.end})


def sample_grid(generator: TrainedGenerator) -> Image.Image:
    """Every class with its name, from the same latents each time."""
    classes = generator.about.classes
    repeats = math.ceil(GRID_TILES[0] / len(classes))
    labels = torch.arange(len(classes)).repeat_interleave(repeats)[: GRID_TILES[1]]
    images = generator.draw(labels, torch.Generator().manual_seed(0))
    tiles = []
    for image, label in zip(images, labels.tolist(), strict=True):
        tile = drawing.enlarge(to_picture(image), GRID_TILE_SIDES[0])
        tile.thumbnail((GRID_TILE_SIDES[1],) * 2)
        tiles.append(drawing.caption(tile, classes[label]))
    return drawing.grid(tiles, math.ceil(math.sqrt(len(tiles) * 4 / 3)))
