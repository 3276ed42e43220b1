"""Adam over one flat array, as torch computes it."""

import numpy as np
from numpy import float32, ndarray

from domainmt.engines.native.compiling import compiled
from domainmt.models.tuning import Arrays
from domainmt.training.recipe import BETAS, MAX_GRADIENT_NORM

_EPSILON, _NORM_EPSILON = 1e-8, 1e-6


class Adam:
    def __init__(self, size: int) -> None:
        self.flat, self._means, self._squares = np.zeros((3, size), float32)
        self._steps = np.zeros(1, np.int64)

    def step(self, gradient: ndarray, rate: float) -> None:
        self._steps += 1
        first, second = (1 - beta ** self._steps.item() for beta in BETAS)
        moments = self._means, self._squares, *BETAS
        _step(self.flat, gradient, MAX_GRADIENT_NORM, *moments, rate / first, second**-0.5)

    def stored(self) -> Arrays:
        arrays = self.flat, self._means, self._squares, self._steps
        return dict(zip(("flat", "means", "squares", "steps"), arrays, strict=True))

    def restore(self, stored: Arrays) -> bool:
        if stored.keys() != self.stored().keys():
            return False
        for name, array in self.stored().items():
            array[:] = stored[name]
        return True


@compiled
def _step(
    flat: ndarray,
    gradient: ndarray,
    most: float,
    means: ndarray,
    squares: ndarray,
    beta: float,
    square_beta: float,
    rate: float,
    unbias: float,
) -> None:
    total = 0.0
    for i in range(len(flat)):
        total += gradient[i] * gradient[i]
    clip = float32(min(1.0, most / (np.sqrt(total) + _NORM_EPSILON)))
    for i in range(len(flat)):
        clipped = gradient[i] * clip
        means[i] += float32(1 - beta) * (clipped - means[i])
        squares[i] += float32(1 - square_beta) * (clipped * clipped - squares[i])
        size = np.sqrt(squares[i]) * float32(unbias) + float32(_EPSILON)
        flat[i] -= float32(rate) * means[i] / size
