"""Finding clusters among sentence or document vectors."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from domainmt.domains import neighbours
from domainmt.domains.calibration import Known, calibrated_router
from domainmt.domains.partition import (
    k_means,
    settle_documents,
    settle_sentences,
    without_small_clusters,
)
from domainmt.domains.router import Criterion, Router, Space, distance_gaps
from domainmt.domains.sample import Basis, Sample
from domainmt.domains.settings import Clustering
from domainmt.domains.units import Level, group_means, take_units
from domainmt.domains.vectors import unit_length
from domainmt.domains.wording import bags_of_words
from domainmt.errors import InputError

_AUTO_K = range(2, 17)
_AUTO_RESTARTS = 3
_FOR_SILHOUETTE = 4000  # units
_NEARLY = 0.98  # of the best modularity. A smaller k that reaches it leaves each expert more text.
_ENOUGH_ROWS = 250  # for an expert. In a small corpus, a quarter of an equal share will do.


def fit_router(
    vectors: np.ndarray,
    units: np.ndarray,
    level: Level,
    layer: int,
    clustering: Clustering,
    texts: Iterable[str] | None = None,
    docs: np.ndarray | None = None,
) -> Router:
    """Cluster the units of `vectors`, from `layer`. The sample's largest cluster is 0.

    `best` also learns from each row's text and the number of its document, if it is given them.
    """
    count = units.max() + 1
    if clustering.k != "auto" and clustering.k > count:
        raise InputError(
            f"k is {clustering.k}, but the text has only {count} {level}s",
            "Lower k, or add text." if level == "sentence" else "Lower k, or cluster by sentence.",
        )
    if clustering.method == "paper":
        return _paper(vectors, units, level, layer, clustering)
    return _best(vectors, units, level, layer, clustering, texts, units if docs is None else docs)


def _best(
    vectors: np.ndarray,
    units: np.ndarray,
    level: Level,
    layer: int,
    clustering: Clustering,
    texts: Iterable[str] | None,
    docs: np.ndarray,
) -> Router:
    rng, k, seed = np.random.default_rng(clustering.seed), clustering.k, clustering.seed
    sample = Sample.draw(vectors, clustering.fitted, rng)
    docs = docs[sample.rows]
    numbers, own, sizes = np.unique(units[sample.rows], return_inverse=True, return_counts=True)
    lone = np.array_equal(numbers, sample.rows) and units.max() + 1 == len(units)
    means = sample.vectors if lone else take_units(vectors, units, numbers)

    least_dimensions = 2 if k == "auto" else 2 * k
    basis = Basis.fit(sample.vectors, least_dimensions)
    sentences, points = basis(sample.vectors), basis(means)
    graph = neighbours.neighbour_graph(sentences)
    links = graph + neighbours.document_graph(docs)
    directions = neighbours.smooth_directions(sentences, links, least_dimensions)
    smooth = unit_length((points - points.mean(0)) @ directions)

    def least(k: int) -> float:
        return float(min(_ENOUGH_ROWS * sample.copies.sum() / len(vectors), len(own) / k / 4))

    criteria = {}
    if k == "auto":
        cuts = {
            k: without_small_clusters(smooth, sizes, least(k), k, _AUTO_RESTARTS, seed)
            for k in _AUTO_K
            if k <= len(smooth)
        }
        scores = {k: neighbours.modularity(graph, cut[own]) for k, cut in cuts.items()}
        enough = [k for k, score in scores.items() if score >= _NEARLY * max(scores.values())]
        k, criteria = min(enough, default=len(smooth)), {"k": _criterion(scores)}
    members = without_small_clusters(smooth, sizes, least(k), k, clustering.restarts, seed)
    if not lone:
        within = sentences - group_means(sentences, own)[own]
        members = settle_documents(members, points, within, sizes, least(k))
    elif texts is not None:
        members = settle_sentences(members, bags_of_words(sample.pick(texts)), links, least(k))

    known = Known(basis, sample.vectors, docs, own, means, members, links)
    router = calibrated_router(known, level, layer, rng)
    sizes = np.bincount(router.assign(means, np.arange(len(means)))[own], sample.copies)
    return replace(router.of_clusters(largest_first(sizes)), criteria=criteria)


def _paper(
    vectors: np.ndarray, units: np.ndarray, level: Level, layer: int, clustering: Clustering
) -> Router:
    rng, k, count = np.random.default_rng(clustering.seed), clustering.k, units.max() + 1
    drawn = np.sort(rng.choice(count, min(count, clustering.fitted), replace=False))
    points, criteria = take_units(vectors, units, drawn), {}
    if k == "auto":
        scores = _silhouettes(points[rng.permutation(len(points))[:_FOR_SILHOUETTE]], clustering)
        k, criteria = max(scores, key=scores.__getitem__, default=1), {"k": _criterion(scores)}
    members = k_means(points, k, clustering.restarts, clustering.seed)
    # Taken afresh, since the order in which k-means' threads add up changes the last bits.
    centroids = group_means(points, members)[largest_first(np.bincount(members))]
    temperature = _nine_to_one(points, centroids)
    return Router(layer, level, Space(), centroids, temperature, criteria=criteria)


def _silhouettes(points: np.ndarray, clustering: Clustering) -> dict[int, float]:
    from sklearn.metrics import pairwise_distances, silhouette_score

    distances = pairwise_distances(points)
    most = min(len(np.unique(points, axis=0)), len(points) - 1)
    cuts = {k: k_means(points, k, _AUTO_RESTARTS, clustering.seed) for k in _AUTO_K if k <= most}
    return {k: silhouette_score(distances, cut, metric="precomputed") for k, cut in cuts.items()}


def _nine_to_one(points: np.ndarray, centroids: np.ndarray) -> float:
    """The temperature at which the median lead on the second centroid gives odds of 9 to 1."""
    if len(centroids) == 1:
        return 1.0
    leads = np.sort(distance_gaps(points, centroids), axis=1)[:, 1]
    return max(float(np.median(leads) / np.log(9)), 1e-9)


def largest_first(sizes: np.ndarray) -> np.ndarray:
    """The clusters that are not empty."""
    return np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]


def _criterion(scores: Mapping[int, float]) -> Criterion:
    return [(value, round(float(score), 4)) for value, score in scores.items()]
