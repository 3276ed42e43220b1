"""The units that are clustered and routed: sentences, or whole documents."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
from scipy import sparse

Level = Literal["sentence", "document"]


def number_units(docs: Iterable[str | None], level: Level) -> np.ndarray:
    """Each row's unit, numbered in order of appearance. A row with no document is its own."""
    numbers: dict[str | int, int] = {}
    if level == "sentence":
        return np.arange(sum(1 for _ in docs))
    keys = (row if doc is None else doc for row, doc in enumerate(docs))
    return np.fromiter((numbers.setdefault(key, len(numbers)) for key in keys), np.int64)


def group_means(vectors: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The mean vector of each group, (groups, width), for groups numbered from 0."""
    if np.array_equal(groups, np.arange(len(groups))):
        return vectors
    weights = (1 / np.bincount(groups)[groups]).astype(vectors.dtype)
    return np.asarray(sparse.csr_array((weights, (groups, np.arange(len(groups))))) @ vectors)
