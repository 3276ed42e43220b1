"""One thread that takes the small searches of all engines forward, a step at a time.

A step reads all of a decoder's weights, however few its sentences, and threads that make small
steps mostly wait on one another. So callers with the same model and settings share their steps.
"""

import threading
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import NamedTuple

import torch

from domainmt.models.codec import Ids
from domainmt.translation.engines.base import Hypotheses


class Order(NamedTuple):
    source: Ids
    found: Future[Hypotheses]


# Takes what it has room for from the orders that wait, and makes a step.
Advance = Callable[[deque[Order]], None]


@dataclass
class _Line:
    advance: Advance
    waiting: deque[Order] = field(default_factory=deque)
    unanswered: list[Order] = field(default_factory=list)
    credit: int = 0  # the turns that its sentences have waited, in sum


def use_one_thread() -> None:
    """A worker for each core is about twice as fast as one worker on them all."""
    torch.get_num_threads()  # a thread's first use of torch would undo the setting
    torch.set_num_threads(1)


class Turns:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._lines: dict[Hashable, _Line] = {}
        self._running = False

    def search(
        self, key: Hashable, begin: Callable[[], Advance], sources: Sequence[Ids]
    ) -> list[Hypotheses]:
        """Join the search that runs under this key, or begin one."""
        try:
            return self._join(key, begin, sources)
        except Exception:  # alone, so that only the one at fault fails
            return self._join(object(), begin, sources)

    def _join(
        self, key: Hashable, begin: Callable[[], Advance], sources: Sequence[Ids]
    ) -> list[Hypotheses]:
        orders = [Order(source, Future()) for source in sources]
        with self._lock:
            if not self._running:
                # Python aborts if it exits while a daemon is inside torch.
                threading.Thread(target=self._run, daemon=False).start()
                self._running = True
            if key not in self._lines:
                self._lines[key] = _Line(begin())
            self._lines[key].waiting += orders
            self._lines[key].unanswered += orders
        return [order.found.result() for order in orders]

    def _run(self) -> None:
        use_one_thread()
        while self._take_turn():
            pass

    def _take_turn(self) -> bool:
        """The line with the most credit goes, so that steps are full and none starves."""
        with self._lock:
            if not self._lines:
                self._running = False
                return False
            for line in self._lines.values():
                line.credit += len(line.unanswered)
            key, line = max(self._lines.items(), key=lambda item: item[1].credit)
            line.credit = 0
        failure = None
        try:
            line.advance(line.waiting)
        except Exception as error:
            failure = error
        with self._lock:
            line.unanswered = [order for order in line.unanswered if not order.found.done()]
            if failure:
                for order in line.unanswered:
                    order.found.set_exception(failure)
            if failure or not line.unanswered:
                del self._lines[key]
        return True
