"""Grouping rows of like length, so that little of a batch is padding."""

from collections.abc import Sequence

import numpy as np


def by_length(
    lengths: Sequence[int] | np.ndarray, max_tokens: int, order: np.ndarray | None = None
) -> list[np.ndarray]:
    """Row numbers in batches of at most `max_tokens`, padding included; a longer row goes alone.

    Rows are taken in `order`, by default shortest first.
    """
    lengths = np.asarray(lengths)
    if order is None:
        order = np.argsort(lengths, kind="stable")
    cuts: list[int] = []
    start = longest = 0
    for position, length in enumerate(lengths[order].tolist()):
        longest = max(longest, length)
        if position > start and (position - start + 1) * longest > max_tokens:
            cuts.append(position)
            start, longest = position, length
    return np.split(order, cuts) if len(order) else []
