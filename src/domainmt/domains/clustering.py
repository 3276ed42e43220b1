"""Finding clusters among sentence or document vectors."""

import warnings
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from domainmt.domains.router import Router, Space, distance_gaps
from domainmt.domains.units import Level, group_means
from domainmt.errors import InputError

_MAX_FITTED = 200_000  # units that the centroids are fitted on; the rest are only assigned
_MAX_AUTO_K = 12
_MAX_FOR_AUTO = 4000  # units on which each k is tried


@dataclass(frozen=True)
class Clustering:
    k: int | Literal["auto"] = 4
    method: Literal["paper", "best"] = "best"
    restarts: int = field(default=10, metadata={"ge": 1})
    seed: int = field(default=0, metadata={"ge": 0})

    def __post_init__(self) -> None:
        if self.k != "auto" and self.k < 1:
            raise InputError(f"k cannot be {self.k}", "It must be at least 1, or auto.")


def fit_router(
    vectors: np.ndarray, units: np.ndarray, level: Level, layer: int, clustering: Clustering
) -> Router:
    """Cluster the units of `vectors`, which came from `layer`. The largest cluster is number 0."""
    rng = np.random.default_rng(clustering.seed)
    means = _sample(group_means(vectors, units), _MAX_FITTED, rng)
    if clustering.k != "auto" and clustering.k > len(means):
        cause = f"k is {clustering.k}, but the text has only {len(means)} {level}s"
        raise InputError(
            cause,
            "Lower k, or add text." if level == "sentence" else "Lower k, or cluster by sentence.",
        )
    space = Space() if clustering.method == "paper" else _standardised(means)
    points = space(means)
    k = (
        _choose_k(_sample(points, _MAX_FOR_AUTO, rng), clustering)
        if clustering.k == "auto"
        else clustering.k
    )

    members = _k_means(points, k, clustering)
    sizes = np.bincount(members)
    # Taken afresh, since the order in which k-means' threads add up changes the last bits.
    largest_first = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    centroids = np.stack(
        [points[members == cluster].mean(0, np.float64) for cluster in largest_first]
    )
    centroids = centroids.astype(np.float32)
    return Router(layer, level, space, centroids, _temperature(points, centroids))


def _sample(rows: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    if len(rows) > most:
        rows = rows[np.sort(rng.choice(len(rows), most, replace=False))]
    return np.asarray(rows, np.float32)


def _standardised(vectors: np.ndarray) -> Space:
    """A few dimensions of an encoder's states dwarf the rest, and they follow sentence length."""
    spread = vectors.std(0)
    return Space(vectors.mean(0), np.diag(1 / np.where(spread > 0, spread, 1)))


def _k_means(points: np.ndarray, k: int, clustering: Clustering) -> np.ndarray:
    """Each point's cluster. With fewer distinct points than k, some clusters stay empty."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        k_means = KMeans(k, n_init=clustering.restarts, random_state=clustering.seed)
        return np.asarray(k_means.fit_predict(points))


def _choose_k(points: np.ndarray, clustering: Clustering) -> int:
    """The k whose clusters have the best silhouette."""
    from sklearn.metrics import pairwise_distances, silhouette_score

    distances = pairwise_distances(points)
    most = min(_MAX_AUTO_K, len(np.unique(points, axis=0)), len(points) - 1)
    silhouettes = {
        k: silhouette_score(distances, _k_means(points, k, clustering), metric="precomputed")
        for k in range(2, most + 1)
    }
    return max(silhouettes, key=silhouettes.__getitem__, default=1)


def _temperature(points: np.ndarray, centroids: np.ndarray) -> float:
    """Set so that a point with the median lead on its second centroid has odds of 9 to 1."""
    if len(centroids) == 1:
        return 1.0
    leads = np.sort(distance_gaps(points, centroids), axis=1)[:, 1]
    return max(float(np.median(leads) / np.log(9)), 1e-9)
