"""Train one system's experts, and assemble its ensemble. A system with none needs no torch."""

from pathlib import Path

from domainmt.stages.context import Context, Metrics
from domainmt.stages.layout import BACKBONE, BASELINE, CLUSTERS, ENSEMBLES, OUTSIDE_ENCODER
from domainmt.systems import system_named
from domainmt.translation.ensemble import Ensemble


def run(context: Context) -> Metrics:
    system = system_named(context.system)
    experts, metrics = _no_experts(context) if system.parts == "none" else _trained(context)
    Ensemble.assemble(
        ENSEMBLES / context.system,
        BASELINE if system.on_baseline else BACKBONE,
        experts,
        system.routing,
        CLUSTERS / context.system / "router" if system.routing == "router" else None,
        # DVC follows it through its digest, which is among the system's clusters.
        OUTSIDE_ENCODER if system.encoder == "outside" else None,
    )
    updates = sum(figures["updates"] for figures in metrics.values())
    return {"experts": len(experts), "updates": updates, **metrics}


def _no_experts(context: Context) -> tuple[dict[int, Path], Metrics]:
    context.write_plot(("model", "update", "train_loss", "dev_loss"), [])
    return {}, {}


def _trained(context: Context) -> tuple[dict[int, Path], Metrics]:
    from domainmt.stages.specialising import train_experts

    return train_experts(context)
