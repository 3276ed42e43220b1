"""The two layers around a ReLU. Between them, both ways, only the active units are worked on."""

from typing import Any

import numpy as np
from numpy import float32, int64, ndarray

from domainmt.engines.native import sparse
from domainmt.engines.native.compiling import compiled, inlined
from domainmt.engines.native.products import pack_linear
from domainmt.engines.native.sparse import Rectified, Sparse, pack_rectified
from domainmt.training.native.adapted import Adapted
from domainmt.training.native.matrices import add_product


class IntoUnits(Adapted):
    """Its outputs have been through the ReLU."""

    def _pack(self, weight: ndarray, bias: ndarray, int8: bool) -> None:
        self._forwards = pack_linear(weight, bias, int8)
        self._rows = pack_rectified(weight.T, np.zeros(weight.shape[1], float32))

    def forward(self, flat: ndarray, inputs: ndarray) -> tuple[Any, ndarray]:
        units, low = super().forward(flat, inputs)
        return _positive(units), low

    def backward(
        self, flat: ndarray, by_flat: ndarray, inputs: ndarray, low: ndarray, by_outputs: Any
    ) -> ndarray:
        (down, up), (by_down, by_up) = self._factors(flat), self._factors(by_flat)
        [(_, _, scale)] = self._parts
        by_inputs, by_low = _rectify(self._rows, by_outputs), _times(by_outputs, up) * scale
        _add_by_unit(by_up, low * scale, by_outputs)
        add_product(by_inputs, by_low, down, 1)
        add_product(by_down, by_low.T, inputs, 1)
        return by_inputs


class FromUnits(Adapted):
    def _pack(self, weight: ndarray, bias: ndarray, int8: bool) -> None:
        self._rows = pack_rectified(weight, bias)

    def forward(self, flat: ndarray, inputs: Any) -> tuple[ndarray, ndarray]:
        (down, up), [(_, _, scale)] = self._factors(flat), self._parts
        outputs, low = _rectify(self._rows, inputs), _times(inputs, down)
        add_product(outputs, low, up, scale)
        return outputs, low

    def backward(
        self, flat: ndarray, by_flat: ndarray, inputs: Any, low: ndarray, by_outputs: ndarray
    ) -> Any:
        (down, up), (by_down, by_up) = self._factors(flat), self._factors(by_flat)
        [(_, _, scale)], by_low = self._parts, np.zeros_like(low)
        add_product(by_low, by_outputs, up.T, scale)
        add_product(by_up, low.T, by_outputs, scale)
        _add_by_unit(by_down, by_low, inputs)
        return _by_units(self._rows, down, inputs, by_outputs, by_low)


@compiled
def _positive(units: ndarray) -> Sparse:
    return sparse.positive(units)


@compiled
def _rectify(layer: Rectified, units: Sparse) -> ndarray:
    return sparse.rectify(layer, units)


@compiled
def _times(units: Sparse, factor: ndarray) -> ndarray:
    """`units @ factor.T`."""
    return sparse.multiply(units, _transposed(factor))


@compiled
def _add_by_unit(by_factor: ndarray, low: ndarray, units: Sparse) -> None:
    """`by_factor += low.T @ units`."""
    rank, count = by_factor.shape
    ends = np.zeros(count + 2, int64)
    for unit in units.columns:
        ends[unit + 2] += 1
    for unit in range(count):
        ends[unit + 2] += ends[unit + 1]
    rows, values = np.empty_like(units.columns), np.empty_like(units.values)
    for row in range(len(low)):
        for n in range(units.bounds[row], units.bounds[row + 1]):
            place = ends[units.columns[n] + 1]
            rows[place], values[place] = row, units.values[n]
            ends[units.columns[n] + 1] = place + 1
    sums = sparse.multiply(Sparse(ends[:-1], rows, values), low)
    for i in range(rank):
        for unit in range(count):
            by_factor[i, unit] += sums[unit, i]


@compiled
def _by_units(
    layer: Rectified, down: ndarray, units: Sparse, by_outputs: ndarray, by_low: ndarray
) -> Sparse:
    found = Sparse(units.bounds, units.columns, sparse.back_to_units(layer, units, by_outputs))
    sparse.add_sample(found, by_low, _transposed(down))
    return found


@inlined
def _transposed(factor: ndarray) -> ndarray:
    turned = np.empty(factor.shape[::-1], float32)
    for unit in range(len(turned)):
        for i in range(len(factor)):
            turned[unit, i] = factor[i, unit]
    return turned
