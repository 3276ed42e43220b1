"""Numba compiles the arithmetic on first use, and keeps the result. It runs without the GIL."""

import inspect
import logging
import sys
from collections.abc import Callable
from functools import cache, partial
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

log = logging.getLogger(__name__)

_Function = TypeVar("_Function", bound=Callable[..., Any])

_jit = partial(numba.njit, nogil=True, fastmath=True, error_model="numpy", no_cfunc_wrapper=True)


def compiled(function: _Function, signature: Any = None) -> _Function:
    """For a function that Python calls. With a `signature` it is compiled at once, and only so."""
    # Numba's cache would overlook a change to a called function that is in another file.
    function.__qualname__ += f"_{_edition(Path(inspect.getfile(function)).parent)}"
    try:
        return cast(_Function, _jit(signature, cache=True)(function))
    except RuntimeError:  # no folder can be written to
        return cast(_Function, _jit(signature)(function))


def inlined(function: _Function) -> _Function:
    """For a function that compiled code calls.

    Each caller has a copy, whose sums may be in an order of their own. A real call would go to the
    copy that was loaded first, and the first run's results would differ from those of later ones.
    """
    return cast(_Function, _jit(forceinline=True, no_cpython_wrapper=True)(function))


@cache
def _edition(folder: Path) -> str:
    files = sorted({*folder.glob("*.py"), *Path(__file__).parent.glob("*.py")})
    sources = (file.read_bytes() for file in files)
    shared = (text for text in sources if b"@inlined" in text or b"llvmlite" in text)
    return sha256(b"".join(shared)).hexdigest()[:8]


class _Announcer(event.Listener):
    told = False

    def on_start(self, started: Any) -> None:
        if not self.told and started.data["dispatcher"].__module__.startswith("domainmt."):
            self.told = True
            log.info("Compiling for this processor. That happens once, and takes up to a minute.")

    def on_end(self, ended: Any) -> None:
        pass


def _spare_scipy() -> None:
    """Numba imports it only to learn whether it is there, which takes a tenth of a first start."""
    if (probed := "scipy.linalg.cython_blas") not in sys.modules:
        sys.modules[probed] = cast(Any, None)
        try:
            import_module("numba.np.arraymath")
        finally:
            del sys.modules[probed]


_spare_scipy()
event.register("numba:compile", _Announcer())
