"""Keys and values that stay where they were first written.

Each token has a slot, and a hypothesis is a list of slots. So hypotheses share their source and
their common past, and one batch holds sentences at any stage of their search.
"""

from collections import deque
from contextlib import suppress

import numpy as np

from domainmt.compute import hardware

_SLOTS = 4096  # at first; only those that are used take up memory

# The arrays of caches that have gone. Paging new memory in would take a tenth of a search's time.
_spare = deque[np.ndarray](maxlen=2 * hardware.cores())


class Cache:
    def __init__(self, layers: int, width: int) -> None:
        self.stored = np.empty((layers, _SLOTS, 2 * width), np.float32)
        with suppress(IndexError):
            if (spare := _spare.pop()).shape == self.stored.shape:
                self.stored = spare
        self._free: list[int] = []
        self._used = 0

    def __del__(self) -> None:
        _spare.append(self.stored)

    def lend(self, count: int) -> np.ndarray:
        if (lacking := count - len(self._free)) > 0:
            old, (layers, slots, width) = self.stored, self.stored.shape
            if self._used + lacking > slots:
                self.stored = np.empty((layers, 2 * (self._used + lacking), width), np.float32)
                self.stored[:, : self._used] = old[:, : self._used]
            self._free += reversed(range(self._used, self._used + lacking))
            self._used += lacking
        lent = np.array(self._free[: -count - 1 : -1], np.int64)
        del self._free[len(self._free) - count :]
        return lent

    def take_back(self, slots: np.ndarray) -> None:
        self._free += slots[::-1].tolist()
