"""The smoke preset in a copy of the checkout: t5-small, real DVC and real MLflow."""

import json
import re
import shutil
import sys

import lxml.html
import pytest

from domainmt.evaluation.systems import system_named, trained_as
from domainmt.pipeline.settings import read_yaml
from domainmt.tracking.packaging import fetch_model
from domainmt.tracking.store import Store
from tests import tiny
from tests.projects import (
    CHECKOUT,
    copy_checkout,
    environment,
    sh,
    stage_names,
    stages_run,
    systems_in,
)

pytestmark = pytest.mark.slow

SYSTEMS = read_yaml(CHECKOUT / "presets" / "smoke.yaml")["systems"]


@pytest.fixture(scope="module")
def smoke(tmp_path_factory):
    root = copy_checkout(tmp_path_factory.mktemp("checkout"))
    tiny.write_corpus(root / "data", tiny.corpus(documents=60, length=2))
    sh(root, "domainmt", "preset", "smoke")
    printed = sh(root, "dvc", "repro")
    yield root, printed, sh(root, "domainmt", "promote")
    shutil.rmtree(root)  # some gigabytes


def metrics(root, stage):
    return json.loads((root / "results" / "metrics" / f"{stage}.json").read_text())


def test_every_stage_runs_once_and_the_table_is_printed(smoke):
    root, printed, _ = smoke
    assert sorted(stages_run(printed)) == sorted(stage_names(root))
    table = printed[printed.index("Test results") :]
    assert systems_in(table) == SYSTEMS
    assert "domainmt promote" in table
    assert stages_run(sh(root, "dvc", "repro")) == []


def test_every_system_with_experts_gets_the_same_updates(smoke):
    trained = [
        name
        for name in SYSTEMS
        if system_named(name).parts != "none" and trained_as(name, SYSTEMS) == name
    ]
    updates = {metrics(smoke[0], f"experts-{name}")["updates"] for name in trained}
    assert updates == {metrics(smoke[0], "baseline")["updates"]}
    assert metrics(smoke[0], "experts-oracle")["experts"] == len(tiny.WORDS)


def test_the_report_shows_every_system(smoke):
    [page] = (smoke[0] / "artifacts" / "report").glob("*.html")
    table = lxml.html.parse(page).find('.//table[@class="systems"]')
    assert table.xpath('.//th[@scope="row"]/text()') == SYSTEMS


def test_dvc_shows_metrics_and_plots(smoke):
    shown = sh(smoke[0], "dvc", "metrics", "show", "--md", "results/metrics/evaluate.json")
    assert sorted(re.findall(r" test\.([\w-]+)\.bleu ", shown)) == sorted(SYSTEMS)
    plots = json.loads(sh(smoke[0], "dvc", "plots", "show", "--json"))
    assert not plots.get("errors")
    assert {"results/plots/baseline.csv", "results/plots/layers.csv"} <= set(plots["data"])


def test_one_parent_run_has_a_child_for_each_stage(smoke):
    root, printed, _ = smoke
    runs = Store(root, "domainmt").runs("")
    [parent] = [run for run in runs if "stage" not in run.data.tags]
    children = {run.info.run_name: run for run in runs if run is not parent}

    assert sorted(children) == sorted(stages_run(printed))
    assert {run.info.status for run in runs} == {"FINISHED"}
    assert {run.data.tags["mlflow.parentRunId"] for run in children.values()} == {
        parent.info.run_id
    }
    assert parent.data.params["cluster.k"] == "2"
    assert (
        parent.data.tags["mlflow.source.git.commit"] == sh(root, "git", "rev-parse", "HEAD").strip()
    )
    assert parent.data.tags["dvc.data"] in (root / "data.dvc").read_text()
    assert (
        parent.data.metrics["test.oracle.bleu"]
        == metrics(root, "evaluate")["test"]["oracle"]["bleu"]
    )
    assert {"test.oracle.bleu_p", "cluster.routed-document.test_purity"} <= set(parent.data.metrics)
    assert {"curve.baseline.dev_loss", "seconds", "peak_memory_mb"} <= set(
        children["baseline"].data.metrics
    )
    assert children["translate@oracle"].data.tags["engine"].startswith("the native engine")


def test_the_promoted_ensemble_translates(smoke):
    root, _, promoted = smoke
    dev = metrics(root, "evaluate")["dev"]
    serving = [name for name in SYSTEMS if system_named(name).routing != "given"]
    [candidate] = re.findall(r"Candidate: ([\w-]+)", promoted)
    assert dev[candidate]["bleu"] == max(dev[name]["bleu"] for name in serving)
    assert "Routing gave" in promoted
    assert "is now version 1" in promoted
    text = "Your order has been cancelled.\n\n  Hello {name}, see <b>%d tickets</b> 🙂\n"
    first, blank, marked = sh(root, "domainmt", "translate", stdin=text).splitlines()

    assert "Bestellung" in first or "Auftrag" in first
    assert blank == ""
    assert marked.startswith("  Hallo")
    assert [marked.count(piece) for piece in ("{name}", "<b>", "%d", "</b>", "🙂")] == [1] * 5


def test_the_logged_model_loads_elsewhere_from_its_own_code_with_the_hub_offline(smoke, tmp_path):
    shutil.copytree(
        fetch_model(Store(smoke[0], "domainmt"), "models:/domainmt@champion"), tmp_path / "model"
    )
    script = (
        "import mlflow, pandas; model = mlflow.pyfunc.load_model('model'); import domainmt;"
        "rows = pandas.DataFrame({'text': ['The river is cold.']});"
        "print(domainmt.__file__, model.predict(rows).text[0])"
    )
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path), "DOMAINMT_CACHE": str(tmp_path)}
    offline["MLFLOW_DISABLE_TELEMETRY"] = "true"
    printed = sh(tmp_path, sys.executable, "-c", script, env=environment() | offline)

    assert "model/code/domainmt/__init__.py" in printed
    assert "Fluss" in printed or "Fluß" in printed
    assert "\ntorch==" in (tmp_path / "model" / "requirements.txt").read_text()
    shutil.rmtree(tmp_path)
