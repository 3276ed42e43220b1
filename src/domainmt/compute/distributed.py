"""Running one function in several processes at once, as data-parallel training needs."""

import logging
import os
import signal
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import as_completed
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

import torch
from torch import distributed

from domainmt import progress
from domainmt.compute import hardware, local, ray_workers
from domainmt.compute.ranks import Ranks
from domainmt.compute.settings import Compute, under_torchrun
from domainmt.compute.worker import Job
from domainmt.errors import InputError

log = logging.getLogger(__name__)

Work = Callable[[Ranks], None]

_TIMEOUT = timedelta(days=1)  # the other ranks wait while the leader tokenises, or scores dev


def run_together(work: Work, compute: Compute, scratch: Path) -> None:
    """Call `work`, which must pickle, on every rank. It leaves its results in shared files."""
    if under_torchrun():
        distributed.broadcast_object_list([work])
        work(Ranks(0, distributed.get_world_size()))
    elif compute.backend == "ray":
        _on_ray(work, compute, scratch)
    else:
        _on_this_machine(work, local.worker_count(None, compute.workers, None), scratch)


def join_torchrun(stage: Callable[[], None]) -> None:
    """Rank 0 runs the stage. The others take part in whatever it runs together."""
    if hardware.device() == "cuda":
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    with _group(one_machine=os.environ["WORLD_SIZE"] == os.environ.get("LOCAL_WORLD_SIZE")):
        ranks = Ranks(distributed.get_rank(), distributed.get_world_size())
        if ranks.leads:
            stage()
            distributed.broadcast_object_list([None])
            return
        progress.hide()
        while work := ranks.from_leader(lambda: None):
            work(ranks)


@contextmanager
def _group(*, one_machine: bool, **meeting: Any) -> Iterator[None]:
    if one_machine:  # else they listen on the network
        for name in ("GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"):
            os.environ.setdefault(name, "lo0" if sys.platform == "darwin" else "lo")
    backend = "cpu:gloo,cuda:nccl" if hardware.device() == "cuda" else "gloo"
    distributed.init_process_group(backend, timeout=_TIMEOUT, **meeting)
    # After an error the group stays open, lest the other ranks' failures be reported first.
    yield
    distributed.destroy_process_group()


@dataclass(frozen=True)
class _Member:
    """Ranks find each other through a file: torch's TCP store would listen on every interface."""

    work: Work
    size: int
    folder: Path
    one_machine: bool

    def __call__(self, rank: int) -> None:
        store = distributed.FileStore(str(self.folder.absolute() / "store"), self.size)
        with _group(one_machine=self.one_machine, store=store, rank=rank, world_size=self.size):
            self.work(Ranks(rank, self.size))


def _on_this_machine(work: Work, size: int, scratch: Path) -> None:
    with tempfile.TemporaryDirectory(dir=scratch) as folder, local.processes(size) as executor:
        job = Job.of(_Member(work, size, Path(folder), True), local.threads_each(size))
        for done in as_completed([executor.submit(job.run, rank) for rank in range(size)]):
            done.result()


def _on_ray(work: Work, compute: Compute, scratch: Path) -> None:
    """A worker for each GPU, else for each node. If one dies, all start again."""
    ray = ray_workers.connect(compute.address)
    from ray.train import TrainingFailedError

    for retries_left in range(ray_workers.RETRIES, -1, -1):
        try:
            return _attempt(ray, work, compute.workers, scratch)
        except TrainingFailedError as error:
            for failure in getattr(error, "worker_failures", {}).values():
                if isinstance(failure, InputError | OSError):
                    raise failure from None
            if not retries_left:
                raise
            log.warning("A worker failed, so training goes back to its last saved state.")
    return None


def _attempt(ray: Any, work: Work, most: int | None, scratch: Path) -> None:
    from ray.train import RunConfig, ScalingConfig
    from ray.train.v2.api.data_parallel_trainer import DataParallelTrainer

    nodes = ray_workers.live_nodes(ray)
    if not any(node.get("GPU") for node in nodes):
        most = most or sum(bool(node.get("CPU")) for node in nodes)
    shares = ray_workers.share_out(nodes, most)
    one_machine = len({node["NodeManagerAddress"] for node in ray.nodes() if node["Alive"]}) == 1
    with tempfile.TemporaryDirectory(dir=scratch, ignore_cleanup_errors=True) as name:
        folder = Path(name).absolute()
        job = Job.of(_Member(work, shares.workers, folder, one_machine), shares.threads, folder)
        trainer = DataParallelTrainer(
            lambda: job.run(_ray_rank()),
            scaling_config=ScalingConfig(
                num_workers=shares.workers,
                use_gpu=bool(shares.gpus),
                resources_per_worker={"CPU": shares.threads},
            ),
            run_config=RunConfig(name="run", storage_path=str(folder)),
        )
        on_interrupt = signal.getsignal(signal.SIGINT)
        try:
            trainer.fit()
        except SystemExit:  # Ray Train answers Ctrl-C by exiting as if all were well
            raise KeyboardInterrupt from None
        finally:
            signal.signal(signal.SIGINT, on_interrupt)


def _ray_rank() -> int:
    import ray.train

    return int(ray.train.get_context().get_world_rank())
