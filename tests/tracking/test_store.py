import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress

import psutil
import pytest

from domainmt.tracking.store import Store
from tests.projects import environment, make_project, run_in_process
from tests.tiny import KNOWN


@contextmanager
def serving(folder, *command):
    """Runs a command that takes --port, and gives its address once it answers."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    quiet = environment() | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    process = psutil.Popen(
        [*command, "--port", str(port)], cwd=folder, env=quiet, stderr=subprocess.DEVNULL
    )
    try:
        for _ in range(600):
            assert process.poll() is None
            with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health"):
                break
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}"
    finally:
        for each in [*process.children(recursive=True), process]:
            each.kill()
        process.wait()


@pytest.mark.slow
@pytest.mark.parametrize("command", [("domainmt", "ui"), ("mlflow", "ui", "--workers", "1")])
def test_the_ui_opens_the_projects_own_store(untrained, tmp_path, command):
    root = make_project(tmp_path, untrained("t5"))
    experiment = Store(root, "domainmt").experiment_id
    with serving(root, *command) as address:
        query = f"{address}/api/2.0/mlflow/experiments/get?experiment_id={experiment}"
        with urllib.request.urlopen(query) as answer:
            assert b'"domainmt"' in answer.read()


@pytest.mark.slow
def test_a_tracking_server_replaces_the_projects_store(cli, trained, tmp_path, monkeypatch):
    root = make_project(tmp_path, trained("marian"))
    with serving(tmp_path, sys.executable, "-m", "mlflow", "server", "--workers", "1") as address:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
        run_in_process(root)
        monkeypatch.chdir(root)
        assert "now version 1" in cli("promote").out
        inside = cli("translate", stdin=KNOWN[0].src.encode())
        monkeypatch.chdir(tmp_path / "corpus")
        outside = cli("translate", stdin=KNOWN[0].src.encode())

    assert inside.out.strip()
    assert (outside.code, outside.out) == (0, inside.out)
    assert not (root / "mlflow.db").exists()


def test_a_store_that_cannot_be_opened_is_named(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "nonsense://store")
    ran = cli("rollback")
    assert ran.code == 2
    assert "Check MLFLOW_TRACKING_URI" in ran.err
