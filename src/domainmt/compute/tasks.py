"""One ordered map over tasks, whichever backend runs them."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from itertools import islice
from pathlib import Path
from typing import TypeVar

from domainmt.compute import local
from domainmt.compute.local import Cost
from domainmt.compute.settings import Compute, under_torchrun

Task = TypeVar("Task")
Result = TypeVar("Result")

_AHEAD = 3  # tasks for each worker, handed out and not yet collected


def spread(
    work: Callable[[Task], Result],
    tasks: Iterable[Task],
    compute: Compute,
    scratch: Path,
    cost: Cost | None = None,
) -> Iterator[Result]:
    """`work(task)` for each task, in order. Tasks are drawn only as workers come to need them.

    `work`, tasks and results must pickle. A worker keeps its copy of `work`, so a model that
    `work` caches serves all of that worker's tasks. A task may be run again if its worker dies.
    Workers run in the caller's folder, and must all see `scratch`.

    On one machine's CPU, tasks run in this process unless their `cost` makes workers pay.
    """
    count = len(tasks) if isinstance(tasks, Sized) else None
    if stays_here(count, compute, cost):
        yield from map(work, tasks)
        return
    if compute.backend == "ray":
        from domainmt.compute import ray_workers

        pool = ray_workers.pool(work, count, compute, scratch)
    else:
        pool = local.pool(work, local.worker_count(count, compute.workers, cost))
    with pool as (submit, workers):
        # Tasks of known, unequal cost all go out at once, lest a long one hold back the rest.
        waiting = iter(tasks)
        running = deque(map(submit, islice(waiting, None if cost else _AHEAD * workers)))
        while running:
            result = running.popleft()()
            running.extend(map(submit, islice(waiting, 1)))
            yield result


def stays_here(count: int | None, compute: Compute, cost: Cost | None = None) -> bool:
    """Whether so many tasks would run in this process."""
    return count == 0 or (
        compute.backend == "local" and local.worker_count(count, compute.workers, cost) == 1
    )


def has_several_workers(compute: Compute) -> bool:
    return under_torchrun() or not stays_here(None, compute)
