"""A bounded number of open models."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")

LOADED = 8  # models in memory, unless a setting says otherwise


class ModelCache(Generic[T]):
    """The one that was used longest ago is dropped before another is opened, not after."""

    def __init__(self, most: int | None) -> None:
        self.most = most
        self._open: OrderedDict[str, T] = OrderedDict()
        self._lock = threading.Lock()

    def __contains__(self, key: str) -> bool:
        return key in self._open

    def get(self, key: str, open_it: Callable[[], T]) -> T:
        with self._lock:
            if key not in self._open:
                while self.most and len(self._open) >= self.most:
                    self._open.popitem(last=False)
                self._open[key] = open_it()
            self._open.move_to_end(key)
            return self._open[key]
