"""A tiny model through real DVC and MLflow, and what runs again after a kill or a change."""

import os
import signal
import subprocess
import time

import pytest

from domainmt.corpus.table import read_table
from domainmt.pipeline import paths
from domainmt.pipeline.inputs import hashed_ahead, stage_inputs
from domainmt.storage import read_json
from domainmt.tracking import registry
from domainmt.tracking.journal import waiting_records
from domainmt.tracking.store import Store
from domainmt.translation.outputs import read_outputs
from tests import tiny
from tests.projects import (
    environment,
    make_project,
    set_params,
    sh,
    stage_names,
    stages_run,
    systems_in,
)

SYSTEMS = ["concat", "concat-memory", "routed-sentence"]


@pytest.fixture(scope="module")
def killed(untrained, tmp_path_factory):
    """A project whose first run was killed while it trained, and what then lay in artifacts/."""
    root = make_project(tmp_path_factory.mktemp("killed"), untrained("t5"))
    set_params(root, {"baseline": {"epochs": 15}, "systems": SYSTEMS})
    process = subprocess.Popen(
        ["dvc", "repro", "-q"], cwd=root, env=environment(), start_new_session=True
    )
    while "curve.baseline.train_loss" not in str([r.events() for r in waiting_records(root)]):
        assert process.poll() is None
        time.sleep(0.1)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    left = sorted(path.name for path in (root / "artifacts").iterdir())
    return root, Store(root, "domainmt"), left, sh(root, "dvc", "repro")


def test_a_kill_leaves_no_partial_output_and_no_run_stuck(killed):
    _, store, left, printed = killed
    statuses = sorted(run.info.status for run in store.runs(""))

    assert left == ["audit.npy", "backbone", "corpus", "imported", "robust"]  # robust: backbone's
    assert stages_run(printed)[0] == "baseline"
    assert statuses == ["FINISHED"] * (len(statuses) - 2) + ["KILLED"] * 2  # the stage, its parent


def test_the_stages_that_were_left_run_once_and_the_table_is_printed(killed):
    root, *_, printed = killed
    names = stage_names(root)

    assert sorted(stages_run(printed)) == sorted(names[names.index("baseline") :])
    assert systems_in(printed) == SYSTEMS
    assert stages_run(sh(root, "dvc", "repro")) == []


def test_the_parent_run_has_a_child_for_each_stage_and_dvcs_scores(killed):
    root, store, _, printed = killed
    [parent] = store.runs("tags.dev LIKE '%'")
    children = store.runs(f"tags.`mlflow.parentRunId` = '{parent.info.run_id}'")
    scores = read_json(root / paths.metrics_file("evaluate"))["test"]

    assert sorted(run.info.run_name for run in children) == sorted(stages_run(printed))
    assert {name: parent.data.metrics[f"test.{name}.bleu"] for name in SYSTEMS} == {
        name: scored["bleu"] for name, scored in scores.items()
    }


def test_inputs_that_are_hashed_ahead_are_those_that_register_finds(killed, monkeypatch):
    monkeypatch.chdir(killed[0])
    with hashed_ahead("experts@concat") as known, hashed_ahead("expert") as unknown:
        assert known() == stage_inputs()["experts@concat"]
        assert unknown() is None


def test_the_best_on_dev_is_promoted_and_translates_as_its_ensemble_does(killed, cli, monkeypatch):
    root, store, *_ = killed
    monkeypatch.chdir(root)
    dev = read_json(paths.metrics_file("evaluate"))["dev"]
    text = "".join(f"{pair.src}\n" for pair in tiny.corpus(1, seed=5)).encode()

    assert "is now version 1" in cli("promote").out
    system = registry.champion(store).tags["system"]
    assert dev[system]["bleu"] == max(dev[name]["bleu"] for name in SYSTEMS) > 0
    own = cli("translate", "--model", paths.ENSEMBLES / system, "--beam", 2, stdin=text).out
    assert len(set(own.splitlines())) >= 3
    assert cli("translate", stdin=text)[:2] == (0, own)


def test_the_memory_has_the_test_pairs_in_service_but_not_when_it_is_scored(killed, cli):
    root, *_ = killed
    pairs = list(read_table(root / paths.part_table("test")))
    text, references = "\n".join(pair.src for pair in pairs), [pair.tgt for pair in pairs]
    served = cli(
        "translate", "--model", root / paths.ENSEMBLES / "concat-memory", stdin=text.encode()
    )

    assert served.out.splitlines() == references
    assert read_outputs(root / paths.TRANSLATIONS / "concat-memory" / "test.jsonl") != references


@pytest.mark.slow
def test_changing_k_reruns_only_what_depends_on_it_and_the_parent_is_still_whole(killed):
    root, store, *_ = killed
    set_params(root, {"cluster": {"k": 2}})
    routed = ["experts@routed-sentence", "fallback", "assemble", "translate@routed-sentence"]
    last = ["evaluate", "report", "register"]
    assert stages_run(sh(root, "dvc", "repro")) == ["cluster", *routed, *last]

    second, first = store.runs("tags.dev LIKE '%'")
    assert [run.data.params["cluster.k"] for run in (first, second)] == ["3", "2"]
    for name in (
        "baseline.dev_loss",
        "baseline.seconds",
        "prepare.parts.train.pairs",
        "test.concat.bleu",
    ):
        assert second.data.metrics[name] == first.data.metrics[name]
    assert second.data.tags["model.concat"] == first.data.tags["model.concat"]
    assert second.data.tags["model.routed-sentence"] != first.data.tags["model.routed-sentence"]


@pytest.mark.slow
def test_new_pairs_reach_the_memory_with_no_training(killed, cli):
    root, new = killed[0], tiny.corpus(1, seed=9)
    tiny.write_corpus(root / "data" / "new", new)
    set_params(root, {"data": {"train": ["data"]}, "split": {"keep": True}})
    first = ["import", "audit", "prepare", "memory", "assemble", "translate@concat-memory"]
    assert stages_run(sh(root, "dvc", "repro")) == [*first, "evaluate", "report", "register"]

    model, text = root / paths.ENSEMBLES / "concat-memory", "\n".join(pair.src for pair in new)
    served = cli("translate", "--model", model, stdin=text.encode())
    assert served.out.splitlines() == [pair.tgt for pair in new]


@pytest.mark.slow
def test_running_everything_again_writes_the_same_bytes(killed):
    lock = killed[0] / "dvc.lock"
    before = lock.read_text()
    assert "baseline" in stages_run(sh(killed[0], "dvc", "repro", "--force"))
    assert lock.read_text() == before
