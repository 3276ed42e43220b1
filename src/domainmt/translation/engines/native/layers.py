"""Frozen layers over (rows, width) arrays. They keep no hold on the tensors that they came from."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from numpy import ndarray

from domainmt.models.int8 import Int8Matrix
from domainmt.translation.engines.native import kernels


def copied(tensor: torch.Tensor | None, size: int = 0) -> ndarray:
    """Zeros if there is none. A view would keep all of a model's mapped file in memory."""
    return np.zeros(size, np.float32) if tensor is None else tensor.detach().numpy().copy()


class Linear:
    def __init__(self, weight: torch.Tensor, bias: torch.Tensor | None, int8: bool) -> None:
        self._matrix = Int8Matrix(weight) if int8 else weight.detach().T.clone()
        self._bias = copied(bias, len(weight))

    def __call__(self, inputs: ndarray) -> ndarray:
        if not isinstance(self._matrix, Int8Matrix):
            return np.asarray((torch.from_numpy(inputs) @ self._matrix).numpy() + self._bias)
        shrunk, scales = np.empty_like(inputs), np.empty(len(inputs), np.float32)
        kernels.shrink(inputs, self._matrix.importance.numpy(), shrunk, scales)
        products: ndarray = self._matrix.of_shrunk(torch.from_numpy(shrunk)).numpy()
        kernels.restore(products, scales, self._bias)
        return products


class RectifiedLinear:
    """A ReLU and the layer after it. A trained network leaves few units above zero."""

    def __init__(self, layer: torch.nn.Linear, int8: bool) -> None:
        weight = layer.weight.detach()
        # A few outputs dwarf the others, and would use up all the levels.
        by_output = weight.square().mean(1).sqrt().clamp(min=1e-12)
        weight = weight / by_output[:, None]
        by_unit = weight.abs().amax(0).clamp(min=1e-12) / 127
        weight /= by_unit
        self._weights = copied((weight.round().to(torch.int8) if int8 else weight).T)
        self._by_unit, self._by_output = copied(by_unit), copied(by_output)
        self._bias = copied(layer.bias, len(weight))

    def __call__(self, inputs: ndarray) -> ndarray:
        outputs = np.zeros((len(inputs), len(self._bias)), np.float32)
        kernels.add_rectified(inputs, self._weights, self._by_unit, outputs)
        outputs *= self._by_output
        outputs += self._bias
        return outputs


class Norm:
    def __init__(self, layer: Any) -> None:
        """Of torch's LayerNorm, or of T5's."""
        self._centre = isinstance(layer, torch.nn.LayerNorm)
        self._epsilon = float(layer.eps if self._centre else layer.variance_epsilon)
        self._gain = copied(layer.weight)
        self._shift = copied(getattr(layer, "bias", None), len(self._gain))

    def __call__(self, inputs: ndarray) -> ndarray:
        outputs = np.empty_like(inputs)
        kernels.normalise(inputs, self._gain, self._shift, self._epsilon, self._centre, outputs)
        return outputs


class Lists(NamedTuple):
    """Lists of whole numbers, one after another."""

    flat: ndarray
    bounds: ndarray

    @classmethod
    def of(cls, lists: Sequence[Any]) -> Self:
        bounds = np.fromiter(chain([0], map(len, lists)), np.int64).cumsum()
        return cls(np.fromiter(chain.from_iterable(lists), np.int64, bounds[-1]), bounds)


class Attention:
    """Of each row to the slots of one list, with no padding."""

    def __init__(self, lists: Lists, owners: ndarray, positions: ndarray, bias: ndarray) -> None:
        """`owners` and `positions` are each row's list and its place in its own sentence."""
        self._slots, self._bias = lists.flat, bias
        self._spans = np.stack([lists.bounds[owners], lists.bounds[owners + 1], positions], 1)

    def __call__(self, queries: ndarray, stored: ndarray, width: int) -> ndarray:
        """Queries come first in their rows, and keys and values last. `width` is a head's."""
        outputs = np.zeros((len(queries), len(self._bias), width), np.float32)
        queries, stored = (each.reshape(len(each), -1, width) for each in (queries, stored))
        kernels.attend(queries, stored, self._slots, self._spans, self._bias, outputs)
        return outputs.reshape(len(outputs), -1)
