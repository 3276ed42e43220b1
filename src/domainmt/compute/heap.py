"""When freed memory goes back to the system. Only glibc needs to be told."""

import ctypes
import gc
import platform

from domainmt.compute import hardware

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -2, -3, -8  # as in malloc.h
_KEPT_BYTES = 2**30
_LARGEST_BLOCK = 2**25  # glibc's limit; a larger block is always mapped anew
_THREAD_HEAP = 2**26  # a thread's heaps have this size, and an empty one stays only as padding


def keep_freed() -> None:
    """For training, which paging the same memory in for each update slows by up to a third."""
    if _GLIBC:
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, _KEPT_BYTES)
        _GLIBC.mallopt(_M_MMAP_THRESHOLD, _LARGEST_BLOCK)
        _GLIBC.mallopt(_M_TOP_PAD, _THREAD_HEAP)


def limit_arenas() -> None:
    """Each model's new threads would spread over eight arenas a core, and each keeps tens of MB."""
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, max(2, hardware.cores()))


def release() -> None:
    gc.collect()  # models are full of reference cycles
    if _GLIBC:
        _GLIBC.malloc_trim(0)
