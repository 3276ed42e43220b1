"""Worker threads that gather the orders of many callers into batches, and give those turns."""

import math
import threading
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Protocol


class Abandoned(Exception):
    """Nobody waits for the answer any more."""


@dataclass(eq=False)
class _Call:
    abandoned: threading.Event
    waiting: deque["Order"] = field(default_factory=deque)
    unanswered: int = 0
    over: threading.Event = field(default_factory=threading.Event)
    failure: Exception | None = None

    def end(self, failure: Exception | None = None) -> None:
        self.failure = self.failure or failure
        self.over.set()

    def goes_on(self) -> bool:
        if self.abandoned.is_set() and not self.over.is_set():
            self.end(Abandoned())
        return not self.over.is_set()


@dataclass(eq=False)
class Order:
    item: Any
    call: _Call
    result: Any = None
    answered: bool = False

    @property
    def wanted(self) -> bool:
        return not self.call.over.is_set()

    def answer(self, result: Any) -> None:
        self.result, self.answered = result, True


class Batch(Protocol):
    @property
    def room(self) -> int:
        """The length of the items that may join at its next turn. If above 0, one always may."""

    def advance(self, joining: Sequence[Order]) -> None:
        """Take a turn, which answers any number of the orders that have joined so far."""


class Work(Hashable, Protocol):
    """Callers share batches if their work is equal."""

    def begin(self) -> Batch:
        """This must be quick, and not fail."""


@dataclass(frozen=True)
class AtOnce:
    """Work that is done in one turn, by `function(items, *arguments)`."""

    room: int
    function: Callable[..., Any]
    arguments: tuple[Hashable, ...] = ()

    def begin(self) -> Batch:
        return self

    def advance(self, joining: Sequence[Order]) -> None:
        results = self.function([order.item for order in joining], *self.arguments)
        for order, result in zip(joining, results, strict=True):
            order.answer(result)


@dataclass(eq=False)
class _Running:
    batch: Batch
    orders: list[Order] = field(default_factory=list)  # unanswered
    credit: int = 0  # the turns that its callers have waited, in sum
    busy: bool = False

    def settle(self) -> None:
        for order in self.orders:
            if order.answered:
                order.call.unanswered -= 1
                if not order.call.unanswered:
                    order.call.end()
        self.orders = [order for order in self.orders if not order.answered]
        self.busy = False


@dataclass(eq=False)
class _Line:
    """The batches of one work, and the callers with orders that are in none of them yet."""

    work: Work
    calls: deque[_Call] = field(default_factory=deque)
    running: list[_Running] = field(default_factory=list)

    def callers(self, running: Iterable[_Running]) -> int:
        return len({order.call for each in running for order in each.orders}.union(self.calls))

    def take(self, room: int) -> list[Order]:
        """An order from each caller in turn, so that a long call holds up no short one."""
        taken: list[Order] = []
        while self.calls and room > 0:
            room -= len(self.calls[0].waiting[0].item)
            if taken and room < 0:
                break
            call = self.calls.popleft()
            taken.append(call.waiting.popleft())
            if call.waiting:
                self.calls.append(call)
        return taken

    def clear_away(self) -> None:
        """Forget what nobody waits for, or it would keep a replaced model in memory."""
        self.calls = deque(call for call in self.calls if call.goes_on())
        for each in self.running:
            if not each.busy:
                each.orders = [order for order in each.orders if order.call.goes_on()]
        self.running = [each for each in self.running if each.orders or self.calls]


class Scheduler:
    """Nothing waits for company, so a lone caller loses no time."""

    def __init__(self, workers: int, on_start: Callable[[], None] | None = None) -> None:
        """Each worker begins by calling `on_start`."""
        self.turns = self.orders = 0  # taken so far, and the orders in each, in sum
        self._pool = ThreadPoolExecutor(workers, initializer=on_start)
        self._workers = self._idle = workers
        self._lock = threading.Lock()
        self._lines: dict[Hashable, _Line] = {}

    @property
    def waiting(self) -> int:
        """Items that are in no batch yet."""
        with self._lock:
            return sum(len(call.waiting) for line in self._lines.values() for call in line.calls)

    def run(self, work: Work, items: Sequence[Sized], abandoned: threading.Event) -> list[Any]:
        """A result for each item. Once `abandoned` is set, no more is done for them."""
        if not items:
            return []
        call = _Call(abandoned, unanswered=len(items))
        orders = [Order(item, call) for item in items]
        # Long items first, so that the short ones fill the batches while those finish.
        call.waiting += sorted(orders, key=lambda order: -len(order.item))
        with self._lock:
            self._lines.setdefault(work, _Line(work)).calls.append(call)
            for _ in range(min(self._idle, len(items))):
                self._pool.submit(self._work)
                self._idle -= 1
        call.over.wait()
        if call.failure:
            raise call.failure
        return [order.result for order in orders]

    def close(self) -> None:
        self._pool.shutdown()

    def _work(self) -> None:
        with self._lock:
            turn = self._next_turn()
        while turn:
            (line, running, joining), failure = turn, None
            try:
                running.batch.advance(joining)
            except Exception as error:
                failure = error
            with self._lock:
                if failure:
                    self._fail(line, running, failure)
                else:
                    running.settle()
                turn = self._next_turn()

    def _next_turn(self) -> tuple[_Line, _Running, list[Order]] | None:
        """The batch with the most credit goes, so that turns are full and none starves."""
        ready = list(self._ready())
        if not ready:
            self._idle += 1
            return None
        for line, running, _ in ready:
            running.credit += line.callers([running])
        line, running, admits = max(ready, key=lambda each: each[1].credit)
        joining = line.take(running.batch.room) if admits else []
        running.orders += joining
        running.credit, running.busy = 0, True
        self.turns += 1
        self.orders += len(running.orders)
        return line, running, joining

    def _ready(self) -> Iterator[tuple[_Line, _Running, bool]]:
        """The batches that could take a turn, and whether orders may join each.

        A line fills as many batches as its share of the callers is of the workers.
        """
        for line in self._lines.values():
            line.clear_away()
        self._lines = {key: line for key, line in self._lines.items() if line.calls or line.running}
        callers = {line: line.callers(line.running) for line in self._lines.values()}
        for line, own in callers.items():
            share = math.ceil(self._workers * own / sum(callers.values()))
            if line.calls and len(line.running) < share and all(x.busy for x in line.running):
                line.running.append(_Running(line.work.begin()))
            for place, running in enumerate(line.running):
                if not running.busy and (running.orders or place < share):
                    yield line, running, place < share

    def _fail(self, line: _Line, running: _Running, failure: Exception) -> None:
        """Several callers each go on alone, so that only the one at fault fails."""
        line.running.remove(running)
        calls = dict.fromkeys(order.call for order in running.orders)
        if len(calls) == 1:
            running.orders[0].call.end(failure)
            return
        for order in running.orders:
            order.answered = False
            order.call.waiting.appendleft(order)
        for each in self._lines.values():
            each.calls = deque(call for call in each.calls if call not in calls)
        self._lines |= {object(): _Line(line.work, deque([call])) for call in calls}
