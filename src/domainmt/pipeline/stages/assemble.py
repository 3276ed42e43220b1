"""Put each system's parts together as an ensemble."""

from collections.abc import Collection, Mapping
from pathlib import Path

from domainmt.evaluation.steps import can_serve
from domainmt.evaluation.systems import system_named, trained_as
from domainmt.models.tuning import Blend
from domainmt.pipeline.context import Context, Metrics
from domainmt.pipeline.fallback_choice import chosen_fallback
from domainmt.pipeline.paths import (
    BACKBONE,
    BASELINE,
    CLUSTERS,
    ENSEMBLES,
    EXPERTS,
    MEMORY,
    OUTSIDE_ENCODER,
)
from domainmt.storage import atomic
from domainmt.translation.ensemble import Ensemble

_CONTINUED = ("concat-cont", "concat-cont-memory")


def run(context: Context) -> Metrics:
    systems = context.params.systems
    trained = [name for name in systems if trained_as(name, systems) == name]
    serving = {name: _serving(name, context) for name in trained}
    with atomic(ENSEMBLES) as root:
        made = [
            _assemble(name, root / name, serving[trained_as(name, systems)][0], context)
            for name in systems
        ]
        # The untouched backbone keeps the default calibration, which was fitted to such a model.
        if own := [each for name, each in zip(systems, made, strict=True) if _is_fitted(name)]:
            from domainmt.pipeline.calibrating import finish

            finish(own, context)
    return {name: figures for name, (_, figures) in serving.items() if figures}


def _serving(name: str, context: Context) -> tuple[Mapping[int, Path | Blend], Metrics]:
    """The experts that serve, and the figures that decided it."""
    params, tunings = context.params, _tunings(name)
    if _is_improved(name) and tunings and (params.ensemble.blend or params.ensemble.gate):
        from domainmt.pipeline.gating import choose_experts

        return choose_experts(name, tunings, _continued(params.systems), params)
    return tunings, {}


def _assemble(
    name: str, folder: Path, experts: Mapping[int, Path | Blend], context: Context
) -> Ensemble:
    system, settings = system_named(name), context.params.ensemble
    routed, improved = system.routing == "router", _is_improved(name)
    falls_back = routed and improved
    return Ensemble.assemble(
        folder,
        BASELINE if system.on_baseline else BACKBONE,
        experts,
        system.routing,
        CLUSTERS / name / "router" if routed else None,
        # DVC follows it through its digest, which is among the system's clusters.
        OUTSIDE_ENCODER if system.encoder == "outside" else None,
        shared=_continued(context.params.systems) if improved and settings.gate else None,
        fallback=chosen_fallback(context) if falls_back else None,
        strangest=settings.strangest if falls_back else 1.0,
        memory=MEMORY if system.memory else None,
    )


def _is_fitted(name: str) -> bool:
    system = system_named(name)
    return can_serve(system) and (system.on_baseline or system.memory)


def _is_improved(name: str) -> bool:
    """Whether it gets the blending, the gate and the fallback, which the published recipe lacks."""
    system = system_named(name)
    return system.routing != "none" and not system.paper


def _continued(systems: Collection[str]) -> Path | None:
    """Training kept its best checkpoint, even an untrained one, so it is no worse than concat."""
    name = next((name for name in _CONTINUED if name in systems), None)
    return _tunings(name).get(0) if name else None


def _tunings(name: str) -> dict[int, Path]:
    folders = (path for path in (EXPERTS / name).iterdir() if path.name.isdecimal())
    return dict(sorted((int(folder.name), folder) for folder in folders))
