"""One parent run for each `dvc repro`, and a child for each stage that it runs."""

import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from mlflow.entities import Metric, Param, RunTag

from domainmt.storage import digest_of
from domainmt.tracking import provenance
from domainmt.tracking.store import Store

_COSTS = ("seconds", "peak_memory_mb", "peak_gpu_memory_mb")
_MAX_VALUE = 6000  # characters that MLflow keeps of a param

Inputs = Mapping[str, object]  # by path: DVC's hash, or for params.yaml the values read


@dataclass(frozen=True)
class _Run:
    store: Store
    id: str

    def log_metrics(self, figures: Mapping[str, Any], prefix: str = "", step: int = 0) -> None:
        now = int(time.time() * 1000)
        metrics = [
            Metric(_metric_name(name), value, now, step)
            for name, value in _flatten(figures, prefix)
            if isinstance(value, int | float)
        ]
        self.store.client.log_batch(self.id, metrics=metrics)

    def log_params(self, params: Mapping[str, Any]) -> None:
        flat = [Param(name, str(value)[:_MAX_VALUE]) for name, value in _flatten(params)]
        self.store.client.log_batch(self.id, params=flat)

    def set_tags(self, tags: Mapping[str, str]) -> None:
        self.store.client.log_batch(self.id, tags=[RunTag(*item) for item in tags.items()])

    def log_files(self, path: Path, under: str | None = None) -> None:
        log = self.store.client.log_artifacts if path.is_dir() else self.store.client.log_artifact
        log(self.id, str(path), under)


class PipelineRun(_Run):
    def adopt(self, stage: str, inputs: Inputs, figures: Mapping[str, Any]) -> None:
        """Carry a stage's figures, with the cost of the run that made them, now or earlier."""
        self.log_metrics(figures, _prefix(stage))
        self.set_tags(_hash_tags(inputs))
        condition = (
            f"tags.inputs = '{digest_of([stage, inputs])}' and attributes.status = 'FINISHED'"
        )
        for child in self.store.runs(condition, most=1):
            costs = {name: child.data.metrics.get(name) for name in _COSTS}
            self.log_metrics(costs, stage)
            self.set_tags({f"run.{_metric_name(stage)}": child.info.run_id})


@dataclass(frozen=True)
class StageRun(_Run):
    stage: str
    parent: PipelineRun

    def log_figures(self, figures: Mapping[str, Any]) -> None:
        self.log_metrics(figures)
        self.parent.log_metrics(figures, _prefix(self.stage))

    def log_curve(self, title: str, step: int, figures: Mapping[str, Any]) -> None:
        self.log_metrics(figures, f"curve.{title}", step)


@contextmanager
def stage_run(store: Store, stage: str, params: Any, inputs: Inputs) -> Iterator[StageRun]:
    """The parent is RUNNING only while a stage is, since no stage knows that it is the last."""
    started, client = time.monotonic(), store.client
    end_dead_runs(store)
    tags = {**provenance.code_tags(), "process": provenance.process_id()}
    parent = _pipeline_run(store, params, tags)
    tags |= {"mlflow.parentRunId": parent.id, "stage": stage, "inputs": digest_of([stage, inputs])}
    created = client.create_run(store.experiment_id, tags=tags | _hash_tags(inputs), run_name=stage)
    run = StageRun(store, created.info.run_id, stage, parent)
    for values in inputs.values():
        if isinstance(values, Mapping):
            run.log_params(values)

    status = "FAILED"
    try:
        yield run
        status = "FINISHED"
    except KeyboardInterrupt:
        status = "KILLED"
        raise
    finally:
        costs = {"seconds": time.monotonic() - started, **provenance.peak_memory()}
        run.log_metrics(costs)
        parent.log_metrics(costs, stage)
        device = provenance.device_tags()
        run.set_tags(device)
        if device["device"] != "cpu" or "device" not in client.get_run(parent.id).data.tags:
            parent.set_tags(device)
        client.set_terminated(run.id, status)
        client.set_terminated(parent.id, status)


def end_dead_runs(store: Store) -> None:
    """Mark as KILLED the runs whose process on this host ended without a word."""
    for run in store.runs("attributes.status = 'RUNNING'"):
        if "process" in run.data.tags and provenance.has_ended(run.data.tags["process"]):
            store.client.set_terminated(run.info.run_id, "KILLED")


def _pipeline_run(store: Store, params: Any, tags: Mapping[str, str]) -> PipelineRun:
    pipeline = digest_of(provenance.pipeline_id())[:32]
    for found in store.runs(f"tags.pipeline = '{pipeline}'", most=1):
        run = PipelineRun(store, found.info.run_id)
        run.set_tags({"process": tags["process"]})
        store.client.update_run(run.id, "RUNNING")
        return run
    name = (
        f"{os.environ.get('DVC_EXP_NAME') or time.strftime('%m-%d %H:%M:%S')} k={params.cluster.k}"
    )
    created = store.client.create_run(
        store.experiment_id, tags={**tags, "pipeline": pipeline}, run_name=name
    )
    run = PipelineRun(store, created.info.run_id)
    run.log_params(asdict(params))
    return run


def _prefix(stage: str) -> str:
    """Scores go by their own short names, such as test.concat.bleu."""
    return "" if stage == "evaluate" else stage


def _hash_tags(inputs: Inputs) -> dict[str, str]:
    return {f"dvc.{path}": value for path, value in inputs.items() if isinstance(value, str)}


def _flatten(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        name = f"{prefix}.{key}" if prefix else str(key)
        if isinstance(value, Mapping):
            yield from _flatten(value, name)
        else:
            yield name, list(value) if isinstance(value, tuple) else value


def _metric_name(name: str) -> str:
    """MLflow takes few characters in a name, and a label may hold any."""
    name = re.sub(r"[^\w .-]", "_", name.replace("@", "."))
    return name if len(name) <= 250 else f"{name[:200]}_{name[-49:]}"
