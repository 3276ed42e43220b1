"""The settings that `init` chooses for a language, from its text and this machine."""

import random
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from domainmt.corpus.reading import read_corpus
from domainmt.errors import InputError
from domainmt.models.architecture import SCRATCH
from domainmt.pipeline.params import Params
from domainmt.pipeline.paths import PARAMS, PARTS
from domainmt.pipeline.settings import check_settings, overlay, read_yaml
from domainmt.progress import progress
from domainmt.project.templates import template

_SAMPLE = 500  # sentences whose length stands for the corpus's
_MANY = 10  # pairs. A project may start on fewer, and get its text later.
# The adapters of params.yaml cannot train a new model.
_FROM_SCRATCH = {
    "method": "full",
    "batch_tokens": 4096,
    "label_smoothing": 0.1,
    "dropout": 0.1,
    "checks_per_epoch": 1,
}
_SCRATCH_SETTINGS = {
    "split": {"max_train": None},
    "baseline": _FROM_SCRATCH | {"epochs": 30, "rate": 5e-4, "schedule": "inverse-sqrt"},
    "experts": _FROM_SCRATCH | {"epochs": 5, "rate": 1.25e-4},
}


@dataclass(frozen=True)
class Choice:
    params: Any  # for params.yaml
    pairs: int
    notes: list[str]  # what the user is told of it
    seconds: float | None  # an estimate of the pipeline's time


def _survey(
    paths: Sequence[str], src: str, tgt: str, encoding: str | None
) -> tuple[int, list[str]]:
    """The number of pairs, and an even sample of their sources."""
    rng, count = random.Random(0), 0
    sample: list[str] = []
    pairs = read_corpus(paths, src, tgt, encoding=encoding)
    for count, pair in enumerate(progress("reading", "pairs", pairs), 1):
        if count <= _SAMPLE:
            sample.append(pair.src)
        elif (place := rng.randrange(count)) < _SAMPLE:
            sample[place] = pair.src
    if len(set(sample)) < len(PARTS) and count >= _MANY:
        cause = f"the {count:,} pairs are nearly all duplicates of {sample[0][:60]!r}"
        raise InputError(cause, "Train, dev and test each need text of their own. Check the files.")
    return count, sample


def choose_params(
    paths: Sequence[str], src: str, tgt: str, model: str | None, preset: Any
) -> Choice:
    """With no `paths`, the text is yet to be fetched, and nothing is fitted to it."""
    encoding = preset.get("data", {}).get("encoding")
    pairs, sample = _survey(paths, src, tgt, encoding) if paths else (0, [])
    from domainmt.domains.embedding import usual_layer
    from domainmt.project.backbones import choose_backbone
    from domainmt.project.sizing import estimate_seconds, fit_sizes, measure_cost, scratch_cost

    tree, cost, fetched = read_yaml(template(PARAMS)), None, True
    name = model or preset.get("backbone", {}).get("name")
    if name != SCRATCH:
        backbone, fetched = choose_backbone(src, tgt, name)
        name = backbone.location
        cost = measure_cost(backbone, sample) if fetched and pairs else None
    if pairs:
        overlay(tree, fit_sizes(pairs, cost, check_settings(tree, Params, PARAMS)))
    if name == SCRATCH:
        overlay(tree, _SCRATCH_SETTINGS)
        layers = {**tree["scratch"], **preset.get("scratch", {})}["encoder_layers"]
        tree["embed"]["layer"] = usual_layer(layers)
    elif fetched:
        tree["embed"]["layer"] = usual_layer(backbone.encoder_layers)
    overlay(tree, deepcopy(preset))  # each language changes its own
    overlay(tree, {"languages": {"src": src, "tgt": tgt}, "backbone": {"name": name}})
    params = check_settings(tree, Params, PARAMS)
    if name == SCRATCH and pairs:
        cost = scratch_cost(params.scratch, sample)

    lines = [f"Backbone: {name}."]
    if (cap := params.split.max_train) and cap < pairs:
        lines.append(
            f"Training is capped at {cap:,} pairs{' a label' * params.split.quotas}. "
            f"split.max_train in {PARAMS} changes that."
        )
    if not fetched:
        lines.append(f"It could not be fetched. If that lasts, change backbone.name in {PARAMS}.")
    return Choice(tree, pairs, lines, estimate_seconds(pairs, cost, params) if cost else None)
