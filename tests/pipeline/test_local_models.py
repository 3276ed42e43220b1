import os
import shutil
from dataclasses import replace

import pytest
from dvc.repo import Repo

from domainmt.pipeline.local_models import watch_local_models
from domainmt.pipeline.params import Outside, Pretrained, load_params
from domainmt.pipeline.settings import read_yaml, write_yaml
from tests.projects import CHECKOUT

STAGES = ("backbone", "embed", "layers")


@pytest.fixture
def root(tmp_path):
    (tmp_path / "project").mkdir()
    shutil.copy(CHECKOUT / "dvc.yaml", tmp_path / "project")
    (tmp_path / "model").mkdir()
    for name in ("best.pt", "other.pt", "dict.en.txt", "spm.model"):
        (tmp_path / "model" / name).write_text("as it was")
    return tmp_path / "project"


def added(root, backbone, outside="an/encoder"):
    params = load_params(CHECKOUT / "params.yaml")
    params = replace(params, backbone=Pretrained(str(backbone)), outside=Outside(str(outside)))
    watch_local_models(root, params)
    now, usual = (read_yaml(folder / "dvc.yaml")["stages"] for folder in (root, CHECKOUT))
    return [[dep for dep in now[name]["deps"] if dep not in usual[name]["deps"]] for name in STAGES]


def test_stages_depend_on_the_local_models_that_are_named_now(root):
    model = root.parent / "model"
    assert added(root, "google-t5/t5-small") == [[], [], []]
    assert (root / "dvc.yaml").read_bytes() == (CHECKOUT / "dvc.yaml").read_bytes()

    assert added(root, "../model") == [[str(model)], [], []]
    assert added(root, "scratch", model) == [[], [str(model)], [str(model)]]
    files = [str(model / name) for name in ("best.pt", "dict.en.txt", "spm.model")]
    assert added(root, model / "best.pt") == [files, [], []]

    shutil.copytree(model, root / "models/own")
    shutil.copytree(model, root / "artifacts/robust/model")
    assert added(root, root / "models/own") == [["models/own"], [], []]
    assert added(root, "artifacts/robust/model") == [[], [], []]
    assert read_yaml(root / "dvc.yaml") == read_yaml(CHECKOUT / "dvc.yaml")


def test_dvc_reruns_the_stage_of_an_edited_backbone(root, monkeypatch):
    monkeypatch.chdir(root)
    monkeypatch.setitem(os.environ, "DVC_NO_ANALYTICS", "1")
    stage = {"cmd": "echo ran >> runs", "deps": ["text"]}
    write_yaml(root / "dvc.yaml", {"stages": {"backbone": stage}})
    (root / "text").touch()
    params = load_params(CHECKOUT / "params.yaml")
    watch_local_models(root, replace(params, backbone=Pretrained("../model")))
    with Repo.init(no_scm=True) as repo:
        assert [len(repo.reproduce()) for _ in range(2)] == [1, 0]
        (root.parent / "model" / "best.pt").write_text("trained on")
        assert len(repo.reproduce()) == 1
