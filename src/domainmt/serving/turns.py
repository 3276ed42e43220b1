"""Who gets the interpreter and the cores, so that the models' batches fill."""

import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")

_PATIENCE = 0.1  # seconds, after which a request no longer waits for a long one
_NICER = 10


class Turns:
    """Requests do their work in Python one at a time.

    Side by side they would hand the GIL on at every regular expression, and all be late.
    """

    def __init__(self) -> None:
        self._lock, self._own = threading.Lock(), threading.local()

    def run(self, job: Callable[..., T], *arguments: Any) -> T:
        self._take()
        try:
            return job(*arguments)
        finally:
            self._give()

    def wait(self, job: Callable[..., T], *arguments: Any) -> T:
        """Within `run`, for a job that other threads do."""
        self._give()
        try:
            return job(*arguments)
        finally:
            self._take()

    def _take(self) -> None:
        self._own.held = self._lock.acquire(timeout=_PATIENCE)

    def _give(self) -> None:
        if vars(self._own).pop("held", False):
            self._lock.release()


def give_way() -> None:
    """For a thread that decodes: a step costs nearly the same, however few sentences are ready."""
    if sys.platform == "linux":  # elsewhere, the whole process would
        with suppress(OSError):
            os.nice(_NICER)
