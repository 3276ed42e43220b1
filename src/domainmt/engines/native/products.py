"""Linear layers with frozen weights. No row's result depends on another row."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy import float32, int32, ndarray

from domainmt.engines.native import tiles
from domainmt.engines.native.compiling import compiled, inlined
from domainmt.engines.native.tiles import COLUMNS, GROUP, ROWS
from domainmt.models.rounding import rounded

_ZERO = 128  # the byte that stands for an input of 0
_SUM_LEVELS = 126  # rounding four weights adds at most 2, and 128 times a byte still fits 16 bits


class Linear(NamedTuple):
    width: int  # of its outputs. The arrays are filled up to whole panels.
    int8: bool
    panels: ndarray  # (outputs / COLUMNS, cells of inputs, COLUMNS), in the order of reading
    importance: ndarray  # by which each input is multiplied before it is rounded
    offsets: ndarray  # the sums that inputs of 0 give
    scales: ndarray
    bias: ndarray


_NONE = np.empty(0, float32)
NO_LINEAR = Linear(0, False, np.empty((0, 0, 0), int32), _NONE, _NONE.view(int32), _NONE, _NONE)


def pack_linear(weight: ndarray, bias: ndarray, int8: bool) -> Linear:
    filled = partial(np.pad, pad_width=(0, -len(weight) % COLUMNS))
    layer = NO_LINEAR._replace(width=len(weight), bias=filled(bias))
    if not int8:
        return layer._replace(panels=_panels(weight))
    importance, levels, scales = as_bytes(weight)
    offsets, scales = filled(_ZERO * levels.sum(1, dtype=int32)), filled(scales / 127)
    return Linear(layer.width, True, _panels(levels), importance, offsets, scales, layer.bias)


def as_bytes(weight: ndarray) -> tuple[ndarray, ndarray, ndarray]:
    """Rounded as finely as this processor's sums allow."""
    if tiles.HAS_VNNI:
        return rounded(weight, 127)
    return rounded(weight, _SUM_LEVELS, lambda own: _largest_sums(np.ascontiguousarray(own)))


@compiled
def _largest_sums(weight: ndarray) -> ndarray:
    """For each output, of the weights of one sign whose products `tiles` adds in 16 bits."""
    outputs, width = weight.shape
    found, own = np.empty(outputs, float32), np.zeros(width + -width % 8, float32)
    for output in range(outputs):
        for i in range(width):
            own[i] = weight[output, i]
        twice = float32(0)
        for n in range(len(own) // 8):
            twice = max(twice, _twice_sum(own, 8 * n), _twice_sum(own, 8 * n + 2))
        found[output] = twice / 2
    return found


@inlined
def _twice_sum(weights: ndarray, first: int) -> float32:
    a, b, c, d = weights[first], weights[first + 1], weights[first + 4], weights[first + 5]
    return float32(abs(a) + abs(b) + abs(c) + abs(d) + abs(a + b + c + d))


def _panels(weight: ndarray) -> ndarray:
    spare = -len(weight) % COLUMNS, -weight.shape[1] % (4 * GROUP if weight.itemsize == 1 else 1)
    cells = np.ascontiguousarray(np.pad(weight, [(0, each) for each in spare])).view(int32)
    return tiles.aligned(cells.reshape(-1, COLUMNS, cells.shape[1]).transpose(0, 2, 1))


@compiled
def product(layer: Linear, inputs: ndarray) -> ndarray:
    return multiply(layer, inputs)


@inlined
def multiply(layer: Linear, inputs: ndarray) -> ndarray:
    rows = len(inputs)
    outputs, reach = np.empty((rows, layer.width), float32), np.empty(rows, float32)
    if layer.int8:
        cells = np.empty((rows, layer.panels.shape[1]), int32)
        _round(inputs, layer.importance, cells.view(np.uint8), reach)
    else:
        cells = inputs.view(int32)
    arrays = cells, reach, layer.panels, layer.offsets, layer.scales, layer.bias, outputs
    for panel in range(len(layer.panels)):
        for first in range(0, rows, ROWS):
            if layer.int8:
                tiles.of_bytes(first, min(ROWS, rows - first), panel, arrays)
            else:
                tiles.of_floats(first, min(ROWS, rows - first), panel, arrays)
    return outputs


@inlined
def _round(inputs: ndarray, importance: ndarray, levels: ndarray, reach: ndarray) -> None:
    """Turn each row of `inputs * importance` into bytes, and note its largest magnitude."""
    rows, width = inputs.shape
    weighted = np.empty(width, float32)
    bits, largest = weighted.view(int32), reach.view(int32)  # bits are quicker to compare
    for row in range(rows):
        for i in range(width):
            weighted[i] = inputs[row, i] * importance[i]
        top = int32(0)
        for i in range(width):
            top = max(top, int32(bits[i] & 0x7FFFFFFF))
        largest[row] = top
        step = float32(127) / max(reach[row], float32(1e-20))
        for i in range(width):
            levels[row, i] = int32(weighted[i] * step + float32(_ZERO + 0.5))
