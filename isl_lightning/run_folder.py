"""Where a run keeps its files, and the rule that one folder holds one run."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout

from isl_lightning import model_file
from isl_lightning.errors import IslError, some_of
from isl_lightning.files import write

# Settings that cannot change the weights, and so may differ when a run is resumed.
FREE_SETTINGS = (
    "run_dir",
    "logger",
    "checkpoint_minutes",
    "data.workers",
    "data.cache_dir",
    "data.cache_gb",
    "trainer.max_time",
    "trainer.log_every_n_steps",
)


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def config(self) -> Path:
        return self.path / "config.yaml"

    @property
    def checkpoint(self) -> Path:
        return self.path / "checkpoints" / "last.ckpt"

    @property
    def model(self) -> Path:
        return self.path / model_file.NAME

    @property
    def best_checkpoint(self) -> Path:
        return self.path / "checkpoints" / "best.ckpt"

    @property
    def best_model(self) -> Path:
        return self.path / "best.safetensors"

    @property
    def logs(self) -> Path:
        return self.path / "logs"

    def stage_model(self, resolution: int) -> Path:
        return self.path / "stages" / f"{resolution}px.safetensors"

    def samples(self, images_shown: int, resolution: int) -> Path:
        return self.path / "samples" / f"{images_shown:09d}_{resolution}px.png"

    def read_config(self) -> dict[str, Any]:
        try:
            config = yaml.safe_load(self.config.read_bytes())
        except yaml.YAMLError:
            config = None
        if not isinstance(config, dict):
            raise IslError(f"{self.config} is not the config of an isl-lightning run")
        return config

    def write_config(self, config: Mapping[str, Any]) -> None:
        write(self.config, yaml.safe_dump(config, sort_keys=False, allow_unicode=True).encode())

    def check(self, config: Mapping[str, Any]) -> None:
        """Refuse the folder unless it holds no run, or a run with this config."""
        if not self.config.exists():
            for path in (self.checkpoint, self.model):
                if path.exists():
                    raise IslError(f"{path} is not from a run of ours; choose another run_dir")
            return
        stored, given = dict(flatten(self.read_config())), dict(flatten(config))
        changes = [
            f"{key} was {stored.get(key)}, is now {given.get(key)}"
            for key in {**stored, **given}
            if stored.get(key) != given.get(key)
        ]
        if changes:
            raise IslError(
                f"{self.path} holds a run with another config ({some_of(changes, 3)}); "
                "repeat its command to resume it, or choose another run_dir"
            )

    @contextmanager
    def claim(self, config: Mapping[str, Any]) -> Iterator[None]:
        """Keep other processes out of the folder, and record the config in it."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / ".lock").acquire(timeout=0)
        except Timeout:
            raise IslError(f"another process is training in {self.path}") from None
        with lock:
            self.check(config)
            if not self.config.exists():
                self.write_config(config)
            yield


def flatten(config: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The settings that decide a run's weights, under their dotted keys."""
    for name, value in config.items():
        key = f"{prefix}{name}"
        if key in FREE_SETTINGS:
            continue
        if isinstance(value, Mapping):
            yield from flatten(value, f"{key}.")
        else:
            yield key, value
