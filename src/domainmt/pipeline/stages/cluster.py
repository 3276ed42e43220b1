"""Assign every row to a part, for each system.

Each system has a folder of its own, so that DVC trains again only those whose parts changed.
"""

import logging
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any, Literal

import numpy as np

from domainmt.corpus.table import count_rows, read_table
from domainmt.domains.assignments import by_chance, by_label
from domainmt.domains.clustering import Method
from domainmt.domains.discovery import find_domains, table_units
from domainmt.domains.listing import cluster_table
from domainmt.domains.purity import label_counts, purity
from domainmt.domains.router import Router
from domainmt.domains.units import Level
from domainmt.evaluation.systems import Encoder, system_named, trained_as
from domainmt.pipeline.context import Context, Metrics
from domainmt.pipeline.params import Params
from domainmt.pipeline.paths import (
    CLUSTERS,
    EXPERTS,
    HELD_OUT,
    METRICS,
    OUTSIDE_ENCODER,
    PARTS,
    PLOTS,
    TRANSLATIONS,
    part_table,
)
from domainmt.pipeline.vectors import layer_of, metadata, method_of, vectors_file, weights_file
from domainmt.storage import atomic, digest, remove, write_metadata
from domainmt.text.pair import Pair

log = logging.getLogger(__name__)

_FORMAT = 1

Assigned = dict[str, np.ndarray]  # each row's cluster, for train, dev and test


def run(context: Context) -> Metrics:
    params = context.params
    metrics: dict[str, Metrics] = {}
    clustered = cache(partial(_cluster, params))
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
                metrics[name] = {"k": len(router.clusters), **_purities(assigned)}
                if twin == name:
                    sizes += [(f"{name} {n}", each.size) for n, each in enumerate(router.clusters)]
                    log.info("%s:\n%s", name, cluster_table(router.clusters))
            elif system.parts == "chance":
                if k == "auto":
                    k = len(clustered("baseline", params.cluster.method, "sentence", k)[0].clusters)
                assigned = _random(k, params)
            elif system.parts == "label":
                assigned = _labelled()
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


def _pairs(part: str) -> Iterator[Pair]:
    return read_table(part_table(part))


def _cluster(
    params: Params, encoder: Encoder, method: Method, level: Level, k: int | Literal["auto"]
) -> tuple[Router, Assigned]:
    vectors = {part: np.load(vectors_file(encoder, method, part), "r") for part in PARTS}
    clustering, layer = replace(params.cluster, k=k, method=method), layer_of(encoder, params)
    router, train = find_domains(part_table("train"), vectors["train"], level, layer, clustering)
    if method == "best" and weights_file(encoder).exists():
        router = replace(router, token_weights=np.load(weights_file(encoder)))
    if params.embed.layer == "auto":
        router = replace(router, criteria={**router.criteria, **metadata(encoder)["criteria"]})
    assigned = {"train": train}
    for part in HELD_OUT:
        assigned[part] = router.assign(vectors[part], table_units(part_table(part), level))
    return router, assigned


def _random(k: int, params: Params) -> Assigned:
    rng = np.random.default_rng(params.cluster.seed)
    return {part: by_chance(count_rows(part_table(part)), k, rng) for part in PARTS}


def _labelled() -> Assigned:
    known = sorted({pair.label for pair in _pairs("train") if pair.label})
    return {part: by_label((pair.label for pair in _pairs(part)), known) for part in PARTS}


def _purities(assigned: Assigned) -> dict[str, Any]:
    found = {
        part: purity(label_counts(clusters, (pair.label for pair in _pairs(part))))
        for part, clusters in assigned.items()
    }
    return {f"{part}_purity": round(value, 2) for part, value in found.items() if value}
