"""`dvc exp run`, queued and in the workspace, and what MLflow's UI then shows."""

import csv
import io
import re
from itertools import product

import pytest

from domainmt.tracking.candidates import rank_candidates
from domainmt.tracking.store import Store
from tests.browser import open_tab
from tests.projects import sh, systems_in
from tests.services import mlflow_serving

pytestmark = pytest.mark.slow

SYSTEMS = ["concat", "routed-sentence"]
BLEU, PURITY = "test.routed-sentence.bleu", "cluster.routed-sentence.test_purity"


@pytest.fixture(scope="module")
def project(first_run, env, tmp_path_factory):
    """Two queued experiments start together, before there is a store. A third runs in place."""
    root = first_run.copy(tmp_path_factory.mktemp("experiments") / "project")
    sh(root, "dvc", "exp", "run", "--queue", "-S", "cluster.k=3,4", env=env)
    sh(root, "dvc", "exp", "run", "--run-all", "--jobs", "2", env=env)
    sh(root, "dvc", "exp", "run", "-S", "cluster.k=8", "--name", "eight", env=env)
    shown = list(csv.DictReader(io.StringIO(sh(root, "dvc", "exp", "show", "--csv", env=env))))
    return root, {row["cluster.k"]: row for row in shown if row["Experiment"]}


def parents(root):
    return {
        run.data.params["cluster.k"]: run
        for run in Store(root, "domainmt").runs("tags.dev LIKE '%'")
    }


def test_experiments_have_the_same_names_and_scores_in_dvc_and_mlflow(project):
    (root, shown), runs = project, parents(project[0])
    assert sorted(runs) == sorted(shown) == ["3", "4", "8"]
    assert shown["8"]["Experiment"] == "eight"
    for k, run in runs.items():
        assert run.info.run_name == f"{shown[k]['Experiment']} cluster.k={k}"
        assert run.data.metrics[BLEU] == float(shown[k][BLEU])
        assert run.data.tags["git.changed"] == "params.yaml"
    offered = [
        (each.run_id, each.system) for each in rank_candidates(Store(root, "domainmt"), None)
    ]
    assert sorted(offered) == sorted(product((run.info.run_id for run in runs.values()), SYSTEMS))


def test_experiments_put_no_outputs_into_git(project):
    root, shown = project
    for row in shown.values():
        files = sh(root, "git", "ls-tree", "-r", "--name-only", row["rev"]).splitlines()
        assert [
            file for file in files if re.match(r"artifacts|mlruns|mlflow|\.domainmt", file)
        ] == []
    assert [path.parent for path in root.rglob("mlflow.db")] == [root]


def test_plain_mlflow_ui_shows_a_moved_projects_runs_side_by_side(project, tmp_path):
    root, runs = project[0], parents(project[0])
    pair = [runs["3"], runs["8"]]
    moved = root.rename(root.with_name("renamed"))
    try:
        with (
            mlflow_serving(moved, "mlflow", "ui", "--workers", "1") as (server, _),
            open_tab(2400, 700) as tab,
        ):
            table = {"run_uuid": pair[0].info.run_id, "path": "comparison/test.txt"}
            assert systems_in(server.get("/get-artifact", params=table).text) == SYSTEMS
            listed = server.get(
                "/api/2.0/mlflow/artifacts/list", params={"run_id": table["run_uuid"]}
            )
            assert "report" in [each["path"] for each in listed.json()["files"]]
            model = f"logged-models/{pair[0].data.tags['model.routed-sentence']}/artifacts/files"
            described = server.get(f"/ajax-api/2.0/mlflow/{model}?artifact_file_path=MLmodel")
            assert "python_function" in described.text

            page = tab.page
            # MLflow's assistant, if asked, has the server look for language models on this host.
            page.route(
                lambda url: not url.startswith(server.url) or "/assistant" in url,
                lambda route: route.abort(),
            )
            shown = runs_table(page, server.url, [BLEU, PURITY])
            page.screenshot(path=tmp_path / "runs.png")
    finally:
        moved.rename(root)
    for run in pair:
        wanted = [run.data.metrics[name] for name in (BLEU, PURITY)]
        assert shown[run.info.run_name] == pytest.approx(wanted)


def runs_table(page, url, metrics):
    """Choose metrics as columns, as the manual says to, and read each run's values."""
    page.set_default_timeout(60_000)
    page.goto(f"{url}/#/experiments/1/runs")
    # The menu lists the metrics of the runs that had loaded when it was opened.
    page.locator('[role="gridcell"][col-id$="`Run Name`"]').first.wait_for()
    page.get_by_role("button", name="Columns").click()
    for name in metrics:
        page.get_by_placeholder("Search columns").fill(name)
        page.get_by_text(name, exact=True).first.click()
    page.keyboard.press("Escape")

    def column(name):
        cells = page.locator(f'[role="gridcell"][col-id$="`{name}`"]')
        cells.first.wait_for()
        return {
            cell.locator("..").get_attribute("row-id"): cell.inner_text() for cell in cells.all()
        }

    values = [column(name) for name in metrics]
    return {
        name.splitlines()[-1]: [float(cells[row]) for cells in values]
        for row, name in column("Run Name").items()
    }
