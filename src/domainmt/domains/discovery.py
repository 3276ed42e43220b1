"""From vectors to a router with named clusters."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from domainmt.corpus.table import count_rows, read_column
from domainmt.domains.clustering import fit_router, largest_first
from domainmt.domains.naming import describe, rename
from domainmt.domains.router import Router
from domainmt.domains.settings import Clustering
from domainmt.domains.units import Level, number_units

log = logging.getLogger(__name__)


def find_domains(
    table: Path,
    vectors: np.ndarray,
    level: Level,
    layer: int,
    clustering: Clustering,
) -> tuple[Router, np.ndarray]:
    """The router, and the cluster of each row of the table, whose embeddings are `vectors`."""
    units, docs = table_units(table, level), table_units(table, "document")
    router = fit_router(vectors, units, level, layer, clustering, read_column(table, "src"), docs)
    assigned = router.assign(vectors, units)
    order = largest_first(np.bincount(assigned, minlength=len(router.centroids)))
    numbers = np.zeros(len(router.centroids), np.int32)
    numbers[order] = np.arange(k := len(order))
    router, assigned = router.of_clusters(order), numbers[assigned]
    if clustering.k != "auto" and k < clustering.k:
        log.warning("The text fills only %d of %d clusters.", k, clustering.k)
    clusters = rename(describe(read_column(table, "src"), assigned, k), clustering.names)
    return replace(router, clusters=clusters), assigned


def table_units(table: Path, level: Level) -> np.ndarray:
    if level == "sentence":
        return np.arange(count_rows(table))
    return number_units(read_column(table, "doc"), level)
