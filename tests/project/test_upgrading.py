import shutil

import pytest
from dvc.utils.serialize import modify_yaml

from domainmt.errors import InputError
from domainmt.pipeline.params import load_params
from domainmt.pipeline.settings import read_yaml, write_yaml
from domainmt.project import upgrading
from domainmt.project.merging import merge
from domainmt.project.templates import project_pipeline, write_pipeline
from domainmt.project.upgrading import upgrade_project
from tests.projects import CHECKOUT

OWN_STAGE = """
  publish:  # to the intranet
    cmd: cp -r artifacts/report /srv
    deps: [artifacts/report]
"""


@pytest.fixture(params=["released", "current"])
def root(tmp_path, request):
    shutil.copy(CHECKOUT / "params.yaml", tmp_path)
    if request.param == "current":
        write_pipeline(tmp_path)
    else:
        shutil.copy(upgrading._FIRST_PIPELINE, tmp_path / "dvc.yaml")
        (tmp_path / "domainmt.version").write_text("0.1.0+4d8e718ce00d\n")
    return tmp_path


def replace(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new, 1))


def contents(root):
    return {file: file.read_bytes() for file in root.rglob("*") if file.is_file()}


def test_an_unedited_pipeline_is_replaced_quietly(root):
    assert "edits" not in upgrade_project(root)
    assert read_yaml(root / "dvc.yaml") == project_pipeline()


def test_edits_are_kept_through_one_upgrade_after_another(root):
    file, expected = root / "dvc.yaml", project_pipeline()
    replace(file, "cmd: domainmt stage import", "cmd: nice domainmt stage import  # a shared host")
    replace(file, "      - artifacts/comparison\n", "      - artifacts/comparison\n      - logo\n")
    file.write_text(file.read_text() + OWN_STAGE + "plots:\n  - own.csv\n")
    for _ in range(2):
        assert "edits to dvc.yaml are kept" in upgrade_project(root)

    found = read_yaml(file)
    assert found.pop("plots") == ["own.csv"]
    assert found["stages"].pop("publish")["cmd"] == "cp -r artifacts/report /srv"
    found["stages"]["report"]["deps"].remove("logo")
    expected["stages"]["import"]["cmd"] = "nice domainmt stage import"
    assert unordered(found) == unordered(expected)
    assert "# a shared host" in file.read_text() and "# to the intranet" in file.read_text()


def unordered(tree):
    if isinstance(tree, dict):
        return {key: unordered(value) for key, value in tree.items()}
    return sorted(map(str, map(unordered, tree))) if isinstance(tree, list) else tree


@pytest.mark.parametrize("root", ["released"], indirect=True)
def test_a_stage_that_dvc_added_is_kept(root):
    with modify_yaml(root / "dvc.yaml") as pipeline:  # which also changes every indent
        pipeline["stages"]["own"] = {"cmd": "true"}
    upgrade_project(root)
    stages = read_yaml(root / "dvc.yaml")["stages"]
    assert stages.pop("own") == {"cmd": "true"}
    assert unordered(stages) == unordered(project_pipeline()["stages"])


@pytest.mark.parametrize("root", ["released"], indirect=True)
def test_a_clash_is_shown_and_nothing_changes_until_reset(root, monkeypatch):
    new = project_pipeline()
    new["stages"]["import"]["cmd"] = "domainmt read"
    monkeypatch.setattr(upgrading, "project_pipeline", lambda root: new)
    replace(root / "dvc.yaml", "domainmt stage import", "nice domainmt stage import")
    before = contents(root)
    with pytest.raises(InputError, match=r"(?s)stages\.import\.cmd.*\+    cmd: nice domainmt"):
        upgrade_project(root)
    assert contents(root) == before

    assert "dvc.yaml.old" in upgrade_project(root, reset=True)
    assert (root / "dvc.yaml.old").read_bytes() == before[root / "dvc.yaml"]
    assert read_yaml(root / "dvc.yaml") == project_pipeline()


@pytest.mark.parametrize(
    ("edited", "new", "merged"),
    [
        ("{a: [x, y, mine], b: 1}", "{a: [y, z], b: 1}", "{a: [y, mine, z], b: 1}"),
        ("{a: [x, y]}", "{c: 3, a: [x, y], b: 1}", "{c: 3, a: [x, y]}"),
        ("{a: [x], b: 1}", "{a: [x, y]}", "{a: [x]}"),
        ("{a: [x, y], b: 2}", "{a: [x, y]}", None),
        ("{a: [x, mine], b: 1}", "{a: [x, z], b: 1}", None),
        ("{a: [x, y], b: 1, c: 2}", "{a: [x, y], b: 1, c: 3}", None),
    ],
)
def test_merging(tmp_path, edited, new, merged):
    def tree(text):
        (tmp_path / "tree.yaml").write_text(text)
        return read_yaml(tmp_path / "tree.yaml")

    found = tree(edited)
    clashes = list(merge(found, tree("{a: [x, y], b: 1}"), tree(new)))
    assert bool(clashes) == (merged is None)
    assert clashes or list(found.items()) == list(tree(merged).items())


@pytest.mark.parametrize("root", ["released"], indirect=True)
def test_missing_settings_are_written_with_the_values_that_they_stood_for(root):
    params = read_yaml(root / "params.yaml")
    params["cluster"]["names"][0] = "legal"
    del params["data"]["encoding"], params["split"]["max_train"], params["denoise"]["noise"]
    write_yaml(root / "params.yaml", params)
    before = load_params(root / "params.yaml")
    upgrade_project(root)

    after = read_yaml(root / "params.yaml")
    assert load_params(root / "params.yaml") == before
    assert (after["data"]["encoding"], after["split"]["max_train"]) == (None, None)
    assert "# by whole documents" in (root / "params.yaml").read_text()
