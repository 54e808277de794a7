"""The table that a benchmark run fills, and the timing of whole commands."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass, field
from typing import Any, NamedTuple


@dataclass
class Results:
    data: dict[str, Any] = field(default_factory=dict)
    rows: dict[str, str] = field(default_factory=dict)

    def add(self, what: str, figure: str) -> None:
        self.rows[what] = figure
        print(f"| {what} | {figure} |", flush=True)


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the peak

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes:.0f} MB"


def python(*arguments: object, threads: int | None = None) -> Cost:
    environment = os.environ | ({"OMP_NUM_THREADS": str(threads)} if threads else {})
    command, start = [sys.executable, *map(str, arguments)], time.perf_counter()
    pipes: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=environment, text=True, **pipes) as process:
        messages = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{' '.join(command)[:300]} failed: {messages[-2000:]}")
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1000)


def isl(*arguments: object, threads: int | None = None) -> Cost:
    return python("-m", "isl_lightning", *arguments, threads=threads)
