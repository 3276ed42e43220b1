"""Train one system's experts. A system with none of its own needs no torch."""

from collections.abc import Mapping
from pathlib import Path

from domainmt.evaluation.systems import system_named, trained_as
from domainmt.pipeline.context import Context, Metrics
from domainmt.pipeline.paths import EXPERTS
from domainmt.storage import atomic, copy_folder, write_metadata

_FORMAT = 1


def run(context: Context) -> Metrics:
    experts: Mapping[int, Path] = {}
    metrics: Metrics = {}
    name = context.system
    if system_named(name).parts == "none" or trained_as(name, context.params.systems) != name:
        context.write_plot(("model", "update", "train_loss", "dev_loss"), [])
    else:
        from domainmt.pipeline.expert_training import train_experts

        experts, metrics = train_experts(context)
    with atomic(EXPERTS / name) as folder:
        write_metadata(folder / "experts.json", _FORMAT, {"clusters": list(experts)})
        for cluster, tuning in experts.items():
            copy_folder(tuning, folder / str(cluster))
    updates = sum(figures["updates"] for figures in metrics.values())
    return {"experts": len(experts), "updates": updates, **metrics}
