"""Tasks for worker processes, in a module that is quick for them to import."""

import os
import signal
import time
from functools import cached_property
from pathlib import Path

from domainmt.errors import InputError
from domainmt.progress import progress


class Squares:
    """Earlier tasks take longer. Each result also tells which copy of the work made it."""

    @cached_property
    def copy(self):
        return os.getpid(), time.monotonic_ns()

    def __call__(self, number):
        time.sleep(0.2 / (1 + number))
        return number**2, self.copy, os.environ["OMP_NUM_THREADS"]


def add_up(number):
    return sum(progress("Adding", "numbers", range(number)))


def refuse_or_hang(number):
    if number == 0:
        raise InputError("the first is bad", "Mend it.", file="tasks")
    time.sleep(600)


def die_once(file):
    """Notes each attempt in the file. The worker is killed at the first, if the name says so."""
    with Path(file).open("a") as attempts:
        print(os.getpid(), file=attempts)
    if "fatal" in Path(file).name and len(Path(file).read_text().split()) == 1:
        os.kill(os.getpid(), signal.SIGKILL)
    return Path(file).name


def meet(file):
    """The Ray node of this task, once another that was given the same file has begun too."""
    import ray

    die_once(file)
    deadline = time.monotonic() + 120
    while len(Path(file).read_text().split()) < 2 and time.monotonic() < deadline:
        time.sleep(0.05)
    return ray.get_runtime_context().get_node_id()


def killing_the_last_rank_once(file, work, ranks):
    if ranks.rank == ranks.size - 1:
        die_once(file)
    work(ranks)
