"""The stored rule that assigns a vector to a cluster."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save_file

from domainmt.domains.strangeness import Norms, Spread
from domainmt.domains.units import Level, unit_means
from domainmt.domains.vectors import unit_length
from domainmt.models.loading import read_tensors
from domainmt.storage import atomic, read_metadata, write_metadata

_FORMAT = 2

Criterion = Sequence[tuple[int, float]]  # each value of a setting that was tried, and its score


@dataclass(frozen=True)
class Cluster:
    size: int  # rows of the text that was clustered
    name: str
    keywords: list[str]


@dataclass(frozen=True)
class Space:
    """Where distances are measured: the raw vectors, or their projection at unit length."""

    centre: np.ndarray | None = None  # (width,)
    projection: np.ndarray | None = None  # (width, dimensions)

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        if self.centre is None or self.projection is None:
            return np.asarray(vectors)
        return unit_length((vectors - self.centre) @ self.projection)


@dataclass(frozen=True)
class Routed:
    """What a router makes of each row. The rows of a unit get the same."""

    clusters: np.ndarray  # (rows,)
    confidence: np.ndarray  # (rows,): the probability of that cluster
    # (rows,): the share of held-out known units of about that many sentences that lie nearer
    strangeness: np.ndarray
    probabilities: np.ndarray  # (rows, k)


@dataclass(frozen=True)
class Router:
    layer: int
    level: Level
    space: Space
    centroids: np.ndarray  # (k, dimensions)
    temperature: float  # of the softmax over squared distances that gives the confidence
    clusters: tuple[Cluster, ...] = ()
    token_weights: np.ndarray | None = None  # for `Embedder`
    spread: Spread | None = None
    norms: Norms | None = None  # without them, nothing is strange
    criteria: Mapping[str, Criterion] = field(default_factory=dict)  # for k and layer, if auto

    def route(self, vectors: np.ndarray, units: np.ndarray) -> Routed:
        """`units` numbers each row's unit, from 0."""
        sizes = np.bincount(units)
        odds = np.ones((len(sizes), len(self.centroids)), np.float32)
        for numbers, means in unit_means(vectors, units):
            odds[numbers] = np.exp(-self._gaps(means) / self.temperature)
        probabilities = (odds / odds.sum(1, keepdims=True))[units]
        strangeness = np.zeros(len(sizes), np.float32)
        if self.spread and self.norms:
            strangeness[:] = self.norms.rank(self.distances(vectors, units), sizes.clip(1))
        clusters = probabilities.argmax(1).astype(np.int32)
        return Routed(clusters, probabilities.max(1), strangeness[units], probabilities)

    def assign(self, vectors: np.ndarray, units: np.ndarray) -> np.ndarray:
        """The clusters of `route` alone, which for a whole corpus take less time and memory."""
        clusters = np.empty(units.max(initial=-1) + 1, np.int32)
        for numbers, means in unit_means(vectors, units):
            clusters[numbers] = self._gaps(means).argmin(1)
        return clusters[units]

    def distances(self, vectors: np.ndarray, units: np.ndarray) -> np.ndarray:
        """(units, 3), as `Spread.distances` gives them."""
        spread, sizes, width = self.spread, np.bincount(units), vectors.shape[1]
        assert spread
        found = np.zeros((len(sizes), 3))
        both = unit_means(vectors, units, lambda rows: np.hstack([rows, spread.features(rows)]))
        for numbers, means in both:
            cosines = self.space(means[:, :width]) @ self.centroids.T
            found[numbers] = spread.distances(
                means[:, width:], sizes[numbers], cosines.argmax(1), cosines.max(1)
            )
        return found

    def of_clusters(self, numbers: np.ndarray) -> Self:
        """With these clusters alone, numbered in this order. They must have no names yet."""
        spread = self.spread and replace(self.spread, centres=self.spread.centres[numbers])
        return replace(self, centroids=self.centroids[numbers], spread=spread)

    def _gaps(self, means: np.ndarray) -> np.ndarray:
        return distance_gaps(self.space(means), self.centroids)

    def save(self, folder: Path) -> None:
        arrays = {"centroids": self.centroids, "token_weights": self.token_weights}
        arrays |= vars(self.space)
        for name, part in (("spread", self.spread), ("norms", self.norms)):
            arrays |= {f"{name}.{key}": a for key, a in vars(part).items()} if part else {}
        fields = {
            "layer": self.layer,
            "level": self.level,
            "temperature": self.temperature,
            "clusters": [asdict(cluster) for cluster in self.clusters],
            "criteria": self.criteria,
        }
        with atomic(folder) as scratch:
            write_metadata(scratch / "router.json", _FORMAT, fields)
            stored = {key: np.ascontiguousarray(a) for key, a in arrays.items() if a is not None}
            save_file(stored, scratch / "router.safetensors")

    @classmethod
    def load(cls, folder: Path) -> Self:
        fields = read_metadata(folder / "router.json", _FORMAT)
        fields["clusters"] = tuple(Cluster(**cluster) for cluster in fields["clusters"])
        arrays = read_tensors(load_file, folder / "router.safetensors")
        for name, kind in (("spread", Spread), ("norms", Norms)):
            if keys := [key for key in arrays if key.startswith(f"{name}.")]:
                fields[name] = kind(**{key.partition(".")[2]: arrays.pop(key) for key in keys})
        space = Space(arrays.pop("centre", None), arrays.pop("projection", None))
        return cls(space=space, **arrays, **fields)


def distance_gaps(points: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    """(points, k): how much the squared distance to each centroid exceeds that to the nearest."""
    distances = (centroids**2).sum(1) - 2 * points @ centroids.T
    return np.asarray(distances - distances.min(1, keepdims=True))
