"""The ways in which a system divides the rows of train, dev and test among its experts."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from domainmt.corpus.table import count_rows, read_table
from domainmt.domains.assignments import by_chance, by_label
from domainmt.domains.discovery import find_domains, table_units
from domainmt.domains.purity import label_counts, purity
from domainmt.domains.router import Router
from domainmt.domains.settings import Method
from domainmt.domains.units import Level
from domainmt.evaluation.systems import Encoder
from domainmt.pipeline.params import Params
from domainmt.pipeline.paths import (
    HELD_OUT,
    PARTS,
    part_table,
)
from domainmt.pipeline.vectors import layer_of, metadata, vectors_file, weights_file
from domainmt.text.pair import Pair

Assigned = dict[str, np.ndarray]  # each row's cluster, for train, dev and test


def by_cluster(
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


def at_random(k: int, params: Params) -> Assigned:
    rng = np.random.default_rng(params.cluster.seed)
    return {part: by_chance(count_rows(part_table(part)), k, rng) for part in PARTS}


def by_known_label() -> Assigned:
    known = sorted({pair.label for pair in _pairs("train") if pair.label})
    return {part: by_label((pair.label for pair in _pairs(part)), known) for part in PARTS}


def purities(assigned: Assigned) -> dict[str, Any]:
    found = {
        part: purity(label_counts(clusters, (pair.label for pair in _pairs(part))))
        for part, clusters in assigned.items()
    }
    return {f"{part}_purity": round(value, 2) for part, value in found.items() if value}


def _pairs(part: str) -> Iterator[Pair]:
    return read_table(part_table(part))
