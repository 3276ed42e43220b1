"""Keeping the memory that one update frees for the next."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # as in malloc.h
_KEPT_BYTES = 2**30
_LARGEST_BLOCK = 2**25  # glibc's limit; a larger block is always mapped anew


def keep_freed_memory() -> None:
    """glibc would hand it back to the system, and paging it in again slows training by a tenth."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_TRIM_THRESHOLD, _KEPT_BYTES)
        mallopt(_M_MMAP_THRESHOLD, _LARGEST_BLOCK)
