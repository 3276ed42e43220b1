"""Gathering the texts of many threads into shared batches."""

import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

# Gives one result for each text. Texts share a batch if their work is equal.
Work = Callable[[Sequence[str]], Any]


class Abandoned(Exception):
    """Nobody waits for the answer any more."""


@dataclass(frozen=True, eq=False)
class _Part:
    """Texts of one caller that go into a batch together."""

    work: Work
    texts: Sequence[str]
    abandoned: threading.Event
    results: Future[Sequence[Any]] = field(default_factory=Future)
    since: float = field(default_factory=time.monotonic)

    @property
    def size(self) -> int:
        return sum(map(len, self.texts))


class Batcher:
    """Runs a batch on each of so many lanes. A batch is what gathered while all were busy.

    Nothing waits for company, so a lone caller loses no time. Work that exceeds a batch is cut
    into parts, which take turns with those of other long work, and with batches of short work.
    """

    def __init__(self, lanes: int, characters: int) -> None:
        self.batches = self.texts = 0  # done so far
        self._characters = characters
        self._changed = threading.Condition()
        self._short: list[_Part] = []
        self._long: deque[deque[_Part]] = deque()
        self._longs_turn = self._closed = False
        self._lanes = [threading.Thread(target=self._lane, daemon=True) for _ in range(lanes)]
        for lane in self._lanes:
            lane.start()

    @property
    def waiting(self) -> int:
        """Texts that are in no batch yet."""
        with self._changed:
            return sum(len(part.texts) for parts in (self._short, *self._long) for part in parts)

    def run(self, work: Work, texts: Sequence[str], abandoned: threading.Event) -> list[Any]:
        """What `work(texts)` would give. Once `abandoned` is set, no more of it is started."""
        rows = sorted(range(len(texts)), key=lambda row: len(texts[row]))
        parts = [_Part(work, cut, abandoned) for cut in self._cut([texts[row] for row in rows])]
        with self._changed:
            if self._closed:
                raise Abandoned
            if len(parts) > 1:
                self._long.append(deque(parts))
            else:
                self._short += parts
            self._changed.notify(len(parts))
        results = (result for part in parts for result in part.results.result())
        by_row = dict(zip(rows, results, strict=True))
        return [by_row[row] for row in range(len(texts))]

    def close(self) -> None:
        """Finish what is waiting, and take no more."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        for lane in self._lanes:
            lane.join()

    def _cut(self, texts: Sequence[str]) -> list[list[str]]:
        cuts: list[list[str]] = []
        room = 0
        for text in texts:
            if not cuts or len(text) > room:
                cuts.append([])
                room = self._characters
            cuts[-1].append(text)
            room -= len(text)
        return cuts

    def _lane(self) -> None:
        while batch := self._next_batch():
            self._run_batch(batch)
            del batch  # or an idle lane would keep a replaced model in memory

    def _next_batch(self) -> list[_Part]:
        with self._changed:
            self._changed.wait_for(lambda: self._short or self._long or self._closed)
            if self._long and (self._longs_turn or not self._short):
                self._longs_turn = False
                parts = self._long.popleft()
                if len(parts) > 1:
                    self._long.append(parts)
                return [parts.popleft()]
            self._longs_turn = True
            return self._take_short()

    def _take_short(self) -> list[_Part]:
        """The work with the most waiting time in sum, so that batches are full and none starves."""
        now, waits = time.monotonic(), defaultdict[Work, float](float)
        for part in self._short:
            waits[part.work] += now - part.since
        work = max(waits, key=waits.__getitem__, default=None)
        batch: list[_Part] = []
        room = self._characters
        for part in self._short:
            if part.work == work and (part.size <= room or not batch):
                batch.append(part)
                room -= part.size
        self._short = [part for part in self._short if part not in batch]
        return batch

    def _run_batch(self, batch: Sequence[_Part]) -> None:
        wanted = []
        for part in batch:
            if part.abandoned.is_set():
                part.results.set_exception(Abandoned())
            else:
                wanted.append(part)
        if not wanted:
            return
        texts = [text for part in wanted for text in part.texts]
        try:
            results = wanted[0].work(texts)
        except Exception as error:
            if len(wanted) == 1:
                wanted[0].results.set_exception(error)
            else:  # each alone, so that only the one at fault fails
                for part in wanted:
                    self._run_batch([part])
            return
        with self._changed:
            self.batches += 1
            self.texts += len(texts)
        first = 0
        for part in wanted:
            part.results.set_result(results[first : first + len(part.texts)])
            first += len(part.texts)
