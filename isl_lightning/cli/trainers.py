"""A Lightning Trainer and its loggers, from the `trainer` and `logger` configs."""

import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from lightning.fabric.plugins.environments import SLURMEnvironment, TorchElasticEnvironment
from lightning.pytorch import Callback, Trainer
from lightning.pytorch.loggers import CSVLogger, Logger, WandbLogger
from lightning.pytorch.strategies import DDPStrategy
from torch.multiprocessing.spawn import ProcessExitedException, ProcessRaisedException

from isl_lightning.cli.messages import show_messages
from isl_lightning.errors import IslError
from isl_lightning.files import digest
from isl_lightning.ops.precision import has_fast_bfloat16
from isl_lightning.run_folder import RunFolder


def launched_by_cluster() -> bool:
    """Whether `srun` or `torchrun` started one copy of this command for each rank."""
    return SLURMEnvironment.detect() or TorchElasticEnvironment.detect()


def quiet_lightning() -> None:
    """Drop its advertisements, and the advice that does not apply to this training loop."""
    for name in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    for message in (
        ".*does not have many workers",
        ".*LeafSpec",
        ".*but not used",
        ".*Grad strides",
    ):
        warnings.filterwarnings("ignore", message)


class _Messages(Callback):
    """Spawned processes start with Python's default logging."""

    def setup(self, *_: Any, **__: Any) -> None:
        show_messages()
        quiet_lightning()


def make_trainer(options: dict[str, Any], **given: Any) -> Trainer:
    options = {**options, **given}
    options["callbacks"] = [_Messages(), *options.get("callbacks", [])]
    if options["accelerator"] == "auto":  # not Apple's GPU, which this code has never run on
        options["accelerator"] = "cuda" if torch.cuda.is_available() else "cpu"
    if options["precision"] == "auto":
        device = torch.device({"gpu": "cuda"}.get(options["accelerator"], options["accelerator"]))
        usable = device.type != "cuda" or torch.cuda.is_available()
        options["precision"] = "bf16-mixed" if usable and has_fast_bfloat16(device) else "32-true"
    if str(options["precision"]) not in {"32", "32-true", "bf16-mixed"}:
        raise IslError(
            "trainer.precision must be auto, 32-true or bf16-mixed: float16 overflows here"
        )
    if (options["strategy"] == "auto" and options["devices"] != 1) or options["strategy"] == "ddp":
        options["strategy"] = DDPStrategy(
            # Lightning's other way is to run this command again, which would repeat a whole sweep.
            start_method="popen" if launched_by_cluster() else "spawn",
            # The two networks take turns, and later stages wait to be grown.
            find_unused_parameters=True,
        )
    try:
        return Trainer(**options)
    except Exception as error:  # Lightning refuses options with errors of many kinds
        raise IslError(f"trainer: {error}") from None


@contextmanager
def errors_of_ranks() -> Iterator[None]:
    """A spawned rank's error arrives as the text of its traceback; raise ours as ours again."""
    try:
        yield
    except ProcessRaisedException as error:
        name, _, message = str(error).strip().splitlines()[-1].partition(": ")
        if name.endswith(("IslError", "OSError")):
            raise IslError(message) from None
        raise
    except ProcessExitedException as error:
        raise IslError(f"a training {error}") from None


@contextmanager
def open_loggers(
    config: dict[str, Any], folder: RunFolder, sweep: Path | None
) -> Iterator[list[Logger]]:
    """CSV files always, and Weights & Biases when the config asks for it."""
    csv = CSVLogger(folder.logs, name="")
    _ = csv.version  # fixed now, so that spawned processes agree on it
    options = config["logger"].get("wandb")
    if options is None:
        yield [csv]
        return
    with wandb_run(options, config, folder, sweep) as run:
        yield [csv, WandbLogger(experiment=run, save_dir=folder.logs)]


@contextmanager
def wandb_run(
    options: dict[str, Any], config: dict[str, Any], folder: RunFolder, sweep: Path | None
) -> Iterator[Any]:
    """The folder's dashboard run. It is closed even when the job fails."""
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    import wandb

    folder.logs.mkdir(parents=True, exist_ok=True)
    # The config is written once, so its time tells this run from an earlier one in the folder.
    identity = digest(f"{folder.path.resolve()} {folder.config.stat().st_mtime_ns}")
    defaults: dict[str, Any] = {
        "id": identity,
        "resume": "allow",
        "name": f"{sweep.name}/{folder.path.name}" if sweep else folder.path.name,
        "group": sweep.name if sweep else None,
        "tags": ["synthetic"] if config["data"]["_target_"].endswith("DemoDataModule") else None,
    }
    chosen = {name: value for name, value in options.items() if value is not None}
    try:
        run = wandb.init(dir=folder.logs, config=config, **defaults | chosen)
    except (wandb.Error, ValueError, TypeError) as error:
        raise IslError(f"wandb: {error} (logger.wandb.mode=offline needs no account)") from None
    with run:
        run.define_metric("*", step_metric="images_shown")
        yield run
