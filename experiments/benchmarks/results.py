"""The table that a benchmark run fills, and the timing of whole commands."""

import os
import subprocess
import sys
from dataclasses import dataclass, field
from typing import Any, NamedTuple

# Through a small process, as a child's peak memory starts from its parent's.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run([sys.executable, *sys.argv[1:]], stdout=subprocess.DEVNULL, check=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(time.perf_counter() - start, peak / (1e3 if sys.platform == "linux" else 1e6))
"""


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
    command = [sys.executable, "-c", _MEASURE, *map(str, arguments)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{str(arguments)[:300]} failed: {done.stderr[-2000:]}")
    return Cost(*map(float, done.stdout.split()))


def isl(*arguments: object, threads: int | None = None) -> Cost:
    return python("-m", "isl_lightning", *arguments, threads=threads)
