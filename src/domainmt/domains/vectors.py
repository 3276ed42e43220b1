"""Reading and writing arrays of vectors that may be larger than memory."""

import mmap
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from domainmt.storage import atomic

_CHUNK = 2048  # rows


def write_vectors(file: Path, shape: tuple[int, int], chunks: Iterable[np.ndarray]) -> None:
    """Write a .npy file, a chunk of rows at a time."""
    header = {"descr": "<f4", "fortran_order": False, "shape": shape}
    with atomic(file) as scratch, scratch.open("wb") as stream:
        np.lib.format.write_array_header_1_0(stream, header)
        for chunk in chunks:
            stream.write(chunk.astype("<f4").tobytes())


def spans(vectors: np.ndarray) -> Iterator[slice]:
    """The rows, a chunk at a time. What was read of a mapped file is let go after each."""
    for first in range(0, len(vectors), _CHUNK):
        yield slice(first, first + _CHUNK)
        mapped = isinstance(vectors.base, mmap.mmap) and not vectors.flags.writeable
        if mapped and hasattr(mmap, "MADV_DONTNEED"):
            vectors.base.madvise(mmap.MADV_DONTNEED)  # type: ignore[union-attr]


def take_rows(vectors: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`vectors[rows]`, for rows in rising order."""
    taken = np.empty((len(rows), vectors.shape[1]), np.float32)
    for span in spans(vectors):
        first, last = np.searchsorted(rows, (span.start, span.stop))
        taken[first:last] = vectors[rows[first:last]]
    return taken


def unit_length(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12))
