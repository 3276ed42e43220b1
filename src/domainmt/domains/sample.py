"""The sentences that clusters are found on. Their number does not grow with the corpus."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from domainmt.domains.vectors import take_rows, unit_length

_DIMENSIONS = 128
_ROWS_A_DIMENSION = 6  # with fewer, a covariance is mostly noise
_RUN = 16  # neighbouring rows that are drawn together, so that there are parts of documents


@dataclass(frozen=True)
class Basis:
    """Standard scores, and their principal components at unit length.

    A few dimensions of an encoder's states dwarf the rest, and they follow sentence length.
    """

    centre: np.ndarray  # (width,)
    scale: np.ndarray  # (width,)
    axes: np.ndarray  # (width, dimensions), the widest first

    @classmethod
    def fit(cls, vectors: np.ndarray, least: int = 2) -> Self:
        centre, scale = vectors.mean(0), vectors.std(0)
        scale[scale == 0] = 1
        points = unit_length((vectors - centre) / scale)
        _, axes = np.linalg.eigh((points.T @ points).astype(np.float64))
        dimensions = max(least, min(_DIMENSIONS, len(vectors) // _ROWS_A_DIMENSION))
        widest = axes[:, ::-1][:, :dimensions]
        return cls(centre, scale, widest.astype(np.float32))

    def standard(self, vectors: np.ndarray) -> np.ndarray:
        return unit_length((vectors - self.centre) / self.scale)

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        return np.asarray(self.standard(vectors) @ self.axes)


@dataclass(frozen=True)
class Sample:
    rows: np.ndarray  # (sentences,), rising. No two have the same vector.
    vectors: np.ndarray  # (sentences, width)
    copies: np.ndarray  # (sentences,): the rows that were drawn with that vector

    @classmethod
    def draw(cls, vectors: np.ndarray, most: int, rng: np.random.Generator) -> Self:
        """Repeats count once: they would be each other's neighbours, and pass for a domain."""
        rows = np.arange(len(vectors))
        if len(rows) > most:
            starts = rng.integers(len(rows) - _RUN + 1, size=most // 3 // _RUN)
            singles = rng.choice(len(rows), most * 2 // 3, replace=False)
            rows = np.union1d(singles, starts[:, None] + np.arange(_RUN))
        drawn = take_rows(vectors, rows)
        first_of: dict[int, int] = {}
        bits = drawn.view(np.uint32)
        keys = np.einsum("rw,w->r", bits, rng.integers(2**64, size=bits.shape[1], dtype=np.uint64))
        firsts = [first_of.setdefault(key, place) for place, key in enumerate(keys.tolist())]
        kept, copies = np.unique(firsts, return_counts=True)
        return cls(rows[kept], drawn[kept], copies)

    def pick(self, texts: Iterable[str]) -> list[str]:
        """The sample's own among the texts of all rows."""
        wanted = set(self.rows.tolist())
        return [text for row, text in enumerate(texts) if row in wanted]


def whitening(covariance: np.ndarray, shrinkage: float) -> np.ndarray:
    """The matrix that makes a covariance round, once it is drawn towards a sphere."""
    spreads, axes = np.linalg.eigh(covariance.astype(np.float64))
    spreads = spreads.clip(0) + max(shrinkage * spreads.mean(), 1e-9)
    return np.asarray(axes / np.sqrt(spreads), np.float32)
