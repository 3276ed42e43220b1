"""Workers on this machine: one for each GPU, or for each core."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any

from domainmt.compute import hardware
from domainmt.compute.worker import Job

# Hand in a task, and get a function that waits for its result; and the number of workers.
Pool = tuple[Callable[[Any], Callable[[], Any]], int]

_START_SECONDS = 6.0  # for a worker to import torch and transformers
_THREAD_GAIN = 0.7  # n threads on one small batch work about n ** 0.7 times as fast as one


@dataclass(frozen=True)
class Cost:
    """A rough guess, for choosing between one process with many threads and many with few."""

    seconds: Sequence[float]  # of each task on one core, longest first
    ram: int  # bytes that a worker needs


def worker_count(tasks: int | None, asked: int | None, cost: Cost | None) -> int:
    if gpus := hardware.gpus():
        workers = min(asked or len(gpus), len(gpus))
    elif asked or not cost:
        workers = asked or 1
    else:
        cores = hardware.cores()
        most = min(cores, len(cost.seconds), max(1, hardware.ram() // cost.ram))
        workers = min(range(1, most + 1), key=lambda count: _duration(cost, count, cores))
    return min(workers, tasks or workers)


def _duration(cost: Cost, workers: int, cores: int) -> float:
    loads = [0.0] * workers
    for seconds in cost.seconds:
        loads[loads.index(min(loads))] += seconds
    start = _START_SECONDS if workers > 1 else 0
    return float(start + max(loads) / (cores // workers) ** _THREAD_GAIN)


def threads_each(workers: int) -> int:
    return max(1, hardware.cores() // workers)


@contextmanager
def pool(work: Callable[[Any], Any], workers: int) -> Iterator[Pool]:
    job = Job.of(work, threads_each(workers))
    with processes(workers) as executor:
        yield lambda task: executor.submit(job.run, task).result, workers


@contextmanager
def processes(workers: int) -> Iterator[ProcessPoolExecutor]:
    context = multiprocessing.get_context("spawn")  # a fork would hang in OpenMP, or in CUDA
    gpus, (lifeline, held) = context.SimpleQueue(), context.Pipe(duplex=False)
    for gpu in (hardware.gpus() or [""] * workers)[:workers]:
        gpus.put(gpu)
    with ProcessPoolExecutor(workers, context, _start, (gpus, lifeline)) as executor, held:
        try:
            yield executor
        except BrokenProcessPool:
            raise ChildProcessError(
                "a worker was killed, most likely for lack of memory. "
                "Lower compute.workers, and run the command again."
            ) from None


def _start(gpus: Any, lifeline: Connection) -> None:
    os.environ["CUDA_VISIBLE_DEVICES"] = gpus.get()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=(lifeline,), daemon=True).start()


def _end_with(lifeline: Connection) -> None:
    """The pipe closes when the parent is done, fails or is killed. No worker may outlive that."""
    with suppress(EOFError):
        lifeline.recv()
    os._exit(0)
