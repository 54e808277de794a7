"""A judge's run, and the cached judge that an evaluation uses when it is given none."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import cast

import torch
from lightning.pytorch import LightningModule, Trainer

from isl_lightning.checkpoints import TimedCheckpoint, fit_options, read_checkpoint
from isl_lightning.data.datamodules import ImageDataModule
from isl_lightning.data.memo import Memo
from isl_lightning.judge.module import JudgeModule, JudgeRecipe
from isl_lightning.judge.network import Judge
from isl_lightning.run_folder import RunFolder

log = logging.getLogger(__name__)

MOST_CHECKED = 40  # held-out images a class


class _Snapshots(TimedCheckpoint):
    def __init__(self, folder: RunFolder, minutes: float) -> None:
        super().__init__(minutes)
        self.folder = folder

    def is_scheduled(self, trainer: Trainer, module: LightningModule) -> bool:
        return trainer.global_step == cast(JudgeModule, module).steps

    def save(self, trainer: Trainer, module: LightningModule) -> None:
        if trainer.is_global_zero:
            cast(JudgeModule, module).judge.save(self.folder.model)
            log.info("Saved after %d of %d steps.", trainer.global_step, module.steps)
        trainer.save_checkpoint(self.folder.checkpoint, weights_only=False)


class JudgeTraining:
    """Creating one reads the data. Nothing is written to the run folder before `fit`."""

    def __init__(self, module: JudgeModule, data: ImageDataModule, seed: int) -> None:
        self.module, self.data, self.seed = module, data, seed
        data.load(module.resolution_for(data))

    def fit(
        self, folder: RunFolder, make_trainer: Callable[..., Trainer], checkpoint_minutes: float = 5
    ) -> None:
        """Train, from the folder's checkpoint if it has one, and report on held-out images."""
        data, module = self.data, self.module
        path = folder.checkpoint if folder.checkpoint.exists() else None
        if path:
            checkpoint = read_checkpoint(path)
            data.load_state_dict(checkpoint.get("data", {}))
            module.done_steps = checkpoint["global_step"]
            del checkpoint  # its file is mapped, and is about to be replaced
        trainer = make_trainer(**fit_options(_Snapshots(folder, checkpoint_minutes)))
        device = trainer.strategy.root_device
        if module.done_steps < module.steps:
            module.build(data, self.seed, device)
            trainer.fit(module, ckpt_path=path, weights_only=True)
        if trainer.is_global_zero:
            self._report(Judge.load(folder.model).to(device))

    def _report(self, judge: Judge) -> None:
        for name, split in (("validation", self.data.val), ("test", self.data.test)):
            if images := split.per_class(MOST_CHECKED):
                side = judge.about.resolution
                right = int((judge.read(images.batches(side)) == images.labels).sum())
                share = 100 * right / len(images)
                message = "Accuracy on the %s blocks of %s at %d px: %.2f%% (%d of %d)."
                log.info(message, name, judge.about.data, side, share, right, len(images))


def cached_judge(data: ImageDataModule, recipe: JudgeRecipe, device: torch.device) -> Path:
    """The model file of the judge for loaded data. It is trained on first use."""
    module = JudgeModule(recipe)

    def train(path: Path) -> None:
        log.info("Training a judge on %s at %d px, once.", data.provenance, recipe.resolution)
        module.build(data, 0, device)
        Trainer(accelerator=device.type, devices=1, logger=False, **fit_options()).fit(module)
        module.judge.save(path)

    key = ("judge", recipe.model_dump_json(), module.weights.sha256, data.provenance.model_dump())
    return Memo(data.cache_dir).file(key, train)
