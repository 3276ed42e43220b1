"""Scoring the candidates for fallback on text unlike any that they were trained on."""

import logging
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np

from domainmt.domains.router import Router
from domainmt.engines.choice import trial_engine
from domainmt.models.backbone import Backbone, Tuned
from domainmt.models.tuning import Tuning
from domainmt.pipeline.context import Context
from domainmt.pipeline.fallback_blend import MOST_PAIRS, general_text, way_back
from domainmt.pipeline.finetuning import load_examples, train_logged, train_robust
from domainmt.pipeline.paths import BACKBONE, CLUSTERS
from domainmt.training.budget import total_updates
from domainmt.training.examples import Examples
from domainmt.training.validation import greedy_bleu

log = logging.getLogger(__name__)

_LEAST_PAIRS = 20  # that score a candidate


def try_candidates(
    context: Context, candidates: Mapping[str, Path], share: float, system: str
) -> dict[str, float]:
    """Each one's BLEU, on general dev text or else on one of the system's clusters."""
    if not (text := general_text()):
        return _on_unseen_cluster(context, list(candidates), share, CLUSTERS / system)
    scores = {}
    for name, folder in candidates.items():
        backbone = Backbone.open(folder)
        back = [(way_back(context.params.baseline), 1 - share)] if name == "blend" else []
        scores[name] = _bleu(name, Tuned(backbone, back), text)
    return scores


def cluster_to_leave_out(centroids: np.ndarray, sizes: np.ndarray) -> int | None:
    """The one farthest from all others, as the fallback's text will be, of those that suit."""
    distances = np.linalg.norm(centroids[:, None] - centroids, axis=2)
    np.fill_diagonal(distances, np.inf)
    suited = (sizes >= _LEAST_PAIRS) & (sizes <= sizes.sum() / 2)
    return int(np.where(suited, distances.min(1), -1).argmax()) if suited.any() else None


def _on_unseen_cluster(
    context: Context, names: list[str], share: float, clusters: Path
) -> dict[str, float]:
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

    @cache
    def tuning() -> Tuning:
        updates = total_updates(examples, recipe)
        return train_logged(context, "concat", backbone, examples, dev, recipe, updates).tuning

    def stand_in(name: str) -> Tuned:
        if name == "backbone":
            return Tuned(backbone)
        if name == "topic":
            train_robust(context, name, examples, dev, context.scratch / name)
            return Tuned(Backbone.open(context.scratch / name))
        kept = share if name == "blend" else 1.0
        return Tuned(backbone, [(tuning(), kept)])

    return {name: _bleu(name, stand_in(name), text) for name in names}


def _bleu(name: str, model: Tuned, text: Examples) -> float:
    bleu = greedy_bleu(trial_engine(model), model.backbone, text.at_most(MOST_PAIRS))
    log.info("As fallback, %s has %.2f BLEU.", name, bleu)
    return bleu
