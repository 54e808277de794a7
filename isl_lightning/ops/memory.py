"""Keeping freed memory, so that a training step does not ask the system for it again."""

import ctypes
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # from malloc.h
LARGEST_KEPT = 2**27  # bytes; keeping larger tensors too leaves gigabytes of gaps in the heap


def keep_freed_memory() -> None:
    """glibc returns each large tensor to the system, which clears it page by page when reused."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        if mallopt(_MMAP_THRESHOLD, LARGEST_KEPT):  # which an older glibc refuses
            mallopt(_TRIM_THRESHOLD, 2**31 - 1)
