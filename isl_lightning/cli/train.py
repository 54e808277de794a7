"""`isl train` and `train.py`."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from pydantic import Field, PositiveFloat, ValidationError

from isl_lightning.cli.configs import create, explain, run_with_hydra
from isl_lightning.errors import IslError
from isl_lightning.run_folder import RunFolder
from isl_lightning.settings import Settings

log = logging.getLogger(__name__)


class _Run(Settings):
    seed: Annotated[int, Field(ge=0, lt=2**32)]
    checkpoint_minutes: PositiveFloat


def train(arguments: Sequence[str]) -> None:
    run_with_hydra("train", _job, arguments)


def _job(config: dict[str, Any]) -> None:
    from isl_lightning.cli import trainers
    from isl_lightning.gan.training import GanTraining

    trainers.quiet_lightning()
    try:
        run = _Run(**{name: config[name] for name in _Run.model_fields})
    except ValidationError as error:
        raise IslError(explain(error)) from None
    folder, sweep = _folder(config)
    _make_paths_absolute(config["data"])
    folder.check(config)
    gan, data, schedule = (create(config, key) for key in ("model", "data", "schedule"))
    layout = trainers.make_trainer(config["trainer"], logger=False)
    training = GanTraining(gan, data, schedule, run.seed)
    training.check_processes(layout.world_size)

    with ExitStack() as stack:
        if layout.is_global_zero:
            stack.enter_context(folder.claim(config))
            log.info("Run folder: %s (add run_dir=%s to resume it)", folder.path, config["run_dir"])
        mine = config if layout.is_global_zero else {**config, "logger": {}}
        loggers = stack.enter_context(trainers.open_loggers(mine, folder, sweep))
        stack.enter_context(trainers.errors_of_ranks())
        make_trainer = partial(trainers.make_trainer, config["trainer"], logger=loggers)
        training.fit(folder, make_trainer, run.checkpoint_minutes)
    log.info("Model: %s", folder.model)


def _folder(config: dict[str, Any]) -> tuple[RunFolder, Path | None]:
    """The job's folder, and the sweep's if there is one."""
    hydra, path = HydraConfig.get(), Path(str(config["run_dir"])).expanduser()
    if hydra.mode == RunMode.MULTIRUN:
        return RunFolder(path / hydra.sweep.subdir), path
    return RunFolder(path), None


def _make_paths_absolute(data: dict[str, Any]) -> None:
    """So that the recorded config means the same from any working directory."""

    def absolute(path: Any) -> Any:
        if isinstance(path, list):
            return [absolute(item) for item in path]
        return None if path is None else str(Path(str(path)).expanduser().absolute())

    for key in data.keys() & {"root", "labels", "cache_dir"}:
        data[key] = absolute(data[key])
