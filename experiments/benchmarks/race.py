"""Timing rivals in turns, each in a process of its own, so that none shares another's settings."""

import multiprocessing
import statistics
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import torch


class Lap(NamedTuple):
    seconds: float
    images: int
    operations: int  # floating-point ones, where they were counted


class Turns:
    """A rival calls `next` before each piece of work, and once after the last."""

    def __init__(self, pipe: Connection) -> None:
        self.pipe, self.operations = pipe, 0
        self._started: tuple[float, int] | None = None

    def next(self, images: int = 1) -> None:
        if torch.cuda.is_available():
            torch.cuda.synchronize()
        since = self._started
        self.pipe.send(since and Lap(time.perf_counter() - since[0], since[1], self.operations))
        self.pipe.recv()
        self.operations, self._started = 0, (time.perf_counter(), images)


Rival = Callable[[Turns], None]


def race(rivals: Mapping[str, Rival], laps: Sequence[int]) -> dict[str, list[list[Lap]]]:
    """Each rival's laps, in groups of the given sizes."""
    with _started(rivals) as pipes:
        found: dict[str, list[list[Lap]]] = {name: [[] for _ in laps] for name in rivals}
        for group, count in enumerate(laps):
            for _ in range(count):
                for name, pipe in pipes.items():
                    pipe.send(None)
                    found[name][group].append(pipe.recv())
    return found


@contextmanager
def _started(rivals: Mapping[str, Rival]) -> Iterator[dict[str, Any]]:
    context, pipes, processes = multiprocessing.get_context("spawn"), {}, []
    try:
        for name, rival in rivals.items():
            pipes[name], theirs = context.Pipe()
            processes.append(context.Process(target=rival, args=[Turns(theirs)]))
            processes[-1].start()
            theirs.close()
        for pipe in pipes.values():
            pipe.recv()  # it is ready
        yield pipes
    finally:
        for process in processes:
            process.kill()
            process.join()


def summary(values: Sequence[float]) -> dict[str, float]:
    return {"median": statistics.median(values), "min": min(values), "max": max(values)}


def spread(values: Sequence[float]) -> str:
    return "{median:.3g} ({min:.3g} to {max:.3g})".format(**summary(values))
