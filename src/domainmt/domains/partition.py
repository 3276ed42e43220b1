"""Cutting points into k parts."""

import warnings

import numpy as np
from scipy import sparse

from domainmt.domains.router import distance_gaps
from domainmt.domains.sample import whitening
from domainmt.domains.units import group_means, membership
from domainmt.domains.wording import word_scores

_ROUNDS = 8
_NEIGHBOURS_SAY = 2.0  # the weight of their vote, beside the log-likelihood of the words
_DOUBT = 0.05  # added to each cluster's share of that vote
_SENTENCES_SAY = 3.0  # the weight of their covariance, beside that of their documents


def k_means(points: np.ndarray, k: int, restarts: int, seed: int) -> np.ndarray:
    """Each point's cluster. With fewer distinct points than k, there are fewer clusters."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        found = KMeans(min(k, len(points)), n_init=restarts, random_state=seed).fit_predict(points)
    return renumbered(found)


def without_small_clusters(
    points: np.ndarray, sizes: np.ndarray, least: float, k: int, restarts: int, seed: int
) -> np.ndarray:
    """k-means, done again without the points of any cluster whose `sizes` add up to too little.

    Those points then join the nearest of the new clusters.
    """
    kept = np.arange(len(points))
    members = k_means(points, k, restarts, seed)
    for _ in range(_ROUNDS):
        large = (np.bincount(members, sizes[kept]) >= least)[members]
        if large.all() or large.sum() < k:
            break
        kept = kept[large]
        members = k_means(points[kept], k, restarts, seed)
    return renumbered(distance_gaps(points, group_means(points[kept], members)).argmin(1))


def settle_sentences(
    members: np.ndarray, bags: sparse.csr_array, graph: sparse.csr_array, least: float
) -> np.ndarray:
    """Move each sentence to the cluster that its words and its neighbours speak for."""
    k, degrees = members.max() + 1, graph.sum(1).clip(1)[:, None]
    for _ in range(_ROUNDS):
        votes = graph @ (graph @ membership(members, k).T.toarray() / degrees) / degrees
        moved = (word_scores(bags, members, k) + _NEIGHBOURS_SAY * np.log(votes + _DOUBT)).argmax(1)
        if np.bincount(moved, minlength=k).min() < least:
            break
        members = moved
    return members


def settle_documents(
    members: np.ndarray, points: np.ndarray, within: np.ndarray, sizes: np.ndarray, least: float
) -> np.ndarray:
    """k-means under the clusters' shared covariance, in which a document's topic counts less.

    Documents are few, so that is steadied by `within`, their sentences' offsets from them. Each is
    left out of its own cluster's centre and of the covariance, or none would ever move.
    """
    k, rows = members.max() + 1, np.arange(len(points))
    points = points[:, : document_dimensions(len(points), k)].astype(np.float64)
    within = within[:, : points.shape[1]]
    prior = within.T @ within / max((within**2).sum(), 1e-12)
    for _ in range(_ROUNDS):
        centres = group_means(points, members)
        offsets = points - centres[members]
        covariance = offsets.T @ offsets / len(points)
        rounding = whitening(covariance + _SENTENCES_SAY * np.trace(covariance) * prior, 1e-3)
        own, centres, offsets = points @ rounding, centres @ rounding, offsets @ rounding
        distances = (own**2).sum(1)[:, None] - 2 * own @ centres.T + (centres**2).sum(1)

        counts = np.bincount(members)[members, None]
        stretch = counts / (counts - 1).clip(1)
        along = (own * offsets).sum(1)[:, None] - offsets @ centres.T
        room = len(points) / stretch - distances[rows, members, None]
        distances += along**2 / room.clip(1e-6)  # Sherman and Morrison's formula
        distances[rows, members] *= stretch[:, 0] ** 2
        moved = distances.argmin(1)
        if np.bincount(moved, sizes, k).min() < least:
            break
        members = moved
    return members


def document_dimensions(documents: int, k: int) -> int:
    """With more, their covariance is mostly noise."""
    return max(k, documents // 3)


def renumbered(members: np.ndarray) -> np.ndarray:
    """The same groups, with no number unused."""
    return np.unique(members, return_inverse=True)[1]
