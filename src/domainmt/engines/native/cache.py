"""Keys and values that stay where they were first written.

Each token has a slot, and a hypothesis is a list of slots. So hypotheses share their source and
their common past, and one batch holds sentences at any stage of their search.
"""

import numpy as np


class Cache:
    def __init__(self, layers: int, width: int, slots: int) -> None:
        self.stored = np.empty((layers, slots, 2 * width), np.float32)
        self._free = list(reversed(range(slots)))

    def lend(self) -> int:
        if not self._free:
            old, (layers, slots, width) = self.stored, self.stored.shape
            self.stored = np.empty((layers, 2 * slots, width), np.float32)
            self.stored[:, :slots] = old
            self._free += reversed(range(slots, 2 * slots))
        return self._free.pop()

    def take_back(self, slots: list[int]) -> None:
        self._free += reversed(slots)


class Lease:
    """The slots of one sentence, which are given back together."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._slots: list[int] = []

    def slot(self) -> int:
        self._slots.append(self._cache.lend())
        return self._slots[-1]

    def end(self) -> None:
        self._cache.take_back(self._slots)
