"""Running each request in a thread of its own, while they all share the models' batches."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from domainmt.compute import hardware
from domainmt.domains.embedding import Embedder
from domainmt.engines.decoder import TextDecoder
from domainmt.engines.scheduler import Abandoned, AtOnce, Scheduler, Work
from domainmt.serving.turns import Turns, give_way
from domainmt.translation.ensemble import Model
from domainmt.translation.safeguards import Decoder
from domainmt.translation.translator import Runner

T = TypeVar("T")

_EMBEDDED = {"cpu": 2000, "cuda": 64000}  # characters in a batch
_ROUTED_START = 10_000  # more than an encoder reads, and masking the rest would hold up routing
_GPU_WORKERS = 2  # one prepares a batch while the other's is decoded


class QueueFull(Exception):
    pass


class Dispatcher:
    def __init__(self, queue: int) -> None:
        device = hardware.device()
        workers = hardware.cores() if device == "cpu" else _GPU_WORKERS
        self.in_progress, self._queue = 0, queue
        self._threads = ThreadPoolExecutor(queue)
        self._routing = Scheduler(1)  # an embedder serves one thread at a time
        self.decoding, self._turns = Scheduler(workers, give_way), Turns()

    async def run(self, job: Callable[[Runner], T], gone: Callable[[], Awaitable[object]]) -> T:
        """The job's result, or `Abandoned` as soon as `gone` returns."""
        if self.in_progress >= self._queue:
            raise QueueFull
        self.in_progress += 1
        runner = _SharedRunner(self._routing, self.decoding, self._turns)
        loop = asyncio.get_running_loop()
        result = loop.run_in_executor(self._threads, self._turns.run, job, runner)
        result.add_done_callback(self._finished)
        leaving: asyncio.Future[Any] = asyncio.ensure_future(gone())
        try:
            await asyncio.wait([result, leaving], return_when=asyncio.FIRST_COMPLETED)
        finally:
            leaving.cancel()
            runner.abandoned.set()
        if not result.done():
            raise Abandoned
        return result.result()

    def between_routings(self, job: Callable[[], object]) -> None:
        """Run a job that uses an embedder, and wait for it."""
        self._routing.run(AtOnce(1, lambda _: [job()]), [" "], threading.Event())

    def close(self) -> None:
        self._threads.shutdown()
        self._routing.close()
        self.decoding.close()

    def _finished(self, result: asyncio.Future[T]) -> None:
        self.in_progress -= 1
        result.exception()  # else asyncio reports that of an abandoned job as overlooked


@dataclass(frozen=True)
class _SharedRunner(Runner):
    routing: Scheduler
    decoding: Scheduler
    turns: Turns
    abandoned: threading.Event = field(default_factory=threading.Event)

    def embed(self, embedder: Embedder, texts: Sequence[str]) -> np.ndarray:
        starts = [text[:_ROUTED_START] for text in texts]
        work = AtOnce(_EMBEDDED[hardware.device()], embedder.embed)
        return np.stack(self._run(self.routing, work, starts))

    def decoder(self, decoder: TextDecoder) -> Decoder:
        return replace(decoder, schedule=partial(self._run, self.decoding))

    def for_each(self, work: Callable[[Model], None], models: Sequence[Model]) -> None:
        """Side by side, or a few sentences for several experts would leave workers idle."""
        if len(models) < 2:
            super().for_each(work, models)
            return
        with ThreadPoolExecutor(hardware.cores()) as threads:
            self.turns.wait(list, threads.map(partial(self.turns.run, work), models))

    def _run(self, scheduler: Scheduler, work: Work, items: Sequence[Sized]) -> list[Any]:
        return self.turns.wait(scheduler.run, work, items, self.abandoned)
