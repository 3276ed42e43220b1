"""Two clones, an S3 bucket, and an MLflow server on PostgreSQL with its artifacts in the bucket."""

import json
import subprocess
import sys
import time
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from domainmt.pipeline.paths import ENSEMBLES
from domainmt.tracking import registry
from domainmt.tracking.journal import waiting_records
from domainmt.tracking.store import Store
from tests import services
from tests.projects import sh, stages_run
from tests.services import BUCKET, HOST, KEY, SECRET
from tests.tiny import KNOWN

pytestmark = pytest.mark.slow

TEXT = "".join(f"{pair.src}\n" for pair in KNOWN)


def call(folder, env, *arguments):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen(["domainmt", *arguments], cwd=folder, env=env, **pipes)


@pytest.fixture(scope="module")
def team(first_run, env, tmp_path_factory):
    """A's server comes up after its run, dies while A delivers, and returns. A pushes; B pulls."""
    pytest.importorskip("dvc_s3")
    folder, a = tmp_path_factory.mktemp("servers"), first_run.root
    user = env | {"MLFLOW_TRACKING_URI": f"http://{HOST}:{first_run.port}"}
    with ExitStack() as stack:
        s3 = stack.enter_context(services.s3_server(folder))
        database = stack.enter_context(services.postgresql())
        keys = {"AWS_ACCESS_KEY_ID": KEY, "AWS_SECRET_ACCESS_KEY": SECRET}

        def server():
            options = ["--backend-store-uri", database, "--host", HOST, "--workers", "1"]
            options += ["--artifacts-destination", f"s3://{BUCKET}/mlflow"]
            own = env | keys | {"MLFLOW_S3_ENDPOINT_URL": s3, "AWS_DEFAULT_REGION": "us-east-1"}
            command = [sys.executable, "-m", "mlflow", "server", *options]
            return services.mlflow_serving(folder, *command, port=first_run.port, env=own)

        def stored(prefix):
            found = services.s3_client(s3).list_objects_v2(Bucket=BUCKET, Prefix=prefix)
            return [each["Key"] for each in found.get("Contents", ())]

        with server():
            delivery = call(a, user, "runs")
            while len(waiting_records(a)) > 1 or not stored("mlflow/1/models/"):
                assert delivery.poll() is None, delivery.stdout.read()
                time.sleep(0.2)
        cut_off = delivery.communicate()[0]
        stack.enter_context(server())
        sh(a, "domainmt", "runs", env=user)

        secrets = [f"access_key_id={KEY}", f"secret_access_key={SECRET}"]
        place = [f"s3://{BUCKET}/dvc", f"endpointurl={s3}", "region=us-east-1"]
        sh(a, "domainmt", "remote", *place, *secrets, env=user)
        sh(a, "git", "commit", "-qam", "Share the storage", env=user)
        sh(a, "dvc", "push", env=user)

        b = folder / "b"
        caches = {name: str(folder / name) for name in ("DOMAINMT_CACHE", "HF_HOME")}
        colleague = user | caches | {"HF_HUB_OFFLINE": "1"}
        sh(folder, "git", "clone", "-q", str(a), str(b))
        sh(b, "domainmt", "remote", *secrets, env=colleague)
        sh(b, "dvc", "pull", env=colleague)

        both = [call(a, user, "promote"), call(b, colleague, "promote")]
        promoted = [each.communicate()[0] for each in both]
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("MLFLOW_TRACKING_URI", user["MLFLOW_TRACKING_URI"])
            store = Store(a, "domainmt")
            assert store.remote
        yield SimpleNamespace(
            a=a, b=b, user=user, colleague=colleague, store=store, stored=stored,
            cut_off=cut_off, promoted=promoted,
        )  # fmt: skip


def test_a_pipeline_finishes_while_its_server_is_down(first_run):
    assert "Test results" in first_run.printed
    assert "(connection refused). They wait in" in first_run.printed
    assert "Traceback" not in first_run.printed


def test_records_arrive_once_though_the_server_died_during_their_delivery(team, first_run):
    runs = team.store.runs("")
    [parent] = [run for run in runs if "stage" not in run.data.tags]
    children = {run.info.run_name: run for run in runs if run is not parent}
    client, models = team.store.client, team.store.client.search_logged_models(["1"])
    curve = client.get_metric_history(children["baseline"].info.run_id, "curve.baseline.dev_loss")

    assert "They wait in" in team.cut_off and "Traceback" not in team.cut_off
    assert sorted(children) == sorted(stages_run(first_run.printed))
    assert [run.info.status for run in runs] == ["FINISHED"] * (len(children) + 1)
    assert len(curve) == len({point.step for point in curve}) > 20
    assert sorted(model.name for model in models) == ["concat", "routed-sentence"]
    assert any(key.endswith("ensemble.json") for key in team.stored("mlflow/"))
    assert waiting_records(team.a) == []


def test_two_clones_that_promote_at_once_leave_one_champion(team):
    [version] = registry.versions(team.store)
    assert sorted("is now version 1" in printed for printed in team.promoted) == [False, True]
    assert any("It is the champion already" in printed for printed in team.promoted)
    assert registry.champion(team.store).version == version.version


def test_a_colleague_pulls_runs_no_stage_and_translates_alike(team):
    assert stages_run(sh(team.b, "dvc", "repro", env=team.colleague)) == []
    command = ["domainmt", "translate", "--explain", "--model", "models:/domainmt@champion"]
    ours = sh(team.a, *command, stdin=TEXT, env=team.user)
    theirs = sh(team.b, *command, stdin=TEXT, env=team.colleague)

    assert theirs == ours
    assert len({json.loads(line)["text"] for line in ours.splitlines()}) >= 3
    assert sh(team.b, "git", "status", "--porcelain") == ""
    assert SECRET not in sh(team.b, "git", "log", "--patch", "--all")
    assert not (team.a / "mlflow.db").exists() and not (team.b / "mlflow.db").exists()


def test_the_server_alone_is_enough_to_translate(team, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", team.user["MLFLOW_TRACKING_URI"])
    monkeypatch.chdir(team.a)
    folder = ENSEMBLES / registry.champion(team.store).tags["system"]
    inside = cli("translate", "--model", folder, "--beam", 2, stdin=TEXT.encode())
    monkeypatch.chdir(tmp_path)
    assert cli("translate", stdin=TEXT.encode())[:2] == (0, inside.out)


def test_the_champion_leads_back_to_its_commit_data_and_params(team, first_run):
    found = json.loads(sh(team.b, "domainmt", "lineage", "--json", env=team.colleague))
    assert (found["version"], found["commit"], found["uncommitted"]) == (1, first_run.commit, [])
    assert f"md5: {found['data']}" in (team.b / "data.dvc").read_text()
    assert found["domainmt"] == (team.b / "domainmt.version").read_text().strip()
    assert found["params"]["cluster.k"] == "2"
