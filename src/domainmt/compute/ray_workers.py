"""Workers on a Ray cluster: the user's, or one on this machine that lasts as long as the stage."""

import logging
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

from domainmt.compute import hardware
from domainmt.compute.local import Pool
from domainmt.compute.settings import Compute
from domainmt.compute.worker import Job
from domainmt.errors import InputError

RETRIES = 3  # of a task whose worker died; one that raises an error is not run again
_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")


def import_ray(*, loopback: bool) -> Any:
    """Ray reads these settings as it is imported, and its processes inherit them."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if loopback:
        # Despite its name, this holds Ray to 127.0.0.1 on any system. Without it, Ray finds its
        # own address by the route to a public DNS server, and listens there.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    try:
        import ray
    except ImportError:
        cause = "compute.backend is ray, and Ray is not installed"
        raise InputError(cause, "Install it with `pip install 'domainmt[ray]'`.") from None
    return ray


def without_api_server() -> AbstractContextManager[object]:
    """For starting a head node, whose API server asks three clouds' metadata services where it is.

    It does so even with the dashboard and usage statistics off, and we use nothing that it serves.
    """
    return mock.patch("ray._private.node.Node.start_api_server")


def connect(address: str | None) -> Any:
    ray = import_ray(loopback=address is None or address.rpartition(":")[0] in _LOOPBACK)
    if ray.is_initialized():
        return ray
    own = {"num_cpus": hardware.cores(), "include_dashboard": False} if address is None else {}
    try:
        with without_api_server() if own else nullcontext():
            ray.init(address or "local", logging_level=logging.WARNING, **own)
    except ConnectionError as error:
        cause = f"the Ray cluster at {address or 'this machine'} cannot be joined ({error})"
        remedy = "Check compute.address, and run the stage on one of the cluster's nodes."
        raise InputError(cause, remedy) from None
    return ray


@dataclass(frozen=True)
class Shares:
    """Ray's nodes, cut into equal workers."""

    workers: int
    threads: int
    gpus: int  # of each worker: 1, or 0 if no node has one


def share_out(nodes: list[dict[str, float]], most: int | None) -> Shares:
    """A worker for each GPU, else for each core; fewer workers get more cores each."""
    gpus = any(node.get("GPU") for node in nodes)
    unit = "GPU" if gpus else "CPU"
    sizes = [(int(node.get("CPU", 0)), int(node.get(unit, 0))) for node in nodes]

    def places(threads: int) -> int:
        return sum(min(cores // threads, units) for cores, units in sizes)

    if not places(1):
        raise InputError(
            "the Ray cluster has no node with a CPU to work on", "Start a worker node."
        )
    workers = min(places(1), most or places(1))
    widths = range(1, max(cores for cores, _ in sizes) + 1)
    return Shares(workers, max(n for n in widths if places(n) >= workers), int(gpus))


def live_nodes(ray: Any) -> list[dict[str, float]]:
    return [node["Resources"] for node in ray.nodes() if node["Alive"]]


@contextmanager
def pool(
    work: Callable[[Any], Any], tasks: int | None, compute: Compute, scratch: Path
) -> Iterator[Pool]:
    ray = connect(compute.address)
    shares = share_out(live_nodes(ray), min(filter(None, (tasks, compute.workers)), default=None))
    # Unless max_calls is given, Ray ends a GPU worker after each task, and its model with it.
    remote = ray.remote(
        num_cpus=shares.threads, num_gpus=shares.gpus, max_retries=RETRIES, max_calls=0
    )(_run)
    unfinished: set[Any] = set()

    def submit(task: Any) -> Callable[[], Any]:
        if compute.workers and len(unfinished) >= compute.workers:
            ray.wait(list(unfinished), num_returns=len(unfinished) - compute.workers + 1)
        reference = remote.remote(stored, task)
        unfinished.add(reference)

        def result() -> Any:
            found = ray.get(reference)
            unfinished.remove(reference)
            return found

        return result

    with tempfile.TemporaryDirectory(dir=scratch) as witness:
        stored = ray.put(Job.of(work, shares.threads, Path(witness).absolute()))
        try:
            yield submit, shares.workers
        except ray.exceptions.RayTaskError as error:
            if isinstance(error.cause, InputError | OSError):
                raise error.cause from None
            raise
        except (ray.exceptions.WorkerCrashedError, ray.exceptions.OutOfMemoryError) as error:
            cause = f"a task's worker died {RETRIES + 1} times, most likely for lack of memory."
            raise ChildProcessError(f"{cause} Lower compute.workers.") from error
        finally:
            for reference in unfinished:
                ray.cancel(reference, force=True)


def _run(job: Job, task: Any) -> Any:
    return job.run(task)
