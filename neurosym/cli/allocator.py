"""Tuning of the C allocator, which only a program that owns its process should do."""

import ctypes
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


def keep_freed_memory() -> None:
    """Otherwise glibc hands freed tensors back, and each training step faults them in anew."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_TRIM_THRESHOLD, 256 * 2**20)
        libc.mallopt(_MMAP_THRESHOLD, 32 * 2**20)
