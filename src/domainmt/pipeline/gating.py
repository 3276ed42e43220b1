"""The blending and the gate of one system's experts."""

import logging
from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np

from domainmt.corpus.table import read_table
from domainmt.models.backbone import Backbone
from domainmt.models.tuning import Blend
from domainmt.pipeline.context import Metrics
from domainmt.pipeline.params import Params
from domainmt.pipeline.paths import BASELINE, CLUSTERS, part_table
from domainmt.pipeline.remembering import stage_memo
from domainmt.storage import digest
from domainmt.training.examples import Examples
from domainmt.training.selection import MIXES, loss_of, try_experts

log = logging.getLogger(__name__)


def choose_experts(
    system: str, tunings: Mapping[int, Path], shared: Path | None, params: Params
) -> tuple[dict[int, Blend], Metrics]:
    """The experts that serve, and the figures that decided it."""
    baseline, clusters = Backbone.open(BASELINE), np.load(CLUSTERS / system / "dev.npy")
    dev = Examples.encode(read_table(part_table("dev")), baseline.codec)
    mix, trials = try_experts(
        tunings,
        {cluster: dev.where(clusters == cluster) for cluster in tunings},
        {shared: 1.0} if shared else {},
        MIXES if params.ensemble.blend else MIXES[:1],
        partial(loss_of, baseline, stage_memo().of("loss", digest(BASELINE))),
    )
    serving = [key for key, trial in trials.items() if trial.won or not params.ensemble.gate]
    metrics = {"blend": asdict(mix)}
    for cluster, trial in trials.items():
        known = {key: round(value, 4) for key, value in asdict(trial).items() if value is not None}
        metrics[f"expert-{cluster}"] = known | {"serves": int(cluster in serving)}
        if cluster not in serving:
            reason = "does not beat it on dev" if trial.pairs else "has no dev text to be tried on"
            log.info(
                "%s: the shared model serves cluster %d, whose expert %s.", system, cluster, reason
            )
    return {cluster: mix.blend(cluster, tunings) for cluster in serving}, metrics
