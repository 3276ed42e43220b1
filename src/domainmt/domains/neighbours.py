"""The graph of like sentences, and the directions along which its neighbours agree.

Those directions are the linear form of a spectral embedding (He and Niyogi's locality preserving
projections). Unlike the graph's own eigenvectors, they are not drawn to a knot of near-duplicates.
"""

import numpy as np
from scipy import linalg, sparse

from domainmt.domains.units import membership
from domainmt.domains.vectors import unit_length

_NEIGHBOURS = 15
_FLATTENING = 0.4  # 0.5 would whiten the points, and 0 leave the widest directions to decide
_LINKS = 5  # to the next sentences of a document
_DIRECTIONS = 32
_LEADING = 8  # directions by which a layer is judged
_BLOCK = 256  # rows whose similarities are held at once


def neighbour_graph(points: np.ndarray) -> sparse.csr_array:
    count = min(_NEIGHBOURS, max(len(points) // 10, 1), len(points) - 1)
    starts = np.arange(len(points)).repeat(count)
    return _graph(starts, _nearest(points, count).ravel(), len(points))


def document_graph(docs: np.ndarray) -> sparse.csr_array:
    """Links between the sentences of a document, which most likely share a domain."""
    order = np.argsort(docs, kind="stable")
    pairs = np.hstack([[order[:-step], order[step:]] for step in range(1, _LINKS + 1)])
    starts, ends = pairs[:, docs[pairs[0]] == docs[pairs[1]]]
    return _graph(starts, ends, len(docs))


def smooth_directions(points: np.ndarray, graph: sparse.csr_array, least: int = 0) -> np.ndarray:
    """(dimensions, directions), each scaled by the square of its neighbours' correlation."""
    correlations, directions = _agreement(points, graph)
    kept = slice(max(_DIRECTIONS, least))
    return np.asarray(directions[:, kept] * correlations[kept].clip(1e-3) ** 2, np.float32)


def smoothness(points: np.ndarray) -> float:
    """How well neighbours agree along the leading directions, up to 1."""
    return float(_agreement(points, neighbour_graph(points))[0][:_LEADING].mean())


def modularity(graph: sparse.csr_array, members: np.ndarray) -> float:
    """The share of links that stay within a cluster, less the share that would by chance."""
    inside = membership(members)
    links = (inside @ graph @ inside.T).toarray() / max(graph.sum(), 1)
    return float(np.trace(links) - (links.sum(1) ** 2).sum())


def _nearest(points: np.ndarray, count: int) -> np.ndarray:
    """(points, count): each point's nearest others."""
    variances = points.var(0)
    points = unit_length(points / (variances + 1e-3 * variances.max() + 1e-12) ** _FLATTENING)
    found = np.empty((len(points), count), np.int64)
    for first in range(0, len(points), _BLOCK):
        far = -points[first : first + _BLOCK] @ points.T
        np.fill_diagonal(far[:, first:], np.inf)
        found[first : first + _BLOCK] = np.argpartition(far, count, axis=1)[:, :count]
    return found


def _graph(starts: np.ndarray, ends: np.ndarray, size: int) -> sparse.csr_array:
    links = sparse.csr_array((np.ones(len(starts), np.float32), (starts, ends)), (size, size))
    return links + links.T


def _agreement(points: np.ndarray, graph: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Correlations between neighbours and their directions, the highest first."""
    centred = (points - points.mean(0)).astype(np.float64)
    weighted = centred / np.sqrt(graph.sum(1).clip(1))[:, None]
    total = centred.T @ centred
    ridge = (1e-6 * np.trace(total) + 1e-12) * np.eye(len(total))
    correlations, directions = linalg.eigh(weighted.T @ (graph @ weighted), total + ridge)
    return correlations[::-1], directions[:, ::-1]
