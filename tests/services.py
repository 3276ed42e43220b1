"""Real servers on loopback: S3, PostgreSQL and MLflow."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from tests.projects import environment

HOST, BUCKET = "127.0.0.1", "team"
KEY, SECRET = "test-key", "test-secret-0123"
# Its background jobs cost some 200 MB a process, and serve nothing that is tested.
QUIET = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_DISABLE_TELEMETRY": "true"}


def free_ports(count):
    with ExitStack() as stack:
        probes = [stack.enter_context(socket.create_server((HOST, 0))) for _ in range(count)]
        return [probe.getsockname()[1] for probe in probes]


def kill_tree(process):
    with suppress(psutil.NoSuchProcess):
        for each in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                each.kill()
    process.wait()


@contextmanager
def started(command, ready, **options):
    """A process, from when `ready` first raises nothing."""
    with tempfile.TemporaryFile() as log:
        process = psutil.Popen(list(map(str, command)), stdout=log, stderr=log, **options)
        try:
            deadline = time.monotonic() + 300
            while True:
                try:
                    ready()
                    break
                except Exception as error:
                    if process.poll() is not None or time.monotonic() > deadline:
                        log.seek(0)
                        pytest.fail(f"{command[0]} did not start: {error}\n{log.read()[-3000:]}")
                time.sleep(0.3)
            yield process
        finally:
            kill_tree(process)


@contextmanager
def mlflow_serving(folder, *command, port=None, env=None):
    """Runs a command that takes --port, and gives its address and its process."""
    from tests.servers import Client

    port = port or free_ports(1)[0]
    client = Client(f"http://{HOST}:{port}")
    with started(
        [*command, "--port", port],
        lambda: client.get("/health").raise_for_status(),
        cwd=folder,
        env=(env or environment()) | QUIET,
    ) as process:
        yield client, process


def s3_client(endpoint):
    boto3 = pytest.importorskip("boto3")
    config = boto3.session.Config(retries={"total_max_attempts": 1})
    keys = {"aws_access_key_id": KEY, "aws_secret_access_key": SECRET}
    return boto3.client("s3", "us-east-1", endpoint_url=endpoint, config=config, **keys)


@contextmanager
def s3_server(folder):
    """SeaweedFS if `weed` is on PATH, else moto. Gives its address, once BUCKET takes files."""
    port, *others = free_ports(8)
    if shutil.which("weed"):
        keys = [{"accessKey": KEY, "secretKey": SECRET}]
        user = {"name": "test", "credentials": keys, "actions": ["Admin", "Read", "Write", "List"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [user]}))
        names = [
            f"{part}.port{kind}" for part in ("master", "volume", "filer") for kind in ("", ".grpc")
        ]
        flags = dict(zip([*names, "s3.port.grpc"], others, strict=True)) | {
            "ip": HOST, "ip.bind": HOST, "dir": folder, "master.telemetry": "false",
            "master.volumeSizeLimitMB": 64, "volume.max": 32, "s3": "true", "s3.port": port,
            "s3.port.iceberg": 0, "s3.config": folder / "s3.json",
        }  # fmt: skip
        command = ["weed", "server", *(f"-{name}={value}" for name, value in flags.items())]
    else:
        pytest.importorskip("moto.server")
        command = [sys.executable, "-m", "moto.server", "--host", HOST, "--port", port]
    client = s3_client(f"http://{HOST}:{port}")

    def ready():
        if not client.list_buckets()["Buckets"]:
            client.create_bucket(Bucket=BUCKET)
        client.put_object(Bucket=BUCKET, Key="ready", Body=b"yes")

    with started(command, ready, cwd=folder):
        yield f"http://{HOST}:{port}"


@contextmanager
def postgresql():
    """Gives the address of an empty database."""
    psycopg2 = pytest.importorskip("psycopg2")
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = shutil.which("initdb") or (debian and debian[-1]) or pytest.skip("no PostgreSQL")
    [port] = free_ports(1)
    with tempfile.TemporaryDirectory() as folder:  # pytest's own is closed to other users
        options = {"cwd": folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            options["user"] = "nobody"
            shutil.chown(folder, "nobody")
        create = [initdb, "-D", "data", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(create, check=True, capture_output=True, **options)
        server = [Path(initdb).with_name("postgres"), "-D", "data", "-h", HOST, "-p", port]
        address = f"test@{HOST}:{port}/postgres"
        with started(
            [*server, "-F", "-k", ""],
            lambda: psycopg2.connect(f"postgresql://{address}").close(),
            **options,
        ) as process:
            yield f"postgresql+psycopg2://{address}"
            process.terminate()  # so that it frees its shared memory
            with suppress(psutil.TimeoutExpired):
                process.wait(20)
