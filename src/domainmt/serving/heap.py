"""Giving a replaced model's memory back to the system. Only glibc needs to be asked."""

import ctypes
import gc
import platform

from domainmt import hardware

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_ARENA_MAX = -8


def limit_arenas() -> None:
    """Each model's new threads would spread over eight arenas a core, and each keeps tens of MB."""
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, max(2, hardware.cores()))


def release() -> None:
    gc.collect()  # models are full of reference cycles
    if _GLIBC:
        _GLIBC.malloc_trim(0)
