"""The real stages on local workers, under torchrun, and on a Ray cluster of two nodes."""

import os
import shutil
import sys
from contextlib import chdir, suppress
from functools import partial
from importlib.util import find_spec
from unittest.mock import Mock

import psutil
import pytest
import torch

from domainmt.compute import ray_workers
from domainmt.compute.distributed import run_together
from domainmt.compute.settings import Compute
from domainmt.compute.tasks import spread
from domainmt.errors import InputError
from domainmt.models.tuning import Tuning
from domainmt.pipeline import paths
from domainmt.pipeline.runner import run_stage
from domainmt.storage import digest, read_json, remove
from domainmt.training import loop
from tests import chores, tiny
from tests.projects import CHECKOUT, make_project, set_params, sh, stage_names

pytestmark = pytest.mark.slow

SYSTEM = "routed-sentence-memory"
SPREAD = {
    "audit": paths.AUDIT,
    "embed": paths.EMBEDDINGS,
    f"experts@{SYSTEM}": paths.EXPERTS / SYSTEM,
    "assemble": paths.ENSEMBLES,
    f"translate@{SYSTEM}": paths.TRANSLATIONS / SYSTEM,
}


@pytest.fixture(scope="module")
def alone(trained, tmp_path_factory):
    """A project that ran in one process, on one thread as each worker has."""
    root = make_project(tmp_path_factory.mktemp("backends"), trained("marian"))
    baseline = {"epochs": 1, "batch_tokens": 128, "accumulate": 3, "dropout": 0.0}
    set_params(root, {"baseline": baseline, "systems": ["concat", SYSTEM]})
    # So many translations of one source are put to the audit's model.
    tiny.write_corpus(root / "data" / "more", [pair._replace(src="Home") for pair in tiny.KNOWN])
    set_params(root, {"data": {"train": ["data"]}})
    threads, stages = torch.get_num_threads(), stage_names(root)
    with pytest.MonkeyPatch.context() as patch, chdir(root):
        patch.setenv("OMP_NUM_THREADS", "1")
        patch.setattr("domainmt.pipeline.runner._may_be_last", lambda _: False)  # spares MLflow
        torch.set_num_threads(1)
        for stage in stages[: stages.index(f"translate@{SYSTEM}") + 1]:
            run_stage(stage)
        os.chdir(CHECKOUT)
        yield root
    torch.set_num_threads(threads)


@pytest.fixture
def project(alone, tmp_path, monkeypatch):
    """A copy of it, in which only other processes can train."""
    monkeypatch.chdir(shutil.copytree(alone, tmp_path / "project"))
    remove(paths.STATE / "memo")
    monkeypatch.delattr(loop, "_Run")
    return tmp_path / "project"


@pytest.fixture(scope="module")
def two_nodes():
    if not find_spec("ray"):
        pytest.skip("Ray is not installed")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(CHECKOUT), prepend=os.pathsep)
        ray = ray_workers.import_ray(loopback=True)
        from ray.cluster_utils import Cluster

        nodes = Cluster(enable_token_auth=False)
        with ray_workers.without_api_server():
            for _ in range(2):
                nodes.add_node(num_cpus=1, include_dashboard=False)
        yield Compute("ray", nodes.address)
        ray.shutdown()
        nodes.shutdown()


def use(compute, project):
    set_params(project, {"compute": vars(compute)})


def assert_same_bytes(stage, project, alone):
    remove(project / SPREAD[stage])
    run_stage(stage)
    assert digest(project / SPREAD[stage]) == digest(alone / SPREAD[stage])


def assert_same_baseline_but_for_rounding(project, alone):
    found, expected = (
        read_json(root / paths.metrics_file("baseline")) for root in (project, alone)
    )
    ours, theirs = (Tuning.load(root / paths.FIRST_EPOCH).tensors for root in (project, alone))
    # A key's bias has no gradient but rounding, which Adam magnifies.
    gaps = [abs(ours[name] - theirs[name]).mean() for name in theirs if "k_proj.bias" not in name]

    assert found == pytest.approx(expected, abs=1e-3)
    assert found["best_update"] > 3
    assert 0 < max(gaps) < 1e-5


def test_local_workers_make_the_same_experts_and_baseline(project, alone):
    use(Compute(workers=2), project)
    assert_same_bytes(f"experts@{SYSTEM}", project, alone)
    run_stage("baseline")
    assert_same_baseline_but_for_rounding(project, alone)


def test_torchrun_trains_the_same_baseline(project, alone):
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone"]
    ranks = ["--local-addr=127.0.0.1", "--nproc-per-node=2"]
    sh(project, *torchrun, *ranks, "-m", "domainmt", "stage", "baseline")
    assert_same_baseline_but_for_rounding(project, alone)


def test_both_nodes_work_and_all_stays_on_loopback(two_nodes, tmp_path):
    nodes = set(spread(chores.meet, [tmp_path / "met"] * 2, two_nodes, tmp_path))
    hosts, commands = set(), []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            commands += process.cmdline()
            hosts |= {
                end.ip for one in process.net_connections() for end in (one.laddr, one.raddr) if end
            }

    assert len(nodes) == 2
    assert hosts and hosts <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert not any(word.endswith("dashboard.py") for word in commands)


def test_a_killed_workers_task_is_redone(two_nodes, tmp_path):
    files = [tmp_path / name for name in ("first", "fatal", "last")]

    assert list(spread(chores.die_once, files, two_nodes, tmp_path)) == ["first", "fatal", "last"]
    assert [len(set(file.read_text().split())) for file in files] == [1, 2, 1]


def test_a_tasks_error_comes_back_from_ray_as_it_is(two_nodes, tmp_path):
    with pytest.raises(InputError, match=r"^tasks: the first is bad. Mend it.$"):
        list(spread(chores.refuse_or_hang, [0, 1], two_nodes, tmp_path))


@pytest.mark.parametrize("stage", SPREAD)
def test_ray_writes_the_same_bytes(stage, two_nodes, project, alone, monkeypatch):
    use(two_nodes, project)
    monkeypatch.setattr(ray_workers, "pool", Mock(wraps=ray_workers.pool))
    assert_same_bytes(stage, project, alone)
    assert ray_workers.pool.called


def test_ray_train_outlives_a_killed_rank_and_trains_the_same_baseline(
    two_nodes, project, alone, monkeypatch
):
    def troubled(work, *rest):
        run_together(partial(chores.killing_the_last_rank_once, project / "fatal", work), *rest)

    monkeypatch.setattr("domainmt.compute.distributed.run_together", troubled)
    use(two_nodes, project)
    run_stage("baseline")

    assert len((project / "fatal").read_text().split()) == 2
    assert_same_baseline_but_for_rounding(project, alone)
