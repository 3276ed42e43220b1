"""Assignments that need no router, for the systems that routing is compared with."""

from collections.abc import Iterable, Sequence

import numpy as np

NO_CLUSTER = -1


def by_label(labels: Iterable[str | None], known: Sequence[str]) -> np.ndarray:
    """Each row's place in `known`, or NO_CLUSTER."""
    numbers: dict[str | None, int] = {label: number for number, label in enumerate(known)}
    return np.fromiter((numbers.get(label, NO_CLUSTER) for label in labels), np.int32)


def by_chance(rows: int, k: int, rng: np.random.Generator) -> np.ndarray:
    """k parts whose sizes differ by one row at most."""
    return (rng.permutation(rows) % k).astype(np.int32)
