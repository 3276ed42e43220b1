"""From vectors to a router with named clusters."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from domainmt.corpus.table import read_table
from domainmt.domains.clustering import Clustering, fit_router
from domainmt.domains.naming import describe
from domainmt.domains.router import Router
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
    units = number_units((pair.doc for pair in read_table(table)), level)
    router = fit_router(vectors, units, level, layer, clustering)
    k = len(router.centroids)
    if clustering.k != "auto" and k < clustering.k:
        log.warning("The text repeats itself, and fills only %d of %d clusters.", k, clustering.k)
    assigned = router.route(vectors, units).clusters
    return replace(
        router, clusters=describe((pair.src for pair in read_table(table)), assigned, k)
    ), assigned
