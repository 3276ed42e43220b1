"""A linear layer's weights in 8 bits."""

import numpy as np
from numpy import ndarray

# AVX2 adds two products in 16 bits, so one factor may have only 7. Activations vary the more.
SAFE_LEVELS = 63


def rounded(weight: ndarray, levels: int) -> tuple[ndarray, ndarray, ndarray]:
    """Each input's importance, the weights without it as bytes, and each output's scale."""
    # An input that dwarfs the others meets small weights, and would use up all the levels.
    importance = np.sqrt(np.einsum("oi,oi->i", weight, weight) / len(weight)).clip(1e-12)
    weight = weight * (1 / importance)
    scales = np.maximum(weight.max(1), -weight.min(1)).clip(1e-12) / levels
    weight *= 1 / scales[:, None]
    return importance, np.rint(weight, out=weight).astype(np.int8), scales
