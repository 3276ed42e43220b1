"""Scoring the candidates for fallback on text unlike any that they were trained on."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from domainmt.compute import hardware
from domainmt.corpus.table import count_rows, read_table
from domainmt.domains.router import Router
from domainmt.errors import InputError
from domainmt.models.backbone import Backbone
from domainmt.pipeline.context import Context
from domainmt.pipeline.finetuning import load_examples, train_logged
from domainmt.pipeline.paths import BACKBONE, CLUSTERS, GENERAL_DEV, part_table
from domainmt.training.budget import total_updates
from domainmt.training.examples import Examples
from domainmt.training.validation import dev_bleu

log = logging.getLogger(__name__)

_MOST_PAIRS, _LEAST_PAIRS = 1000, 20  # that score a candidate


def try_candidates(
    context: Context, candidates: Mapping[str, Path], system: str
) -> dict[str, float]:
    """Each one's BLEU, on general dev text or else on one of the system's clusters."""
    if count_rows(part_table(GENERAL_DEV)):
        return _on_general_text(candidates)
    return _on_unseen_cluster(context, list(candidates), CLUSTERS / system)


def cluster_to_leave_out(centroids: np.ndarray, sizes: np.ndarray) -> int | None:
    """The one farthest from all others, as the fallback's text will be, of those that suit."""
    distances = np.linalg.norm(centroids[:, None] - centroids, axis=2)
    np.fill_diagonal(distances, np.inf)
    suited = (sizes >= _LEAST_PAIRS) & (sizes <= sizes.sum() / 2)
    return int(np.where(suited, distances.min(1), -1).argmax()) if suited.any() else None


def _on_general_text(candidates: Mapping[str, Path]) -> dict[str, float]:
    table = part_table(GENERAL_DEV)
    text = Examples.encode(read_table(table), Backbone.open(BACKBONE).codec)
    if not len(text):
        cause = "every pair of data.general_dev is too long, or has unmatched markup"
        raise InputError(cause, "Give sentence pairs.", file=table)
    backbones = {name: Backbone.open(folder) for name, folder in candidates.items()}
    return {name: _bleu(name, own, own.load_model(), text) for name, own in backbones.items()}


def _on_unseen_cluster(context: Context, names: list[str], clusters: Path) -> dict[str, float]:
    """Each trained candidate has a stand-in, made in the same way without that cluster."""
    if "topic" in names and not context.params.monolingual:
        names.remove("topic")
        log.warning(
            "The topic model has read every cluster, so topic is left out of the trial for "
            "fallback. Set data.general_dev or monolingual to let it compete."
        )
    in_train, in_dev = (np.load(clusters / f"{part}.npy") for part in ("train", "dev"))
    centroids = Router.load(clusters / "router").centroids
    unseen = cluster_to_leave_out(centroids, np.bincount(in_train, minlength=len(centroids)))
    if unseen is None:
        log.warning("No cluster can be left out to try fallbacks. Set data.general_dev instead.")
    if unseen is None or len(names) < 2:
        return {}

    log.info("Trying fallbacks on cluster %d, which they are trained without.", unseen)
    backbone, recipe = Backbone.open(BACKBONE), context.params.baseline
    examples, dev = load_examples(backbone, context.scratch)
    text = examples.where(in_train == unseen)
    examples, dev = examples.where(in_train != unseen), dev.where(in_dev != unseen)
    if not (len(text) and len(examples)):
        return {}

    def stand_in(name: str) -> tuple[Backbone, Any]:
        if name == "backbone":
            return backbone, backbone.load_model()
        if name == "topic":
            from domainmt.pipeline.stages.robust import train_robust

            robust = train_robust(context, name, examples, dev, context.scratch / name)
            return robust, robust.load_model()
        updates = total_updates(examples, recipe)
        trained = train_logged(context, name, backbone, examples, dev, recipe, updates)
        return backbone, trained.tuning.apply(backbone.load_model())

    return {name: _bleu(name, *stand_in(name), text) for name in names}


def _bleu(name: str, backbone: Backbone, model: Any, text: Examples) -> float:
    bleu = dev_bleu(model.to(hardware.device()).eval(), backbone, text.at_most(_MOST_PAIRS))
    log.info("As fallback, %s has %.2f BLEU.", name, bleu)
    return bleu
