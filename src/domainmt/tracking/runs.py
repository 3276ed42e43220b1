"""One parent run for each `dvc repro`, and a child for each stage that it runs.

A stage writes to the outbox, so that it never depends on the store. See `delivery` for the rest.
"""

import logging
import math
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from domainmt.engines.settings import Decoding
from domainmt.errors import InputError
from domainmt.storage import PACKAGE, digest_of
from domainmt.tracking import provenance
from domainmt.tracking.journal import Record, is_shared, new_record, outbox
from domainmt.tracking.keys import valid_key, with_valid_keys
from domainmt.tracking.usage import watching

log = logging.getLogger(__name__)

_MAX_VALUE = 6000  # characters that MLflow keeps of a param
_INTERVAL = 120  # seconds of a stage's work between deliveries, each of which costs it a few
_PAUSE = 600  # seconds for which all stages leave a failed store alone, but for the last

Inputs = Mapping[str, object]  # by path: DVC's hash, or for params.yaml the values read


@dataclass(frozen=True)
class Pipeline:
    """What the stages of one `dvc repro` have in common."""

    root: Path  # the project that has the outbox
    experiment: str
    name: str
    params: Mapping[str, Any]
    tags: Mapping[str, str]


@dataclass
class _Deliverer:
    root: Path
    due: float

    def deliver_if_due(self) -> None:
        with suppress(FileNotFoundError):
            if 0 <= time.time() - self._failure.stat().st_mtime < _PAUSE:
                return
        if time.monotonic() >= self.due:
            self.deliver(wait=False)

    def deliver(self, wait: bool) -> None:
        from domainmt.tracking.delivery import deliver

        try:
            deliver(self.root, wait)
            self._failure.unlink(missing_ok=True)
        except InputError as error:
            log.warning("warning: %s", error)
            with suppress(OSError):
                self._failure.touch()
        self.due = time.monotonic() + _INTERVAL

    @property
    def _failure(self) -> Path:
        return outbox(self.root) / "failed"


@dataclass(frozen=True)
class _Run:
    _record: Record
    _role: Literal["stage", "pipeline"]

    def log_metrics(self, figures: Mapping[str, Any], prefix: str = "", step: int = 0) -> None:
        values = {
            name: float(value)
            for name, value in flatten(figures, prefix)
            if isinstance(value, int | float) and math.isfinite(value)
        }
        self._add("metrics", values=with_valid_keys(values), step=step)

    def set_tags(self, tags: Mapping[str, str]) -> None:
        self._add("tags", values=dict(tags))

    def log_files(self, path: Path, under: str | None = None) -> None:
        self._add("files", path=self._record.keep(path), under=under)

    def _add(self, kind: str, **fields: object) -> None:
        self._record.add(kind, run=self._role, **fields)


class PipelineRun(_Run):
    def adopt(self, stage: str, inputs: Inputs, figures: Mapping[str, Any]) -> None:
        """Carry a stage's figures, with the cost of the run that made them, now or earlier."""
        self.log_metrics(figures, _prefix(stage))
        self.set_tags(_hash_tags(inputs))
        self._add("costs", stage=valid_key(stage), inputs=digest_of([stage, inputs]))

    def log_ensembles(self, folders: Mapping[str, Path], decoding: Decoding) -> None:
        """Each becomes an MLflow model, with today's code, and its id the tag `model.SYSTEM`."""
        shared = {"code": self._record.keep(PACKAGE), "decoding": asdict(decoding)}
        for system, folder in folders.items():
            self._add("model", system=system, path=self._record.keep(folder), **shared)


@dataclass(frozen=True)
class StageRun(_Run):
    stage: str
    parent: PipelineRun
    _deliverer: _Deliverer

    def log_figures(self, figures: Mapping[str, Any]) -> None:
        self.log_metrics(figures)
        self.parent.log_metrics(figures, _prefix(self.stage))

    def log_usage(self, sample: Mapping[str, float], step: int) -> None:
        self._add("metrics", values=sample, step=step)

    def log_curve(self, title: str, step: int, figures: Mapping[str, Any]) -> None:
        self.log_metrics(figures, f"curve.{title}", step)
        self._deliverer.deliver_if_due()


@contextmanager
def stage_run(pipeline: Pipeline, stage: str, inputs: Inputs, last: bool) -> Iterator[StageRun]:
    """A quick stage that is not the `last` leaves its record to a later one, and saves the seconds
    that MLflow takes to import."""
    started, status = time.monotonic(), "FAILED"
    deliverer = _Deliverer(pipeline.root, started + _INTERVAL)
    try:
        with new_record(pipeline.root, _header(pipeline, stage, inputs)) as record:
            run = StageRun(record, "stage", stage, PipelineRun(record, "pipeline"), deliverer)
            try:
                with watching(run.log_usage):
                    yield run
                status = "FINISHED"
            except KeyboardInterrupt:
                status = "KILLED"
                raise
            finally:
                # A full disk must not hide what made the stage fail.
                with suppress(*(() if status == "FINISHED" else (OSError,))):
                    costs = {"seconds": time.monotonic() - started, **provenance.peak_megabytes()}
                    run.log_metrics(costs)
                    run.parent.log_metrics(costs, stage)
                    record.add("end", status=status, device=provenance.device_tags())
    finally:
        if last or status == "FAILED":
            deliverer.deliver(wait=True)
        elif status == "FINISHED":
            deliverer.deliver_if_due()


def flatten(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        name = f"{prefix}.{key}" if prefix else str(key)
        if isinstance(value, Mapping):
            yield from flatten(value, name)
        else:
            yield name, list(value) if isinstance(value, tuple) else value


def _header(pipeline: Pipeline, stage: str, inputs: Inputs) -> dict[str, object]:
    def as_params(tree: Mapping[str, Any]) -> dict[str, str]:
        return {name: str(value)[:_MAX_VALUE] for name, value in flatten(tree)}

    read = {
        key: value
        for values in inputs.values()
        if isinstance(values, Mapping)
        for key, value in values.items()
    }
    own = {"stage": stage, "inputs": digest_of([stage, inputs]), **_hash_tags(inputs)}
    return {
        "experiment": pipeline.experiment,
        "shared": is_shared(),
        "pipeline": {
            "key": digest_of(provenance.pipeline_id())[:32],
            "name": pipeline.name,
            "params": as_params(pipeline.params),
            "tags": dict(pipeline.tags),
        },
        "stage": {"name": stage, "params": as_params(read), "tags": {**pipeline.tags, **own}},
    }


def _prefix(stage: str) -> str:
    """Scores go by their own short names, such as test.concat.bleu."""
    return "" if stage == "evaluate" else stage


def _hash_tags(inputs: Inputs) -> dict[str, str]:
    return {f"dvc.{path}": value for path, value in inputs.items() if isinstance(value, str)}
