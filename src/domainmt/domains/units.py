"""The units that are clustered and routed: sentences, or whole documents."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Literal

import numpy as np

from domainmt.domains.vectors import spans

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Level = Literal["sentence", "document"]
Side = Literal["encoder", "decoder"]  # whose states make a unit's vector


def number_units(docs: Iterable[str | None], level: Level) -> np.ndarray:
    """Each row's unit, numbered in order of appearance. A row with no document is its own."""
    numbers: dict[str | int, int] = {}
    if level == "sentence":
        return np.arange(sum(1 for _ in docs))
    keys = (row if doc is None else doc for row, doc in enumerate(docs))
    return np.fromiter((numbers.setdefault(key, len(numbers)) for key in keys), np.int64)


def membership(groups: np.ndarray, count: int = 0) -> "csr_array":
    """(groups, rows), with a 1 where a row is in a group. Groups are numbered from 0."""
    from scipy.sparse import csr_array  # which a first sentence need not wait for

    shape = (max(count, groups.max(initial=-1) + 1), len(groups))
    return csr_array((np.ones(len(groups), "f4"), (groups, np.arange(len(groups)))), shape)


def group_means(vectors: np.ndarray, groups: np.ndarray, count: int = 0) -> np.ndarray:
    """The mean vector of each group, (groups, width). An empty group's is zero."""
    sizes = np.bincount(groups, minlength=count).clip(1).astype(np.float32)
    return np.asarray(membership(groups, count) @ vectors / sizes[:, None])


def unit_means(
    vectors: np.ndarray,
    units: np.ndarray,
    features: Callable[[np.ndarray], np.ndarray] = np.asarray,
    wanted: np.ndarray | None = None,
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Units, and the means of their rows' `features`, as soon as their last rows have been read.

    Only the units that are still open stay in memory. `wanted` is a mask over the units.
    """
    sizes = np.bincount(units)
    unread = sizes.copy()
    waiting: dict[int, np.ndarray] = {}
    for span in spans(vectors):
        own, rows = units[span], vectors[span]
        if wanted is not None:
            own, rows = own[wanted[own]], rows[wanted[own]]
        numbers, groups, counts = np.unique(own, return_inverse=True, return_counts=True)
        sums = features(np.asarray(rows, np.float32))
        if np.array_equal(own, numbers) and (sizes[numbers] == 1).all():
            yield numbers, sums
            continue
        sums = membership(groups) @ sums
        for place in np.flatnonzero(unread[numbers] < sizes[numbers]).tolist():
            sums[place] += waiting.pop(numbers[place])
        unread[numbers] -= counts
        whole = unread[numbers] == 0
        waiting.update(zip(numbers[~whole], sums[~whole], strict=True))
        yield numbers[whole], sums[whole] / sizes[numbers[whole], None].astype(np.float32)


def take_units(vectors: np.ndarray, units: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """The mean vectors of the units with these numbers, which are in rising order."""
    wanted = np.zeros(units.max() + 1, bool)
    wanted[numbers] = True
    means = np.empty((len(numbers), vectors.shape[1]), np.float32)
    for found, own in unit_means(vectors, units, wanted=wanted):
        means[np.searchsorted(numbers, found)] = own
    return means
