"""Records reach the store once, whatever happens on the way."""

import itertools
import json
import os
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import mlflow
import pytest
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from domainmt.errors import InputError
from domainmt.storage import write_text
from domainmt.tracking import registry, runs
from domainmt.tracking.candidates import dev_outputs, rank_candidates
from domainmt.tracking.delivery import count_misdirected, deliver
from domainmt.tracking.embedded import unpack_model
from domainmt.tracking.journal import waiting_records
from domainmt.tracking.packaging import fetch_model
from domainmt.tracking.store import Store
from tests.tracking.records import record_candidate, stage

WRITES = (
    "create_run", "log_batch", "log_artifact", "log_artifacts", "log_outputs",
    "create_logged_model", "log_model_artifacts", "finalize_logged_model", "set_terminated",
)  # fmt: skip


def test_a_delivery_cut_off_after_any_write_ends_with_everything_once(store, monkeypatch):
    with stage(store, "baseline") as run:
        for step in (1, 2, 3):
            run.log_curve("baseline", step, {"loss": 0.5, "bleu": float("nan")})
        run.log_figures({"updates": 3})
    record_candidate(store, 30.0, adopt={"baseline": {"updates": 3}})

    left = 0

    def losing_its_answer(write):
        def call(*arguments, **options):
            nonlocal left
            answer, left = write(*arguments, **options), left - 1
            if left == 0:
                raise MlflowException("connection reset")
            return answer

        return call

    with monkeypatch.context() as patch:
        for name in WRITES:
            patch.setattr(MlflowClient, name, losing_its_answer(getattr(MlflowClient, name)))
        for allowed in itertools.count(1):
            left = allowed
            try:
                deliver(store.root)
                break
            except InputError as error:
                assert "connection reset" in str(error)

    found = {run.data.tags.get("stage"): run for run in store.runs("")}
    history = store.client.get_metric_history
    [model] = store.client.search_logged_models([store.experiment_id])
    parent = store.client.get_run(found[None].info.run_id)
    assert allowed > 10
    assert [run.info.status for run in store.runs("")] == ["FINISHED"] * 3
    assert [m.step for m in history(found["baseline"].info.run_id, "curve.baseline.loss")] == [
        1,
        2,
        3,
    ]
    assert {len(history(parent.info.run_id, name)) for name in parent.data.metrics} == {1}
    assert [output.model_id for output in parent.outputs.model_outputs] == [model.model_id]
    assert rank_candidates(store, "dev")[0].model_id == model.model_id
    assert waiting_records(store.root) == []


@pytest.mark.parametrize(
    "server", ["http://closed", "http://silent", "postgresql+psycopg2://u:secret@closed"]
)
def test_a_stage_outlives_its_server_and_its_files_are_delivered_as_they_were(
    store, server, monkeypatch, caplog
):
    file = store.root / "table.txt"
    monkeypatch.setattr(runs, "_INTERVAL", 0)
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "1")
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if "silent" in server:
            port.listen()
        address = f"127.0.0.1:{port.getsockname()[1]}"
        uri = server.replace("closed", address).replace("silent", address)
        monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
        with stage(store, "baseline", last=True) as run:
            for step in range(1, 50):
                run.log_curve("baseline", step, {"loss": 1 / step})
            write_text(file, "first")
            run.log_files(file)
        attempts = [message for message in caplog.messages if "They wait in" in message]
    file.write_text("second")

    assert len(attempts) == 2  # at the first check, and at the end
    assert ("does not answer" if "silent" in server else "refused") in attempts[0]
    assert "secret" not in attempts[0]

    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    deliver(store.root)
    assert (store.runs(""), count_misdirected(store.root)) == ([], 1)

    monkeypatch.setenv("MLFLOW_TRACKING_URI", store.uri)
    deliver(store.root)
    [child] = store.runs("tags.stage = 'baseline'")
    assert len(store.client.get_metric_history(child.info.run_id, "curve.baseline.loss")) == 49
    assert (store.root / child.info.artifact_uri / "table.txt").read_text() == "first"


def test_curves_show_while_a_stage_runs_and_a_failure_is_delivered_at_once(store, monkeypatch):
    monkeypatch.setattr(runs, "_INTERVAL", 0)
    with pytest.raises(ZeroDivisionError), stage(store, "baseline") as run:
        run.log_curve("baseline", 1, {"loss": 2})
        [child] = store.runs("tags.stage = 'baseline' and attributes.status = 'RUNNING'")
        assert child.data.metrics == {"curve.baseline.loss": 2}
        raise ZeroDivisionError
    assert [run.info.status for run in store.runs("")] == ["FAILED"] * 2


def test_a_torn_record_counts_as_killed_and_a_newer_one_holds_nothing_up(store, caplog):
    for name in ("import", "baseline"):
        with stage(store, name) as run:
            run.log_figures({"pairs": 7})
    newer, torn = (record.folder for record in waiting_records(store.root))
    (newer / "record.json").write_text(json.dumps({"format": 99}))
    os.truncate(torn / "events.jsonl", (torn / "events.jsonl").stat().st_size - 9)
    deliver(store.root)

    [child] = store.runs("tags.stage LIKE '%'")
    assert (child.info.status, child.data.metrics["pairs"]) == ("KILLED", 7)
    assert "format 99" in caplog.text
    assert [record.folder for record in waiting_records(store.root)] == [newer]


def test_any_key_is_delivered_and_a_refused_value_costs_only_itself(store, caplog):
    names = ["R&D", "R+D", "किताब", "कुतुब", "a/../b", "x" * 300]
    params = {"cluster": {"names": {name: name for name in names}, "k": 4}}
    with runs.stage_run(
        runs.Pipeline(store.root, store.name, "run", params, {}), "a", {}, False
    ) as run:
        run.parent.log_metrics({name: number for number, name in enumerate(names)}, "labels")
        run.parent.set_tags({"no&good": "lost", "dev": "kept"})
    deliver(store.root)

    [parent] = store.runs("tags.dev = 'kept' and params.`cluster.k` = '4'")
    scores = [value for key, value in parent.data.metrics.items() if key.startswith("labels")]
    assert set(parent.data.params.values()) == {*names, "4"}
    assert sorted(scores) == list(range(len(names)))
    assert "no&good" in caplog.text
    assert (parent.info.status, waiting_records(store.root)) == ("FINISHED", [])


def test_a_moved_project_opens_its_runs_and_models(store, tmp_path, monkeypatch):
    record_candidate(store, 30.0)
    deliver(store.root)
    [candidate] = rank_candidates(store, "dev")
    registry.make_champion(store, candidate, None, "First.", {})
    moved = Store(store.root.rename(tmp_path / "new name"), store.name)
    monkeypatch.chdir(tmp_path)
    uri = f"models:/{store.name}@champion"

    assert dev_outputs(moved, candidate.run_id, candidate.system) == ["Hallo"]
    assert (unpack_model(fetch_model(moved, uri))[0] / "score").read_text() == "30.0"
    assert (Path(mlflow.artifacts.download_artifacts(uri)) / "MLmodel").exists()
    record_candidate(moved, 31.0)
    deliver(moved.root)
    assert len(rank_candidates(moved, "dev")) == 2
    assert [path.name for path in tmp_path.iterdir()] == ["new name"]


def test_first_runs_that_start_together_share_one_store(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda _: Store(tmp_path, "domainmt").experiment_id, range(4))
    assert len(set(found)) == 1
