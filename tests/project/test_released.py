"""A project and a champion that release 0.1.0 made still work, before `upgrade` and after."""

import shutil
import subprocess
import sys
import tarfile

import pytest

from domainmt.pipeline.params import load_params
from domainmt.pipeline.settings import read_yaml, write_yaml
from domainmt.project import upgrading
from tests import tiny
from tests.projects import CHECKOUT, environment, sh, stage_names, stages_run

RELEASE = "181ab07"
# The rates are so low that the model still knows `tiny.KNOWN` by heart.
PRESET = {
    "extends": "smoke",
    "baseline": {"rate": 1e-6},
    "layers": {"models": []},
    "experts": {"rate": 1e-6},
    "ensemble": {"gate": False},
    "systems": ["concat-cont", "routed-sentence"],
}
SOURCES = "".join(f"{pair.src}\n" for pair in tiny.KNOWN)
TARGETS = "".join(f"{pair.tgt}\n" for pair in tiny.KNOWN)


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """The release's checkout."""
    archive = tmp_path_factory.mktemp("release") / "source.tar"
    command = ["git", "archive", "--output", str(archive), RELEASE]
    if subprocess.run(command, cwd=CHECKOUT, capture_output=True).returncode:
        pytest.skip(f"this clone lacks commit {RELEASE}")
    with tarfile.open(archive) as files:
        files.extractall(archive.parent, filter="data")
    return archive.parent


def test_the_releases_params_load(release):
    assert load_params(release / "params.yaml").ensemble.fallback == "concat"


@pytest.mark.slow
def test_a_released_project_translates_and_runs_again_after_upgrade(release, trained, tmp_path):
    def released(folder, *arguments, stdin=""):
        env = environment() | {"PYTHONPATH": str(release / "src")}
        return sh(folder, sys.executable, *map(str, arguments), stdin=stdin, env=env)

    root, model, preset = tmp_path / "project", tmp_path / "model", tmp_path / "preset.yaml"
    shutil.copytree(trained("marian").location, model, ignore=lambda *_: ["backbone.json"])
    write_yaml(preset, PRESET)
    data = tiny.write_corpus(tmp_path / "corpus", tiny.corpus(documents=40, length=2))
    options = ["--src", "en", "--tgt", "de", "--data", data, "--model", model, "--preset", preset]
    released(tmp_path, "-m", "domainmt", "init", root, *options)
    assert (root / "domainmt.version").read_text().strip() == upgrading._FIRST_VERSION
    assert read_yaml(root / "dvc.yaml") == read_yaml(upgrading._FIRST_PIPELINE)
    script = "import sys, pathlib, tests.projects as t; t.run_in_process(pathlib.Path(sys.argv[1]))"
    released(release, "-c", script, root)
    sh(root, "dvc", "commit", "--force", "--quiet")
    assert "is now version 1" in released(root, "-m", "domainmt", "promote")
    test_set = (root / "artifacts/corpus/test.parquet").read_bytes()

    assert sh(root, "domainmt", "translate", stdin=SOURCES) == TARGETS
    assert "edits" not in sh(root, "domainmt", "upgrade")
    assert sorted(stages_run(sh(root, "dvc", "repro"))) == sorted(stage_names(root))
    assert (root / "artifacts/corpus/test.parquet").read_bytes() == test_set
    assert sh(root, "domainmt", "translate", stdin=SOURCES) == TARGETS
