"""The training of one system's experts."""

import logging
from pathlib import Path

import numpy as np

from domainmt.evaluation.systems import system_named
from domainmt.models.backbone import Backbone
from domainmt.pipeline.context import Context, Metrics
from domainmt.pipeline.finetuning import load_examples, summarise, train_each, write_curves
from domainmt.pipeline.paths import BASELINE, CLUSTERS
from domainmt.pipeline.training_jobs import TrainingJob
from domainmt.training.budget import share_updates, total_updates
from domainmt.training.examples import Examples

log = logging.getLogger(__name__)


def train_experts(context: Context) -> tuple[dict[int, Path], Metrics]:
    """Each cluster's saved tuning, and their figures.

    However many they are, a system's experts share the updates that one model would get.
    """
    baseline, recipe = Backbone.open(BASELINE), context.params.experts
    examples, dev = load_examples(baseline, context.scratch)
    parts = _parts(context, examples, dev)
    total = total_updates(examples, recipe)
    shares = share_updates(total, [own for own, _ in parts.values()], recipe)
    jobs = [
        TrainingJob(f"expert-{cluster}", baseline, own, own_dev, recipe, updates, context.scratch)
        for (cluster, (own, own_dev)), updates in zip(parts.items(), shares, strict=True)
    ]
    done = list(zip(jobs, train_each(context, jobs), strict=True))
    write_curves(context, {job.title: saved.checks for job, saved in done})
    experts = {cluster: saved.folder for cluster, (_, saved) in zip(parts, done, strict=True)}
    return experts, {job.title: summarise(saved, job.examples) for job, saved in done}


def _parts(
    context: Context, examples: Examples, dev: Examples
) -> dict[int, tuple[Examples, Examples]]:
    if system_named(context.system).parts == "one":
        return {0: (examples, dev)}
    in_train, in_dev = (
        np.load(CLUSTERS / context.system / f"{part}.npy") for part in ("train", "dev")
    )
    parts = {}
    for cluster in np.unique(in_train[in_train >= 0]).tolist():
        own = examples.where(in_train == cluster)
        if len(own) >= context.params.experts.min_pairs:
            parts[cluster] = own, dev.where(in_dev == cluster)
        else:
            log.warning(
                "Cluster %d has %d pairs, fewer than experts.min_pairs: it gets no expert.",
                cluster,
                len(own),
            )
    return parts
