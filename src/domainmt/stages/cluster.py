"""Assign every row to a part, for each system.

Each system has a folder of its own, so that DVC trains again only those whose parts changed.
"""

import logging
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cache
from typing import Any, Literal

import numpy as np

from domainmt.corpus.pair import Pair
from domainmt.corpus.table import count_rows, read_table
from domainmt.domains.assignments import by_chance, by_label
from domainmt.domains.discovery import find_domains
from domainmt.domains.purity import label_counts, purity
from domainmt.domains.router import Routed, Router
from domainmt.domains.units import Level, number_units
from domainmt.errors import InputError
from domainmt.report.tables import cluster_table
from domainmt.stages.context import Context, Metrics
from domainmt.stages.layout import (
    CLUSTERS,
    ENSEMBLES,
    METRICS,
    OUTSIDE_ENCODER,
    PARTS,
    PLOTS,
    TRANSLATIONS,
    embeddings_file,
    part_table,
)
from domainmt.stages.params import Params
from domainmt.storage import atomic, digest, remove, write_metadata
from domainmt.systems import Encoder, system_named

log = logging.getLogger(__name__)

_FORMAT = 1

Assigned = dict[str, np.ndarray]  # each row's cluster, for train, dev and test


def run(context: Context) -> Metrics:
    params = context.params
    metrics: dict[str, Metrics] = {}
    clustered = cache(lambda encoder, level, k: _cluster(params, encoder, level, k))
    sizes: list[tuple[str, int]] = []
    with atomic(CLUSTERS) as root:
        for name in params.systems:
            system, folder = system_named(name), root / name
            k, fields = system.k or params.cluster.k, {"parts": str(system.parts)}
            if system.encoder == "outside":
                fields["encoder"] = digest(OUTSIDE_ENCODER)
            write_metadata(folder / "parts.json", _FORMAT, fields)
            if system.parts == "cluster":
                router, routed = clustered(system.encoder, system.level, k)
                assigned = {part: own.clusters for part, own in routed.items()}
                for part in ("train", "dev"):
                    probabilities = routed[part].probabilities.astype(np.float16)
                    np.save(folder / f"{part}-probabilities.npy", probabilities)
                router.save(folder / "router")
                sizes += [
                    (f"{name} {n}", cluster.size) for n, cluster in enumerate(router.clusters)
                ]
                metrics[name] = {"k": len(router.clusters), **_purities(assigned)}
                log.info("%s:\n%s", name, cluster_table(router.clusters))
            elif system.parts == "chance":
                if k == "auto":
                    k = len(clustered("baseline", "sentence", k)[0].clusters)
                assigned = _random(k, params)
            elif system.parts == "label":
                assigned = _labelled()
            else:
                continue
            for part, clusters in assigned.items():
                np.save(folder / f"{part}.npy", clusters)
    context.write_plot(("cluster", "pairs"), sizes)
    _remove_unlisted(params.systems)
    return metrics


def _remove_unlisted(systems: Collection[str]) -> None:
    """DVC leaves the outputs of stages that no longer exist, and later stages would read them."""
    for folder in (*ENSEMBLES.glob("*"), *TRANSLATIONS.glob("*")):
        if folder.name not in systems:
            remove(folder)
    for stage in ("experts", "translate"):
        for file in (*METRICS.glob(f"{stage}-*.json"), *PLOTS.glob(f"{stage}-*.csv")):
            if file.stem.removeprefix(f"{stage}-") not in systems:
                remove(file)


def _pairs(part: str) -> Iterator[Pair]:
    return read_table(part_table(part))


def _cluster(
    params: Params, encoder: Encoder, level: Level, k: int | Literal["auto"]
) -> tuple[Router, dict[str, Routed]]:
    vectors = {part: np.load(embeddings_file(encoder, part), "r") for part in PARTS}
    layer = params.outside.layer if encoder == "outside" else params.embed.layer
    router, _ = find_domains(
        part_table("train"), vectors["train"], level, layer, replace(params.cluster, k=k)
    )
    routed = {}
    for part in PARTS:
        units = number_units((pair.doc for pair in _pairs(part)), level)
        routed[part] = router.route(vectors[part], units)
    return router, routed


def _random(k: int, params: Params) -> Assigned:
    rng = np.random.default_rng(params.cluster.seed)
    return {part: by_chance(count_rows(part_table(part)), k, rng) for part in PARTS}


def _labelled() -> Assigned:
    known = sorted({pair.label for pair in _pairs("train") if pair.label})
    if len(known) < 2:
        raise InputError(
            "the system oracle needs at least two labels in the training text",
            "Put each domain in its own file or sub-folder, or take oracle out of systems.",
        )
    return {part: by_label((pair.label for pair in _pairs(part)), known) for part in PARTS}


def _purities(assigned: Assigned) -> dict[str, Any]:
    found = {
        part: purity(label_counts(clusters, (pair.label for pair in _pairs(part))))
        for part, clusters in assigned.items()
    }
    return {f"{part}_purity": round(value, 2) for part, value in found.items() if value}
