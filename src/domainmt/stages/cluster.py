"""Assign every row to a part, for each system.

Each system has a folder of its own, so that DVC trains again only those whose parts changed.
"""

import logging
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from domainmt.corpus.pair import Pair
from domainmt.corpus.table import count_rows, read_table
from domainmt.domains.assignments import by_chance, by_label
from domainmt.domains.discovery import find_domains
from domainmt.domains.purity import label_counts, purity
from domainmt.domains.router import Router
from domainmt.domains.units import Level, number_units
from domainmt.errors import InputError
from domainmt.report.tables import cluster_table
from domainmt.stages.context import Context, Metrics
from domainmt.stages.layout import CLUSTERS, EMBEDDINGS, HELD_OUT, PARTS, part_table
from domainmt.stages.params import Params
from domainmt.storage import atomic, write_metadata
from domainmt.systems import system_named

log = logging.getLogger(__name__)

_FORMAT = 1

Assigned = dict[str, np.ndarray]  # each row's cluster, for train, dev and test


def run(context: Context) -> Metrics:
    params = context.params
    metrics: dict[str, Metrics] = {}
    clustered = cache(lambda level: _cluster(params, level))
    sizes: list[tuple[str, int]] = []
    with atomic(CLUSTERS) as root:
        for name in params.systems:
            system, folder = system_named(name), root / name
            write_metadata(folder / "parts.json", _FORMAT, {"parts": system.parts})
            if system.parts == "cluster":
                router, assigned = clustered(system.level)
                router.save(folder / "router")
                sizes += [
                    (f"{name} {n}", cluster.size) for n, cluster in enumerate(router.clusters)
                ]
                metrics[name] = {"k": len(router.clusters), **_purities(assigned)}
                log.info("%s:\n%s", name, cluster_table(router.clusters))
            elif system.parts == "chance":
                k = params.cluster.k
                assigned = _random(
                    len(clustered("sentence")[0].clusters) if k == "auto" else k, params
                )
            elif system.parts == "label":
                assigned = _labelled()
            else:
                continue
            for part, clusters in assigned.items():
                np.save(folder / f"{part}.npy", clusters)
    context.write_plot(("cluster", "pairs"), sizes)
    return metrics


def _pairs(part: str) -> Iterator[Pair]:
    return read_table(part_table(part))


def _cluster(params: Params, level: Level) -> tuple[Router, Assigned]:
    vectors = {part: np.load(EMBEDDINGS / f"{part}.npy", "r") for part in PARTS}
    router, train = find_domains(
        part_table("train"), vectors["train"], level, params.embed.layer, params.cluster
    )
    assigned = {"train": train}
    for part in HELD_OUT:
        units = number_units((pair.doc for pair in _pairs(part)), level)
        assigned[part], _ = router.route(vectors[part], units)
    return router, assigned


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
