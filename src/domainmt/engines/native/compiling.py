"""Numba compiles the arithmetic on first use, and keeps the result. It runs without the GIL."""

from collections.abc import Callable
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

_Function = TypeVar("_Function", bound=Callable[..., Any])

_SOURCES = ("compiling", "kernels", "layers", "network", "products", "tiles")
_EDITION = sha256(
    b"".join(Path(__file__).with_stem(name).read_bytes() for name in _SOURCES)
).hexdigest()[:8]

_jit = partial(numba.njit, nogil=True, fastmath=True, error_model="numpy", no_cfunc_wrapper=True)


def compiled(function: _Function) -> _Function:
    """For a function that Python calls."""
    # Numba's cache would overlook a change to a called function that is in another file.
    function.__qualname__ += f"_{_EDITION}"
    try:
        return cast(_Function, _jit(cache=True)(function))
    except RuntimeError:  # no folder can be written to
        return cast(_Function, _jit()(function))


def inlined(function: _Function) -> _Function:
    """For a function that compiled code calls.

    Each caller has a copy, whose sums may be in an order of their own. A real call would go to the
    copy that was loaded first, and the first run's results would differ from those of later ones.
    """
    return cast(_Function, _jit(forceinline=True, no_cpython_wrapper=True)(function))
