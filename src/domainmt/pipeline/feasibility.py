"""Refusing before any training what a later stage could not do with this corpus or backbone."""

from domainmt.corpus.table import count_rows, read_batches, read_column
from domainmt.errors import InputError
from domainmt.evaluation.systems import system_named
from domainmt.models.architecture import SCRATCH
from domainmt.pipeline.params import Params
from domainmt.pipeline.paths import BACKBONE, PARTS, part_table
from domainmt.storage import digest


def check_corpus(params: Params) -> None:
    """That the prepared corpus has the labels and the units that the settings ask for."""
    systems = {name: system_named(name) for name in params.systems}
    if any(system.parts == "label" for system in systems.values()) and len(_labels("train")) < 2:
        raise InputError(
            "the system oracle needs at least two labels in the training text",
            "Put each domain in its own file or sub-folder, or take oracle out of systems.",
        )
    for name, system in systems.items():
        k = system.k or params.cluster.k
        if system.parts == "cluster" and k != "auto" and (count := _units(system.level, k)) < k:
            raise InputError(
                f"k is {k} for {name}, but the training text has only {count} {system.level}s",
                f"Lower k, add text, or take {name} out of systems.",
            )
    if params.robustness.starts:
        design = params.robustness
        parts = (set(map(design.domain_of, _labels(part))) for part in PARTS)
        design.check_domains(len(set.intersection(*parts)))


def check_models(params: Params) -> None:
    """That the backbone, once fetched, and the outside encoder suit the settings."""
    from domainmt.engines.choice import open_engine
    from domainmt.models.backbone import Backbone, Tuned
    from domainmt.pipeline.fallback_blend import general_text

    backbone, decode = Backbone.open(BACKBONE), params.decode
    if params.embed.layer != "auto":
        _check_layer("embed.layer", params.embed.layer, backbone.encoder_layers)
    routed = any(system_named(name).encoder == "outside" for name in params.systems)
    if routed or "outside" in params.layers.models:
        from domainmt.domains.outside import OutsideEncoder

        layers = OutsideEncoder(params.outside.name).encoder_layers
        if routed:
            _check_layer("outside.layer", params.outside.layer, layers)
    if params.baseline.trainer == "fairseq":
        from domainmt.training.fairseq_trainer import require_fairseq

        require_fairseq(backbone, params.baseline)
    if decode.engine not in ("auto", "torch"):
        key = digest(BACKBONE)
        open_engine(Tuned(backbone), key, decode.engine, decode.copy_penalty)
    general_text()  # which refuses text that cannot be scored


def check_recipe(params: Params) -> None:
    """That each model which a setting names will exist."""
    fallback, scratch = params.ensemble.fallback, params.backbone.name == SCRATCH
    if fallback == "topic" and not params.robust.models:
        cause = "ensemble.fallback is topic, but this run trains no robust model"
        raise InputError(cause, "Set it to auto, or set robust.models.")
    needs_weights = {
        "ensemble.fallback is backbone": fallback == "backbone",
        "baseline.method is lora": params.baseline.method == "lora",
        "topics.start is backbone": params.topics.models and params.topics.start == "backbone",
    }
    for setting, needed in needs_weights.items():
        if scratch and needed:
            cause = f"{setting}, but a backbone from scratch has only random weights"
            raise InputError(cause, "Change that setting. docs/backbones.md has a whole recipe.")


def _check_layer(setting: str, layer: int, layers: int) -> None:
    if layer > layers:
        cause = f"{setting} is {layer}, but the encoder has no layer {layer}"
        raise InputError(cause, f"Choose a layer from 1 to {layers}.")


def _labels(part: str) -> set[str]:
    batches = read_batches(part_table(part), ["label"])
    return {label for batch in batches for label in batch["label"].unique().to_pylist() if label}


def _units(level: str, enough: int) -> int:
    """The sentences or documents of train. Documents are counted only until there are enough."""
    if level == "sentence":
        return count_rows(part_table("train"))
    found: set[str | int] = set()
    for row, doc in enumerate(read_column(part_table("train"), "doc")):
        found.add(doc or row)
        if len(found) == enough:
            break
    return len(found)
