"""Assign every row to a part, for each system.

Each system has a folder of its own, so that DVC trains again only those whose parts changed.
"""

import logging
from collections.abc import Collection
from functools import cache, partial

import numpy as np

from domainmt.domains.listing import cluster_table
from domainmt.evaluation.systems import system_named, trained_as
from domainmt.pipeline.assignment import at_random, by_cluster, by_known_label, purities
from domainmt.pipeline.context import Context, Metrics
from domainmt.pipeline.paths import (
    CLUSTERS,
    EXPERTS,
    METRICS,
    OUTSIDE_ENCODER,
    PARTS,
    PLOTS,
    TRANSLATIONS,
)
from domainmt.pipeline.vectors import method_of
from domainmt.storage import atomic, digest, remove, write_metadata

log = logging.getLogger(__name__)

_FORMAT = 1


def run(context: Context) -> Metrics:
    params = context.params
    metrics: dict[str, Metrics] = {}
    clustered = cache(partial(by_cluster, params))
    sizes: list[tuple[str, int]] = []
    with atomic(CLUSTERS) as root:
        for name in params.systems:
            system, folder = system_named(name), root / name
            k, fields = system.k or params.cluster.k, {"parts": str(system.parts)}
            if system.encoder == "outside":
                fields["encoder"] = digest(OUTSIDE_ENCODER)
            if (twin := trained_as(name, params.systems)) != name:
                fields["experts"] = twin
            write_metadata(folder / "parts.json", _FORMAT, fields)
            if system.parts == "cluster":
                method = method_of(system, params)
                router, assigned = clustered(system.encoder, method, system.level, k)
                router.save(folder / "router")
                metrics[name] = {"k": len(router.clusters), **purities(assigned)}
                if twin == name:
                    sizes += [(f"{name} {n}", each.size) for n, each in enumerate(router.clusters)]
                    log.info("%s:\n%s", name, cluster_table(router.clusters))
            elif system.parts == "chance":
                if k == "auto":
                    k = len(clustered("baseline", params.cluster.method, "sentence", k)[0].clusters)
                assigned = at_random(k, params)
            elif system.parts == "label":
                assigned = by_known_label()
            else:  # the experts' stage depends on these files, and not on the clusters' names
                assigned = {part: np.empty(0, np.int32) for part in PARTS}
            for part, clusters in assigned.items():
                np.save(folder / f"{part}.npy", clusters)
    context.write_plot(("cluster", "pairs"), sizes)
    _remove_unlisted(params.systems)
    return metrics


def _remove_unlisted(systems: Collection[str]) -> None:
    """DVC leaves the outputs of stages that no longer exist, and later stages would read them."""
    for folder in (*EXPERTS.glob("*"), *TRANSLATIONS.glob("*")):
        if folder.name not in systems:
            remove(folder)
    for stage in ("experts", "translate"):
        for file in (*METRICS.glob(f"{stage}-*.json"), *PLOTS.glob(f"{stage}-*.csv")):
            if file.stem.removeprefix(f"{stage}-") not in systems:
                remove(file)
