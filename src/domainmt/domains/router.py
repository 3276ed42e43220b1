"""The stored rule that assigns a vector to a cluster."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from domainmt.domains.units import Level, group_means
from domainmt.errors import InputError
from domainmt.storage import atomic, read_metadata, write_metadata

_FORMAT = 1
_CHUNK = 16384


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
        points = (vectors - self.centre) @ self.projection
        return np.asarray(points / np.linalg.norm(points, axis=1, keepdims=True).clip(1e-12))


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

    def route(self, vectors: np.ndarray, units: np.ndarray) -> Routed:
        """`units` numbers each row's unit, from 0."""
        means = group_means(vectors, units)
        odds = np.empty((len(means), len(self.centroids)), np.float32)
        for first in range(0, len(means), _CHUNK):
            part = slice(first, first + _CHUNK)
            gaps = distance_gaps(self.space(means[part]), self.centroids)
            odds[part] = np.exp(-gaps / self.temperature)
        probabilities = (odds / odds.sum(1, keepdims=True))[units]
        return Routed(
            probabilities.argmax(1).astype(np.int32),
            probabilities.max(1),
            np.zeros(len(units), np.float32),
            probabilities,
        )

    def save(self, folder: Path) -> None:
        arrays = {"centroids": self.centroids, **vars(self.space)}
        fields = {
            "layer": self.layer,
            "level": self.level,
            "temperature": self.temperature,
            "clusters": [asdict(cluster) for cluster in self.clusters],
        }
        with atomic(folder) as scratch:
            write_metadata(scratch / "router.json", _FORMAT, fields)
            stored = {key: np.ascontiguousarray(a) for key, a in arrays.items() if a is not None}
            save_file(stored, scratch / "router.safetensors")

    @classmethod
    def load(cls, folder: Path) -> Self:
        fields = read_metadata(folder / "router.json", _FORMAT)
        fields["clusters"] = tuple(Cluster(**cluster) for cluster in fields["clusters"])
        try:
            arrays = load_file(folder / "router.safetensors")
        except SafetensorError as error:
            remedy = "Restore them with `dvc checkout`, or cluster again."
            raise InputError(f"the centroids are damaged ({error})", remedy, file=folder) from None
        return cls(centroids=arrays.pop("centroids"), space=Space(**arrays), **fields)


def distance_gaps(points: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    """(points, k): how much the squared distance to each centroid exceeds that to the nearest."""
    distances = (centroids**2).sum(1) - 2 * points @ centroids.T
    return np.asarray(distances - distances.min(1, keepdims=True))
