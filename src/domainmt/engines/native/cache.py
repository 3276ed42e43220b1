"""Keys and values that stay where they were first written.

Each token has a slot, and a hypothesis is a list of slots. So hypotheses share their source and
their common past, and one batch holds sentences at any stage of their search.
"""

import numpy as np


class Cache:
    def __init__(self, layers: int, width: int, slots: int) -> None:
        self.stored = np.empty((layers, slots, 2 * width), np.float32)
        self._free = list(reversed(range(slots)))

    def lend(self, count: int) -> np.ndarray:
        while len(self._free) < count:
            old, (layers, slots, width) = self.stored, self.stored.shape
            self.stored = np.empty((layers, 2 * slots, width), np.float32)
            self.stored[:, :slots] = old
            self._free[:0] = reversed(range(slots, 2 * slots))
        lent = np.array(self._free[: -count - 1 : -1], np.int64)
        del self._free[len(self._free) - count :]
        return lent

    def take_back(self, slots: np.ndarray) -> None:
        self._free += slots[::-1].tolist()
