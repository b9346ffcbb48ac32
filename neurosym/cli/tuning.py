"""Tuning of memory and caches, which only a program that owns its process should do."""

import ctypes
import os
import platform
from pathlib import Path

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h
_KERNELS = "8192"


def tune_process() -> None:
    """Call it before torch is imported. What the user has set stays."""
    # oneDNN compiles a kernel for each shape, and batches of programs have more than it keeps.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", _KERNELS)
    os.environ.setdefault("LRU_CACHE_CAPACITY", _KERNELS)
    if platform.libc_ver()[0] == "glibc":
        _fault_less()


def _fault_less() -> None:
    """Otherwise glibc hands freed tensors back, and each step faults them in anew, page by page."""
    libc = ctypes.CDLL(None)
    libc.mallopt(_TRIM_THRESHOLD, 256 * 2**20)
    libc.mallopt(_MMAP_THRESHOLD, 32 * 2**20)
    if Path("/sys/kernel/mm/transparent_hugepage").is_dir():  # or torch would warn
        os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
