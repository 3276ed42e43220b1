import multiprocessing
import os
import subprocess
import sys
from itertools import count, islice
from pathlib import Path

import pytest

from domainmt.compute import hardware
from domainmt.compute.local import Cost, worker_count
from domainmt.compute.ray_workers import Shares, share_out
from domainmt.compute.settings import Compute
from domainmt.compute.tasks import spread
from domainmt.errors import InputError
from tests import chores

TWO = Compute(workers=2)
GIB = 2**30


@pytest.fixture(autouse=True)
def _machine(monkeypatch):
    monkeypatch.setattr(hardware, "gpus", list)
    monkeypatch.setattr(hardware, "cores", lambda: 4)
    monkeypatch.setattr(hardware, "ram", lambda: 8 * GIB)


def test_workers_share_the_cores_keep_their_work_and_answer_in_order(tmp_path):
    drawn = count()
    results = spread(chores.Squares(), drawn, TWO, tmp_path)
    squares, copies, threads = zip(*islice(results, 12), strict=True)
    results.close()

    assert list(squares) == [number**2 for number in range(12)]
    assert len(set(copies)) <= 2
    assert os.getpid() not in dict(copies)
    assert set(threads) == {"2"}
    assert next(drawn) < 20


def test_by_default_cheap_tasks_stay_in_this_process(tmp_path):
    assert list(spread(lambda _: os.getpid(), [1, 2], Compute(), tmp_path)) == [os.getpid()] * 2


def test_a_tasks_error_arrives_as_it_is_and_ends_the_other_workers(tmp_path):
    before = multiprocessing.active_children()
    with pytest.raises(InputError, match=r"^tasks: the first is bad. Mend it.$"):
        list(spread(chores.refuse_or_hang, [0, 1], TWO, tmp_path))
    assert set(multiprocessing.active_children()) <= set(before)


def test_workers_that_count_their_progress_end_without_a_warning():
    script = """
from domainmt.compute.local import pool
from tests.chores import add_up
with pool(add_up, 2) as (submit, _):
    print(submit(4)())
"""
    root = Path(chores.__file__).parents[1]
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=root, capture_output=True, text=True, check=True
    )
    assert (done.stdout, done.stderr) == ("6\n", "")


def test_a_killed_local_worker_is_named(tmp_path):
    with pytest.raises(ChildProcessError, match=r"Lower compute\.workers"):
        list(spread(chores.die_once, [tmp_path / "fatal", tmp_path / "other"], TWO, tmp_path))


@pytest.mark.parametrize(
    ("seconds", "memory", "workers"),
    [
        ([100] * 8, GIB, 4),
        ([100] * 2, GIB, 2),
        ([100] * 8, 3 * GIB, 2),
        ([2] * 8, GIB, 1),  # starting them would take longer
        ([1000, 10, 10], GIB, 1),  # the long one needs every core
    ],
)
def test_workers_are_used_where_they_pay_and_fit(seconds, memory, workers):
    assert worker_count(len(seconds), None, Cost(seconds, memory)) == workers


def test_each_gpu_gets_one_worker(monkeypatch):
    monkeypatch.setattr(hardware, "gpus", lambda: ["0", "1", "2"])
    asked = [(None, None), (2, None), (9, 8), (9, 1)]
    assert [worker_count(tasks, most, None) for tasks, most in asked] == [3, 2, 3, 1]


@pytest.mark.parametrize(
    ("nodes", "most", "shares"),
    [
        ([{"CPU": 8}, {"CPU": 4}, {}], None, Shares(12, 1, 0)),
        ([{"CPU": 8}, {"CPU": 4}], 3, Shares(3, 4, 0)),
        ([{"CPU": 8}, {"CPU": 4}], 1, Shares(1, 8, 0)),
        ([{"CPU": 64}, {"CPU": 16, "GPU": 4}], None, Shares(4, 4, 1)),
    ],
)
def test_a_cluster_is_cut_into_the_widest_workers_that_fit(nodes, most, shares):
    assert share_out(nodes, most) == shares


def test_without_ray_the_extra_is_named(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "ray", None)
    monkeypatch.setattr(os, "environ", {})
    with pytest.raises(InputError, match=r"domainmt\[ray\]"):
        list(spread(abs, [1], Compute("ray"), tmp_path))
