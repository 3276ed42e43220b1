"""Progress bars, on stderr."""

import sys
import threading
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

_hidden = False


def hide() -> None:
    """Show no more bars in this process."""
    global _hidden
    _hidden = True
    # tqdm's own lock is a named semaphore, which a worker that is cut short would leak.
    tqdm.set_lock(threading.RLock())


def progress(
    title: str, unit: str, items: Iterable[Any] | None = None, total: int | None = None
) -> tqdm:
    """A bar that stays away from quick work, and updates rarely when stderr is a log file."""
    interval = 0.2 if sys.stderr.isatty() else 30
    pace = {"delay": 2, "mininterval": interval, "maxinterval": 60}
    return tqdm(items, title, total, unit=f" {unit}", disable=_hidden, **pace)
