import pytest

from domainmt.tracking.store import Store
from tests.projects import make_project
from tests.services import mlflow_serving


@pytest.mark.slow
def test_the_ui_opens_the_projects_own_store(untrained, tmp_path):
    root = make_project(tmp_path, untrained("t5"))
    query = {"experiment_id": Store(root, "domainmt").experiment_id}
    with mlflow_serving(root / "data", "domainmt", "ui") as (server, _):
        assert '"domainmt"' in server.get("/api/2.0/mlflow/experiments/get", params=query).text


def test_a_store_that_cannot_be_opened_is_named(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "nonsense://store")
    ran = cli("rollback")
    assert ran.code == 2
    assert "Check MLFLOW_TRACKING_URI" in ran.err
