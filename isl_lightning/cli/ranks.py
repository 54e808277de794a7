"""Starting one process for each device, as `srun` or `torchrun` would.

Lightning's own launcher runs the whole command again, which in a sweep repeats every job.
"""

import logging
import os
from collections.abc import Callable

import torch
from lightning.pytorch import Trainer
from lightning.pytorch.strategies import DDPStrategy
from torch.multiprocessing.spawn import ProcessExitedException, ProcessRaisedException, spawn

from isl_lightning.errors import IslError


def port_for_ranks(layout: Trainer) -> int | None:
    """Where the ranks will meet, or None when there are none for this process to start."""
    strategy = layout.strategy
    cluster = strategy.cluster_environment if isinstance(strategy, DDPStrategy) else None
    return None if cluster is None or cluster.creates_processes_externally else cluster.main_port


def run_ranks(work: Callable[[], None], count: int, port: int) -> None:
    logging.getLogger("torch.multiprocessing.spawn").setLevel(logging.ERROR)
    try:
        spawn(_rank, (work, port, max(1, torch.get_num_threads() // count)), count)
    except ProcessRaisedException as error:
        # A rank's error arrives as the text of its traceback. Ours are raised as ours again.
        name, _, message = str(error).strip().splitlines()[-1].partition(": ")
        if name.endswith(("IslError", "OSError")):
            raise IslError(message) from None
        raise
    except ProcessExitedException as error:
        raise IslError(f"training {error}") from None


def _rank(local_rank: int, work: Callable[[], None], port: int, threads: int) -> None:
    os.environ.update(LOCAL_RANK=str(local_rank), MASTER_PORT=str(port))
    torch.set_num_threads(threads)
    work()
    if torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()
