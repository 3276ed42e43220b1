import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
import requests

from domainmt.engines.settings import Decoding
from domainmt.serving.listening import listen, read_token
from domainmt.tracking.packaging import log_ensemble
from domainmt.tracking.store import Store
from tests.ensembles import SAYINGS
from tests.servers import Client, wait_until
from tests.tiny import KNOWN

CLINIC, SHOP = KNOWN[0].src, KNOWN[4].src
TOKEN = "0123456789abcdef"


@pytest.fixture(autouse=True)
def _no_token(monkeypatch):
    monkeypatch.delenv("DOMAINMT_TOKEN", raising=False)


@pytest.fixture
def addresses(monkeypatch):
    """Lists the addresses that would be listened on, and listens on none."""
    asked = []

    def create_server(address, **_):
        asked.append(address)
        return socket.socket()

    monkeypatch.setattr(socket, "create_server", create_server)
    return asked


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "0"])
def test_any_address_but_loopback_needs_a_token(cli, addresses, host):
    ran = cli("serve", "--host", host)
    assert (ran.code, addresses) == (2, [])
    assert "a token is needed" in ran.err
    listen(host, 8000, TOKEN).close()
    assert len(addresses) == 1


def test_loopback_is_the_default(cli, addresses):
    assert "there is no model 'nowhere'" in cli("serve", "--model", "nowhere").err
    assert addresses == [("127.0.0.1", 8000)]


def test_a_token_comes_from_a_file_or_else_the_environment(tmp_path, monkeypatch):
    (tmp_path / "token").write_bytes(f"\ufeff{TOKEN}\r\n".encode())
    monkeypatch.setenv("DOMAINMT_TOKEN", TOKEN.upper())
    assert (read_token(tmp_path / "token"), read_token(None)) == (TOKEN, TOKEN.upper())


@pytest.mark.parametrize("token", ["", "short", f"{TOKEN} {TOKEN}", f"{TOKEN}é"])
def test_a_poor_token_is_refused(cli, addresses, monkeypatch, token):
    monkeypatch.setenv("DOMAINMT_TOKEN", token)
    ran = cli("serve")
    assert (ran.code, addresses) == (2, [])
    assert "DOMAINMT_TOKEN: a token must be at least 16" in ran.err


def test_a_port_in_use(cli):
    with listen("127.0.0.1", 0, None) as taken:
        port = taken.getsockname()[1]
        ran = cli("serve", "--port", port)
    assert ran.code == 2
    assert f"port {port} on 127.0.0.1 is in use" in ran.err


@pytest.fixture
def store(ensemble, tmp_path, monkeypatch):
    """Versions 1 and 2 are the ensemble, and 1 is champion. The files of version 3 are missing."""
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path / 'mlflow.db'}")
    monkeypatch.chdir(tmp_path)
    store = Store(tmp_path, "domainmt")
    run = store.client.create_run(store.experiment_id).info.run_id
    whole = log_ensemble(store, run, "routed-sentence", ensemble.folder, Decoding())
    hollow = store.client.create_logged_model(store.experiment_id).model_id
    store.client.create_registered_model("domainmt")
    for model in (whole, whole, hollow):
        store.client.create_model_version("domainmt", f"models:/{model}", model_id=model)
    store.client.set_registered_model_alias("domainmt", "champion", "1")
    return store


@contextmanager
def started(log, *command):
    """A Python module in a process group of its own, with this environment's programs on PATH."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with log.open("w") as stream:
        process = subprocess.Popen(
            [sys.executable, "-m", *map(str, command)],
            stdout=stream,
            stderr=stream,
            env={**os.environ, "PATH": path},
            start_new_session=True,
        )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def answers(server, path):
    try:
        return server.get(path).ok
    except requests.ConnectionError:
        return False


@pytest.mark.slow
def test_the_server_follows_the_champion_and_drains_on_sigterm(store, tmp_path):
    log = tmp_path / "log"
    with started(log, "domainmt", "serve", "--port", 0, "--poll", 0.1) as process:
        wait_until(lambda: "Serving" in log.read_text() or process.poll() is not None, 300)
        assert "Serving version 1 at http://127.0.0.1:" in log.read_text()
        server = Client(log.read_text().split()[-1])

        def settles_at(version, problem):
            status = "degraded" if problem else "ok"
            expected = {"status": status, "model_version": version, "problem": problem}
            wait_until(lambda: server.get("/health").json() == expected)
            answer = server.post(text=SHOP).json()
            assert answer["model_version"] == version
            assert answer["translations"][0]["text"] == SAYINGS[1]

        store.client.set_registered_model_alias("domainmt", "champion", "2")
        settles_at("2", None)
        store.client.set_registered_model_alias("domainmt", "champion", "3")
        settles_at("2", "Version 3 cannot be loaded.")
        store.client.delete_registered_model_alias("domainmt", "champion")
        settles_at("2", "The registry does not say what to serve.")

        body = json.dumps({"text": CLINIC})
        head = f"Host: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
        with socket.create_connection(("127.0.0.1", server.port), timeout=60) as connection:
            connection.sendall(f"POST /translate HTTP/1.1\r\n{head}\r\n\r\n".encode())
            assert answers(server, "/health")  # so the unfinished request has been taken too
            process.terminate()
            wait_until(lambda: not answers(server, "/health"))
            connection.sendall(body.encode())
            assert SAYINGS[0].encode() in connection.makefile("rb").read()
        assert process.wait(60) == 0
    assert "no version of 'domainmt' has the alias 'champion'" in log.read_text()
    assert "Traceback" not in log.read_text()


@pytest.mark.slow
def test_mlflow_serves_the_same_model(store, tmp_path):
    with listen("127.0.0.1", 0, None) as free:
        server = Client(f"http://127.0.0.1:{free.getsockname()[1]}")
    options = ["--env-manager", "local", "--host", "127.0.0.1", "--port", server.port]
    log, model = tmp_path / "log", "models:/domainmt@champion"
    with started(log, "mlflow", "models", "serve", "-m", model, *options) as process:
        wait_until(lambda: answers(server, "/ping") or process.poll() is not None, 300)
        assert process.poll() is None, log.read_text()
        rows = [{"text": text, "doc": "a"} for text in (CLINIC, CLINIC, CLINIC, SHOP)]
        apart = server.post("/invocations", dataframe_records=[{"text": SHOP}, {"text": "42"}])
        together = server.post("/invocations", dataframe_records=rows, params={"level": "document"})

    assert [(row["text"], row["expert"]) for row in apart.json()["predictions"]] == [
        (SAYINGS[1], 1),
        ("42", -1),
    ]
    assert [row["text"] for row in together.json()["predictions"]] == [SAYINGS[0]] * 4
