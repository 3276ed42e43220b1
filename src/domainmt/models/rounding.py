"""A linear layer's weights in 8 bits."""

from collections.abc import Callable

import numpy as np
from numpy import ndarray


def largest(weight: ndarray) -> ndarray:
    return np.asarray(np.maximum(weight.max(1), -weight.min(1)))


def rounded(
    weight: ndarray, levels: int, reach: Callable[[ndarray], ndarray] = largest
) -> tuple[ndarray, ndarray, ndarray]:
    """Each input's importance, the weights without it as bytes, and each output's scale.

    An output's `reach` comes to so many `levels`.
    """
    # An input that dwarfs the others meets small weights, and would use up all the levels.
    importance = np.sqrt(np.einsum("oi,oi->i", weight, weight) / len(weight)).clip(1e-12)
    weight = weight * (1 / importance)
    scales = reach(weight).clip(1e-12) / levels
    weight *= 1 / scales[:, None]
    return importance, np.rint(weight, out=weight).astype(np.int8), scales
