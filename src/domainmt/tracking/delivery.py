"""Giving the outbox's records to the MLflow store.

Every step can be repeated with no further effect: runs and models are looked up before they are
made, and a metric keeps its time. A record is discarded after its last step. So a delivery that is
cut off anywhere is simply made again, and the store holds everything once.
"""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from mlflow.entities import Metric, Param, Run, RunTag
from mlflow.exceptions import MlflowException

from domainmt.engines.settings import Decoding
from domainmt.errors import InputError
from domainmt.tracking.journal import Event, Record, is_shared, outbox, waiting_records
from domainmt.tracking.keys import with_valid_keys
from domainmt.tracking.packaging import log_ensemble
from domainmt.tracking.store import Store, reason_for

log = logging.getLogger(__name__)

_REFUSED = "INVALID_PARAMETER_VALUE"
_COSTS = ("seconds", "peak_memory_mb", "peak_gpu_memory_mb")


def deliver(root: Path, wait: bool = True) -> None:
    """Deliver a project's outbox. If another process is at it, `wait` or leave it to that one."""
    if not waiting_records(root):
        return
    store_named = cache(lambda name: Store(root, name))
    try:
        with suppress(Timeout), FileLock(outbox(root) / "delivery.lock", -1 if wait else 0):
            for record in waiting_records(root):
                live = record.is_live()  # asked first: the events of an ended stage are all there
                header = _readable_header(record, live)
                if header and header["shared"] == is_shared():
                    _deliver_unless_refused(store_named(header["experiment"]), record, header, live)
    except Exception as error:  # each kind of database and artifact store has errors of its own
        cause = error.cause if isinstance(error, InputError) else reason_for(error)
        raise InputError(
            f"MLflow did not take the records of {len(waiting_records(root))} stages: {cause}",
            f"They wait in {outbox(root)}, and the next `dvc repro` that runs a stage, "
            "or `domainmt runs`, delivers them.",
        ) from error


def count_misdirected(root: Path) -> int:
    """The records made for a shared store if none is named now, and the other way round."""
    count = 0
    for record in waiting_records(root):
        with suppress(InputError, FileNotFoundError):
            count += bool((header := record.header()) and header["shared"] != is_shared())
    return count


def _readable_header(record: Record, live: bool) -> dict[str, Any] | None:
    try:
        header = record.header()
    except InputError as error:
        log.warning("warning: a record is left undelivered. %s: %s.", error.file, error.cause)
        return None
    if header is None and not live:
        record.discard()
    return header


def _deliver_unless_refused(
    store: Store, record: Record, header: Mapping[str, Any], live: bool
) -> None:
    """A record that the store will never take must not hold up the others."""
    try:
        with store.files():
            _deliver(store, record, header, live)
    except MlflowException as error:
        if error.error_code != _REFUSED:
            raise
        log.warning("warning: MLflow refuses the record %s: %s", record.folder, reason_for(error))


def _deliver(store: Store, record: Record, header: Mapping[str, Any], live: bool) -> None:
    client, events, started = store.client, record.events(), header["time"]
    parent = _run(store, {"pipeline": header["pipeline"]["key"]}, header["pipeline"], started)
    identity = {"record": record.folder.name, "mlflow.parentRunId": parent.info.run_id}
    runs = {"pipeline": parent, "stage": _run(store, identity, header["stage"], started)}
    for role, run in runs.items():
        _log_values(store, run, header[role], [e for e in events if e.get("run") == role])
    if live:
        client.update_run(parent.info.run_id, "RUNNING")
        return

    for event in events:
        if step := _STEPS.get(event["kind"]):
            step(store, runs[event["run"]], record, event)
    last = events[-1] if events else {"time": started}
    device = last.get("device", {})
    _set_tags(store, runs["stage"], device)
    if device.get("device") == "cuda" or "device" not in parent.data.tags:
        _set_tags(store, parent, device)
    for run in runs.values():  # the parent too, since no stage knows that it is the last
        client.set_terminated(run.info.run_id, last.get("status", "KILLED"), last["time"])
    record.discard()


def _run(store: Store, identity: Mapping[str, str], fields: Mapping[str, Any], time: int) -> Run:
    """The run that the first tag of `identity` names, made if it is not there."""
    tag, value = next(iter(identity.items()))
    for found in store.runs(f"tags.{tag} = '{value}'", most=1):
        return found
    tags = {**fields["tags"], **identity}
    return store.client.create_run(store.experiment_id, time, tags, fields["name"])


def _log_values(store: Store, run: Run, fields: Mapping[str, Any], events: Sequence[Event]) -> None:
    given = with_valid_keys(fields["params"])
    params = [Param(*item) for item in given.items() if item[0] not in run.data.params]
    metrics = [
        Metric(name, value, event["time"], event["step"])
        for event in events
        if event["kind"] == "metrics"
        for name, value in event["values"].items()
        # The last stage repeats the figures of the others. A curve may well stay level.
        if event["step"] or run.data.metrics.get(name) != value
    ]
    _log_batch(store, run, params=params, metrics=metrics)


def _log_batch(store: Store, run: Run, **batch: Sequence[Metric | Param | RunTag]) -> None:
    """One value that the store refuses must not cost a run its others, and its models."""
    try:
        store.client.log_batch(run.info.run_id, **batch)
    except MlflowException as error:
        if error.error_code != _REFUSED:
            raise
        singly = [{kind: [value]} for kind, values in batch.items() for value in values]
        if len(singly) == 1:
            log.warning("warning: MLflow refuses a value, which is left out: %s", reason_for(error))
            return
        for one in singly:
            _log_batch(store, run, **one)


def _set_tags(store: Store, run: Run, tags: Mapping[str, str]) -> None:
    new = [RunTag(*item) for item in tags.items() if run.data.tags.get(item[0]) != item[1]]
    _log_batch(store, run, tags=new)


def _tags(store: Store, run: Run, record: Record, event: Event) -> None:
    _set_tags(store, run, event["values"])


def _files(store: Store, run: Run, record: Record, event: Event) -> None:
    path = record.folder / event["path"]
    upload = store.client.log_artifacts if path.is_dir() else store.client.log_artifact
    with store.long_timeout():
        upload(run.info.run_id, str(path), event["under"])


def _model(store: Store, run: Run, record: Record, event: Event) -> None:
    system, decoding = event["system"], Decoding(**event["decoding"])
    folder, code = record.folder / event["path"], record.folder / event["code"]
    model_id = log_ensemble(store, run.info.run_id, system, folder, decoding, code)
    _set_tags(store, run, {f"model.{system}": model_id})


def _costs(store: Store, run: Run, record: Record, event: Event) -> None:
    """Those of the last run of the stage on the same inputs, if this pipeline skipped it."""
    stage = event["stage"]
    condition = f"tags.inputs = '{event['inputs']}' and attributes.status = 'FINISHED'"
    for child in store.runs(condition, most=1):
        costs = [
            Metric(f"{stage}.{name}", value, event["time"], 0)
            for name, value in child.data.metrics.items()
            if name in _COSTS and f"{stage}.{name}" not in run.data.metrics
        ]
        store.client.log_batch(
            run.info.run_id, costs, tags=[RunTag(f"run.{stage}", child.info.run_id)]
        )


_STEPS = {"tags": _tags, "files": _files, "model": _model, "costs": _costs}
