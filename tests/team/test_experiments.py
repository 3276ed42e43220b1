"""`dvc exp run`, queued and in the workspace, and what MLflow's UI then shows."""

import csv
import io
import re

import pytest

from domainmt.tracking.candidates import rank_candidates
from domainmt.tracking.store import Store
from tests.browser import open_tab
from tests.projects import sh
from tests.services import mlflow_serving

pytestmark = pytest.mark.slow

BLEU, PURITY = "test.routed-sentence.bleu", "cluster.routed-sentence.test_purity"
# The metrics are no table, but cells that are placed one by one.
CELLS_BESIDE = """([link]) => {
    if (!link) return [];
    const label = link.parentElement, top = cell => cell.getBoundingClientRect().top;
    return [...document.querySelectorAll('div[style*="position: absolute"]')]
        .filter(cell => cell.style.top === label.style.top && cell !== label)
        .filter(cell => Math.abs(top(cell) - top(label)) < 20)
        .map(cell => cell.textContent);
}"""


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
    assert len(rank_candidates(Store(root, "domainmt"), None)) == 3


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
    ids = ",".join(f'"{run.info.run_id}"' for run in pair)
    moved = root.rename(root.with_name("renamed"))
    try:
        with (
            mlflow_serving(moved, "mlflow", "ui", "--workers", "1") as (server, _),
            open_tab(1300, 2200) as tab,
        ):
            table = {"run_uuid": pair[0].info.run_id, "path": "comparison/test.txt"}
            assert "routed-sentence" in server.get("/get-artifact", params=table).text
            listed = server.get(
                "/api/2.0/mlflow/artifacts/list", params={"run_id": table["run_uuid"]}
            )
            assert "report" in [each["path"] for each in listed.json()["files"]]
            model = f"logged-models/{pair[0].data.tags['model.routed-sentence']}/artifacts/files"
            described = server.get(f"/ajax-api/2.0/mlflow/{model}?artifact_file_path=MLmodel")
            assert "python_function" in described.text

            page = tab.page
            page.set_default_timeout(120_000)
            page.route(lambda url: not url.startswith(server.url), lambda route: route.abort())
            page.goto(f'{server.url}/#/compare-runs?runs=[{ids}]&experiments=["1"]')

            names = page.locator("tr", has=page.get_by_text("Run Name:"))
            names.wait_for()
            assert names.locator("td").all_inner_texts() == [run.info.run_name for run in pair]

            # The names and the values are two grids, which hold only the rows near their view.
            grids = page.locator(".ReactVirtualized__Grid")
            grids.last.wait_for()
            for name in (PURITY, BLEU):
                link = page.locator(f'a[title="Plot chart"]:text-is("{name}")')
                top = 45 * sorted(pair[0].data.metrics | pair[1].data.metrics).index(name) - 90
                scroll = "(grids, top) => grids.forEach(grid => grid.scrollTop = top)"
                grids.evaluate_all(scroll, top)
                link.wait_for(timeout=20_000)
                page.wait_for_timeout(1000)
                page.screenshot(path=tmp_path / f"{name}.png")
                shown = link.evaluate_all(CELLS_BESIDE)
                wanted = [run.data.metrics[name] for run in pair]
                assert list(map(float, shown)) == pytest.approx(wanted, rel=1e-3), (name, shown)
    finally:
        moved.rename(root)
