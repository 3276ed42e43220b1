"""Put each system's parts together as an ensemble."""

from pathlib import Path

from domainmt.evaluation.systems import system_named
from domainmt.models.blend import Blend
from domainmt.pipeline.context import Context, Metrics
from domainmt.pipeline.paths import (
    BACKBONE,
    BASELINE,
    CLUSTERS,
    ENSEMBLES,
    EXPERTS,
    OUTSIDE_ENCODER,
)
from domainmt.pipeline.stages.fallback import chosen_fallback
from domainmt.storage import atomic
from domainmt.translation.ensemble import Ensemble

_CONTINUED = "concat-cont"


def run(context: Context) -> Metrics:
    with atomic(ENSEMBLES) as root:
        found = {name: _assemble(name, root / name, context) for name in context.params.systems}
    return {name: figures for name, figures in found.items() if figures}


def _assemble(name: str, folder: Path, context: Context) -> Metrics:
    params = context.params
    system, settings = system_named(name), params.ensemble
    tunings = _tunings(name)
    experts: dict[int, Path | Blend] = dict(tunings)
    routed, improved = system.routing == "router", system.routing != "none" and not system.paper
    # Training kept its best checkpoint, the untrained one included, so it is no worse than concat.
    continued = _tunings(_CONTINUED).get(0) if _CONTINUED in params.systems else None
    shared = continued if improved and settings.gate else None
    metrics: Metrics = {}
    if improved and tunings and (settings.blend or settings.gate):
        from domainmt.pipeline.gating import choose_experts

        blends, metrics = choose_experts(name, tunings, continued, params)
        experts = dict(blends)
    falls_back = routed and improved
    Ensemble.assemble(
        folder,
        BASELINE if system.on_baseline else BACKBONE,
        experts,
        system.routing,
        CLUSTERS / name / "router" if routed else None,
        # DVC follows it through its digest, which is among the system's clusters.
        OUTSIDE_ENCODER if system.encoder == "outside" else None,
        shared=shared,
        fallback=chosen_fallback(context) if falls_back else None,
        strangest=settings.strangest if falls_back else 1.0,
    )
    return metrics


def _tunings(name: str) -> dict[int, Path]:
    folders = (path for path in (EXPERTS / name).iterdir() if path.name.isdecimal())
    return dict(sorted((int(folder.name), folder) for folder in folders))
