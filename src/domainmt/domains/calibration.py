"""Fitting a router to known clusters, and learning from held-out text how far to trust it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize, sparse, special

from domainmt.domains.partition import document_dimensions, renumbered
from domainmt.domains.router import Router, Space, distance_gaps
from domainmt.domains.sample import Basis, whitening
from domainmt.domains.strangeness import Norms, Spread
from domainmt.domains.units import Level, group_means, membership
from domainmt.domains.vectors import unit_length

_SHRINKAGE = 0.5
_FOLDS = 4
_LINKS_SAY = 0.2
_SIZES = (1, 2, 3, 4, 6, 8, 12, 16)  # of the units that are calibrated, in sentences
_MOST_UNITS = 200  # of each size above 1, in each fold
_MOST_ALIKE = 4  # more share less than the sentences of a real document, which would look strange
_LEAST_UNITS = 40  # of a size, for its distances to be kept
_QUANTILES = 1001


@dataclass(frozen=True)
class Known:
    """Sentences whose clusters have been found, and the units that they were found for."""

    basis: Basis
    vectors: np.ndarray  # (sentences, width)
    docs: np.ndarray  # (sentences,)
    units: np.ndarray  # (sentences,): a row of `means`
    means: np.ndarray  # (units, width)
    members: np.ndarray  # (units,)
    links: sparse.csr_array  # (sentences, sentences)

    def beliefs(self) -> np.ndarray:
        """(sentences, k): how likely each is to be in each cluster.

        Its own cluster came from the vector that is routed, and would flatter any router. So the
        clusters of the sentences that it is linked to have a say as well.
        """
        own = membership(self.members[self.units]).T.toarray()
        votes = self.links @ own + 1e-3 * own
        return np.asarray((1 - _LINKS_SAY) * own + _LINKS_SAY * votes / votes.sum(1, keepdims=True))


def calibrated_router(known: Known, level: Level, layer: int, rng: np.random.Generator) -> Router:
    """Each fold of documents is held out from a router of its own, and routed by it."""
    router = _fit(known, np.arange(len(known.vectors)), level, layer)
    folds = _folds(known.docs, rng)
    beliefs, gaps, truth = known.beliefs(), [], []
    distances: dict[int, list[np.ndarray]] = {size: [] for size in _SIZES}
    for fold in np.unique(folds) if len(folds) >= _LEAST_UNITS else ():
        held = np.flatnonzero(folds == fold)
        blind = _fit(known, np.flatnonzero(folds != fold), level, layer)
        vectors = known.vectors[held]
        gaps.append(distance_gaps(blind.space(vectors), blind.centroids))
        truth.append(beliefs[held])
        for size, groups in _units(known.basis(vectors), known.docs[held], rng):
            units = np.arange(len(groups)).repeat(groups.shape[1])
            distances[size].append(blind.distances(vectors[groups.ravel()], units))
    if not gaps:
        return router
    temperature = _temperature(np.concatenate(gaps), np.concatenate(truth))
    return replace(router, temperature=temperature, norms=_norms(distances))


def _fit(known: Known, rows: np.ndarray, level: Level, layer: int) -> Router:
    """Linear discriminant analysis, as centroids in the space where clusters are round."""
    basis, k = known.basis, known.members.max() + 1
    units = np.unique(known.units[rows])
    members, axes = known.members[units], basis.axes[:, : document_dimensions(len(units), k)]
    points = basis.standard(known.means[units]) @ axes
    residuals = points - group_means(points, members, k)[members]
    rounding = whitening(residuals.T @ residuals / len(units), _SHRINKAGE)
    space = Space(basis.centre, axes / basis.scale[:, None] @ rounding)
    centroids = unit_length(group_means(unit_length(points @ rounding), members, k))

    points, members = basis.standard(known.vectors[rows]), known.members[known.units[rows]]
    centres = group_means(points, members, k)
    points -= centres[members]
    rounding = whitening(points.T @ points / len(rows), _SHRINKAGE)
    spread = Spread(basis.centre, basis.scale, rounding, centres @ rounding)
    return Router(layer, level, space, centroids, 0.1, spread=spread)


def _folds(docs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each sentence's fold. Documents stay whole, unless one would then be most of the text."""
    docs = renumbered(docs)
    if np.bincount(docs).max() > len(docs) / 2:
        return np.arange(len(docs)) * _FOLDS // len(docs)
    return np.asarray(rng.permutation(docs.max() + 1)[docs] % _FOLDS)


def _units(
    points: np.ndarray, docs: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[int, np.ndarray]]:
    """Sizes, and the (units, sentences) rows that stand for them: runs of a document's sentences.

    Sentences that have no document are grouped with a few like ones, which share a topic too.
    """
    yield 1, np.arange(len(docs))[:, None]
    order, docs = np.argsort(docs, kind="stable"), renumbered(docs)
    alone = np.flatnonzero(np.bincount(docs)[docs] == 1)
    for size in (size for size in _SIZES[1:] if size <= len(docs)):
        runs = np.lib.stride_tricks.sliding_window_view(order, size)
        runs = rng.permutation(runs[docs[runs[:, 0]] == docs[runs[:, -1]]])
        share = _MOST_UNITS / max(_MOST_UNITS, len(runs) + len(alone))
        yield size, runs[: round(share * len(runs))]
        few = min(size, _MOST_ALIKE)
        pool = rng.permutation(alone)[: round(share * len(alone)) * few]
        yield size, pool[_alike(points[pool], few)]


def _alike(points: np.ndarray, size: int) -> np.ndarray:
    """(groups, size). No point is used twice, or the most central ones would be in every group."""
    points, free = unit_length(points), np.ones(len(points), bool)
    groups = np.empty((len(points) // size, size), int)
    for group in groups:
        likeness = np.where(free, points @ points[free.argmax()], -np.inf)
        group[:] = np.argpartition(-likeness, size - 1)[:size]
        free[group] = False
    return groups


def _temperature(gaps: np.ndarray, truth: np.ndarray) -> float:
    """The one under which the clusters of held-out sentences are likeliest."""
    doubt = 1 / len(truth)  # as in Platt's scaling: it keeps a flawless router from certainty

    def loss(exponent: float) -> float:
        logs = special.log_softmax(-gaps / np.exp(exponent), axis=1)
        return float(-(1 - doubt) * (truth * logs).sum(1).mean() - doubt * logs.mean())

    return float(np.exp(optimize.minimize_scalar(loss, bounds=(-7, 3), method="bounded").x))


def _norms(distances: dict[int, list[np.ndarray]]) -> Norms:
    found = {
        size: np.concatenate(parts)
        for size, parts in distances.items()
        if sum(map(len, parts)) >= _LEAST_UNITS
    }
    spreads = np.stack([own.std(0) for own in found.values()])
    weights = np.where(spreads > 0, 1 / spreads.clip(1e-9), 0)
    steps = np.linspace(0, 1, _QUANTILES)
    quantiles = [np.quantile(own @ weights[n], steps) for n, own in enumerate(found.values())]
    return Norms(np.array(list(found)), weights, np.stack(quantiles))
