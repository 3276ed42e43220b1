"""What a worker process is sent, and how it runs it."""

import logging
import os
import pickle
import sys
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

from domainmt import progress
from domainmt.compute import heap
from domainmt.errors import InputError
from domainmt.storage import code_digest


@dataclass(frozen=True)
class Job:
    """A function, with the setting that it runs in. It travels between processes only."""

    work: bytes  # left pickled, so that torch is imported after the threads are set
    threads: int
    folder: Path = field(default_factory=Path.cwd)
    witness: Path | None = None  # newly made, which a node sees only if the folder is shared
    code: str = field(default_factory=code_digest)
    log_level: int = logging.WARNING
    key: str = field(default_factory=lambda: uuid.uuid4().hex)

    @classmethod
    def of(cls, work: Callable[..., Any], threads: int, witness: Path | None = None) -> Self:
        level = logging.getLogger("domainmt").getEffectiveLevel()
        return cls(pickle.dumps(work), threads, witness=witness, log_level=level)

    def run(self, *arguments: Any) -> Any:
        return _open(self)(*arguments)


@lru_cache(maxsize=1)
def _open(job: Job) -> Callable[..., Any]:
    if job.witness and not job.witness.exists():
        remedy = "Mount the project's folder at the same path on every node."
        raise InputError("a node of the cluster does not share it", remedy, file=job.folder)
    if job.witness and job.code != code_digest():
        cause = "a node of the cluster has another version of domainmt"
        raise InputError(cause, "Install the same one on every node.")
    os.chdir(job.folder)
    os.environ |= dict.fromkeys(("OMP_NUM_THREADS", "RAYON_NUM_THREADS"), str(job.threads))
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(job.threads)
    log = logging.getLogger("domainmt")
    log.handlers, log.propagate = [logging.StreamHandler()], False
    log.setLevel(job.log_level)
    progress.hide()  # the workers' bars would overwrite each other
    heap.release()
    work: Callable[..., Any] = pickle.loads(job.work)
    return work
