"""What real DVC runs again, after a kill and after a change."""

import os
import signal
import subprocess
import time

import pytest

from domainmt.tracking.journal import waiting_records
from domainmt.tracking.store import Store
from tests.projects import environment, make_project, set_params, sh, stages_run


@pytest.fixture(scope="module")
def killed(untrained, tmp_path_factory):
    """A project whose first run was killed while it trained, and what then lay in artifacts/."""
    root = make_project(tmp_path_factory.mktemp("killed"), untrained("t5"))
    set_params(root, {"baseline": {"epochs": 15}})
    process = subprocess.Popen(
        ["dvc", "repro", "-q"], cwd=root, env=environment(), start_new_session=True
    )
    while "curve.baseline.train_loss" not in str([r.events() for r in waiting_records(root)]):
        assert process.poll() is None
        time.sleep(0.1)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    left = sorted(path.name for path in (root / "artifacts").iterdir())
    return root, Store(root, "domainmt"), left, sh(root, "dvc", "repro")


def test_a_kill_leaves_no_partial_output_and_no_run_stuck(killed):
    _, store, left, printed = killed
    statuses = sorted(run.info.status for run in store.runs(""))

    assert left == ["backbone", "corpus", "imported", "robust"]  # the last is backbone's too
    assert stages_run(printed)[0] == "baseline"
    assert statuses == ["FINISHED"] * (len(statuses) - 2) + ["KILLED"] * 2  # the stage, its parent


def test_changing_k_reruns_only_what_depends_on_it_and_the_parent_is_still_whole(killed):
    root, store, *_ = killed
    set_params(root, {"cluster": {"k": 2}})
    routed = ["experts@routed-sentence", "fallback", "assemble", "translate@routed-sentence"]
    last = ["evaluate", "report", "register"]
    assert stages_run(sh(root, "dvc", "repro")) == ["cluster", *routed, *last]

    second, first = store.runs("tags.dev LIKE '%'")
    assert [run.data.params["cluster.k"] for run in (first, second)] == ["3", "2"]
    for name in (
        "baseline.dev_loss",
        "baseline.seconds",
        "prepare.parts.train.pairs",
        "test.concat.bleu",
    ):
        assert second.data.metrics[name] == first.data.metrics[name]
    assert second.data.tags["model.concat"] == first.data.tags["model.concat"]
    assert second.data.tags["model.routed-sentence"] != first.data.tags["model.routed-sentence"]


@pytest.mark.slow
def test_running_everything_again_writes_the_same_bytes(killed):
    lock = killed[0] / "dvc.lock"
    before = lock.read_text()
    assert "baseline" in stages_run(sh(killed[0], "dvc", "repro", "--force"))
    assert lock.read_text() == before
