"""What happens around every stage: params, the MLflow run, resumable state and metrics."""

import re
from collections.abc import Callable
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

from domainmt.compute.settings import under_torchrun
from domainmt.errors import InputError, suggest
from domainmt.pipeline import paths
from domainmt.pipeline.context import Context
from domainmt.pipeline.feasibility import check_corpus, check_models, check_recipe
from domainmt.pipeline.inputs import Inputs, stage_inputs
from domainmt.pipeline.local_models import watch_local_models
from domainmt.pipeline.params import Params, load_params, with_data_in
from domainmt.pipeline.pin import check_pin, installed_version
from domainmt.pipeline.run_names import run_name
from domainmt.storage import digest_of, remove, write_json
from domainmt.tracking import provenance
from domainmt.tracking.runs import Pipeline, stage_run

_FIRST_TO_TRAIN = ("topics", "denoise", "baseline")


def run_stage(name: str, hashed: Callable[[], Inputs | None] = lambda: None) -> None:
    """Run the stage that dvc.yaml calls `name`, in the working directory."""
    if under_torchrun():
        from domainmt.compute.distributed import join_torchrun

        join_torchrun(lambda: _run(name, hashed))
    else:
        _run(name, hashed)


def _run(name: str, hashed: Callable[[], Inputs | None]) -> None:
    check_pin()
    params = load_params(paths.PARAMS)
    early = None if watch_local_models(Path(), params) else hashed()
    inputs = early or stage_inputs(name).get(name)
    if inputs is None:
        raise InputError(f"there is no stage '{name}'", suggest(name, stage_inputs()))

    states = paths.STATE / "resume" / name
    scratch = states / digest_of(inputs)[:16]
    for stale in states.glob("*"):
        if stale != scratch:
            remove(stale)
    scratch.mkdir(parents=True, exist_ok=True)

    kind = name.partition("@")[0]
    root = paths.way_to_root()
    tags = provenance.code_tags(root / paths.DATA_RECORD, root / paths.PIN)
    tags["domainmt.version"] = installed_version()
    pipeline = Pipeline(
        paths.store_root(), params.tracking.name, run_name(params), asdict(params), tags
    )
    with stage_run(pipeline, name, inputs, _may_be_last(kind)) as run:
        module = import_module(f"domainmt.pipeline.stages.{kind}")
        _check_before(kind, params)
        metrics = module.run(Context(name, with_data_in(root, params), run, scratch, inputs))
        if kind == "prepare":
            check_corpus(params)
        if metrics is not None:
            write_json(paths.metrics_file(name), metrics)
            run.log_figures(metrics)
    remove(states)


def _check_before(kind: str, params: Params) -> None:
    """Here and not in a stage, which would then depend on every setting, and rerun with each."""
    check_recipe(params)
    if kind in (*_FIRST_TO_TRAIN, "backbone", "robust", "robustness", "embed", "cluster"):
        check_corpus(params)
    if kind in _FIRST_TO_TRAIN:
        check_models(params)


def _may_be_last(kind: str) -> bool:
    """Whether nothing may follow: DVC goes on to `register`, unless its command names stages."""
    command = provenance.pipeline_command()
    if command is None or kind == "register":
        return True
    words = {word for argument in command for word in re.split(r"[:@]", argument)}
    return kind in words or "--glob" in words
