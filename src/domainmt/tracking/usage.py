"""The machine's load while a stage runs, under the names of MLflow's system metrics.

MLflow's own monitor writes straight to the store, on which a stage must not depend.
"""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count

import psutil

_SECONDS = 10.0


@contextmanager
def watching(record: Callable[[dict[str, float], int], None]) -> Iterator[None]:
    """Give `record` a sample, and its number, every few seconds until the block ends."""
    ended = threading.Event()

    def watch() -> None:
        psutil.cpu_percent()  # each call measures from the last one
        for step in count(1):
            if ended.wait(_SECONDS):
                return
            with suppress(OSError):  # a full disk is for the stage to report
                record({f"system/{name}": value for name, value in _sample()}, step)

    thread = threading.Thread(target=watch, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


def _sample() -> Iterator[tuple[str, float]]:
    yield "cpu_utilization_percentage", psutil.cpu_percent()
    yield "system_memory_usage_megabytes", psutil.virtual_memory().used / 1e6
    cuda = sys.modules.get("torch.cuda")  # which may still be being imported
    if cuda and getattr(cuda, "is_initialized", bool)():
        gpu = cuda.current_device()  # to ask after another would take memory on it
        free, total = cuda.mem_get_info(gpu)
        yield f"gpu_{gpu}_memory_usage_megabytes", (total - free) / 1e6
        with suppress(ImportError, RuntimeError):  # it needs nvidia-ml-py
            yield f"gpu_{gpu}_utilization_percentage", cuda.utilization(gpu)
