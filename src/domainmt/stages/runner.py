"""What happens around every stage: params, the MLflow run, resumable state and metrics."""

from importlib import import_module

from domainmt.errors import InputError, suggest
from domainmt.stages import layout
from domainmt.stages.context import Context
from domainmt.stages.inputs import stage_inputs
from domainmt.stages.params import load_params
from domainmt.stages.pin import check_pin
from domainmt.storage import digest_of, remove, write_json
from domainmt.tracking.runs import stage_run
from domainmt.tracking.store import Store


def run_stage(name: str) -> None:
    """Run the stage that dvc.yaml calls `name`, in the working directory."""
    check_pin()
    params = load_params(layout.PARAMS)
    inputs = stage_inputs(name).get(name)
    if inputs is None:
        raise InputError(f"there is no stage '{name}'", suggest(name, stage_inputs()))

    states = layout.STATE / "resume" / name
    scratch = states / digest_of(inputs)[:16]
    for stale in states.glob("*"):
        if stale != scratch:
            remove(stale)
    scratch.mkdir(parents=True, exist_ok=True)

    kind = name.partition("@")[0]
    store = Store(layout.store_root(), params.tracking.name)
    with stage_run(store, name, params, inputs) as run:
        module = import_module(f"domainmt.stages.{'ingest' if kind == 'import' else kind}")
        metrics = module.run(Context(name, params, run, scratch))
        if metrics is not None:
            write_json(layout.metrics_file(name), metrics)
            run.log_figures(metrics)
    remove(states)
