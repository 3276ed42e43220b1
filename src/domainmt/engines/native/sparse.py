"""Products with what comes out of a ReLU. A trained network leaves few units above zero.

Only the weights of those units are read. No row's result depends on another row.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic
from numpy import float32, int64, ndarray, uint64

from domainmt.engines.native.compiling import inlined
from domainmt.engines.native.tiles import (
    CACHE_LINE,
    FLOATS,
    LANES,
    aligned,
    call,
    load_masked,
    mask,
    multiply_add,
    prefetch,
    repeated,
    store_masked,
)
from domainmt.models.rounding import rounded

_VECTORS = LANES  # of sums, which fill half of the registers
_STRETCH = _VECTORS * LANES
_AHEAD = 32  # values, whose weights are asked for before they are needed

_Stretch = list[tuple[Any, Any]]  # of a dense row: the address and the lanes of each vector
# A loop, which gives the address of each value, and the weights that belong to it.
_Lines = Callable[[], AbstractContextManager[tuple[Any, list[Any]]]]


class Sparse(NamedTuple):
    """A matrix without its zeros."""

    bounds: ndarray  # (rows + 1,): each row's part of the other two
    columns: ndarray
    values: ndarray


class Rectified(NamedTuple):
    """The layer after a ReLU, in 8 bits."""

    panels: ndarray  # (outputs / _STRETCH, units, _STRETCH); one fits the cache, and all may not
    by_unit: ndarray
    by_output: ndarray
    bias: ndarray


NO_RECTIFIED = Rectified(np.empty((0, 0, 0), np.int8), *[np.empty(0, float32)] * 3)


def pack_rectified(weight: ndarray, bias: ndarray) -> Rectified:
    """A few outputs dwarf the others, as a few inputs do elsewhere, so it is rounded transposed."""
    by_output, levels, by_unit = rounded(weight.T, 127)
    filled = np.pad(levels, [(0, 0), (0, -len(weight) % _STRETCH)])
    panels = aligned(filled.reshape(len(levels), -1, _STRETCH).transpose(1, 0, 2))
    return Rectified(panels, by_unit, by_output, bias)


@inlined
def positive(inputs: ndarray) -> Sparse:
    rows, width = inputs.shape
    bounds, count = np.zeros(rows + 1, int64), 0
    marks = np.empty((rows, (width + 63) // 64), uint64)  # a bit for each input
    for row in range(rows):
        for word in range(marks.shape[1]):
            own, bits = inputs[row, 64 * word : 64 * word + 64], uint64(0)
            for i in range(len(own)):
                bits |= uint64(own[i] > 0) << uint64(i)
                count += own[i] > 0
            marks[row, word] = bits
        bounds[row + 1] = count
    columns, values, n = np.empty(count, int64), np.empty(count, float32), 0
    for row in range(rows):
        for word in range(marks.shape[1]):
            bits = marks[row, word]
            while bits:
                column = 64 * word + int64(trailing_zeros(bits))  # type: ignore[call-arg]
                columns[n], values[n] = column, inputs[row, column]
                bits, n = bits & (bits - uint64(1)), n + 1
    return Sparse(bounds, columns, values)


@inlined
def rectify(layer: Rectified, units: Sparse) -> ndarray:
    (panels, by_unit, by_output, bias), (bounds, columns, values) = layer, units
    scaled, outputs = np.empty_like(values), np.empty((len(bounds) - 1, len(bias)), float32)
    for n in range(len(values)):
        scaled[n] = values[n] * by_unit[columns[n]]
    for panel in range(len(panels)):
        arrays = bounds, columns, scaled, panels[panel], outputs
        for row in range(len(outputs)):
            _sum_bytes(row, panel * _STRETCH, arrays)
    for row in range(len(outputs)):
        for i in range(len(bias)):
            outputs[row, i] = outputs[row, i] * by_output[i] + bias[i]
    return outputs


@inlined
def back_to_units(layer: Rectified, units: Sparse, by_outputs: ndarray) -> ndarray:
    """The gradient by each of the units' values."""
    (panels, by_unit, by_output, _), (bounds, columns, values) = layer, units
    scaled, found = np.empty_like(by_outputs), np.zeros_like(values)
    for row in range(len(scaled)):
        for i in range(len(by_output)):
            scaled[row, i] = by_outputs[row, i] * by_output[i]
    for panel in range(len(panels)):
        arrays = bounds, columns, found, panels[panel], scaled
        for row in range(len(scaled)):
            _dot_bytes(row, panel * _STRETCH, arrays)
    for n in range(len(found)):
        found[n] *= by_unit[columns[n]]
    return found


@inlined
def multiply(left: Sparse, right: ndarray) -> ndarray:
    """`right` is thin, and contiguous."""
    out = np.empty((len(left.bounds) - 1, right.shape[1]), float32)
    arrays = left.bounds, left.columns, left.values, right, out
    for column in range(0, right.shape[1], LANES):
        for row in range(len(out)):
            _sum_floats(row, column, arrays)
    return out


@inlined
def add_sample(out: Sparse, left: ndarray, right: ndarray) -> None:
    """`out += left @ right.T`, at the places that it has. Both are thin, and contiguous."""
    arrays = out.bounds, out.columns, out.values, right, left
    for column in range(0, right.shape[1], LANES):
        for row in range(len(left)):
            _dot_floats(row, column, arrays)


def _sum_lines(builder: Any, own: _Stretch, lines: _Lines) -> None:
    totals = [cgutils.alloca_once_value(builder, FLOATS(None)) for _ in own]
    with lines() as (value, weights):
        factor = repeated(builder, builder.load(value))
        for total, weight in zip(totals, weights, strict=True):
            builder.store(multiply_add(builder, factor, weight, builder.load(total)), total)
    for total, (address, lanes) in zip(totals, own, strict=True):
        store_masked(builder, builder.load(total), address, lanes)


def _add_dots(builder: Any, own: _Stretch, lines: _Lines) -> None:
    factors = [load_masked(builder, address, lanes) for address, lanes in own]
    with lines() as (value, weights):
        total = FLOATS(None)
        for factor, weight in zip(factors, weights, strict=True):
            total = multiply_add(builder, factor, weight, total)
        name, before = f"llvm.vector.reduce.fadd.v{LANES}f32", builder.load(value)
        after = call(builder, name, before.type, before, total)
        after.fastmath.add("fast")  # or the lanes would be added one by one
        builder.store(after, value)


def _kernel(work: Callable[[Any, _Stretch, _Lines], None], panel: bool) -> Any:
    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        row, column, given = arguments
        kinds, parts = signature.args[2], cgutils.unpack_tuple(builder, given)
        bounds, columns, values, right, dense = (
            context.make_array(kind)(context, builder, part)
            for kind, part in zip(kinds, parts, strict=True)
        )
        whole = row.type

        def read(array: Any, n: Any) -> Any:
            return builder.load(builder.gep(array.data, [n]))

        def stretch(array: Any, line: Any, start: Any, width: Any) -> _Stretch:
            first = builder.gep(array.data, [builder.mul(line, width)])
            places = (builder.add(start, whole(n)) for n in range(0, size, LANES))
            return [(builder.gep(first, [x]), mask(builder, builder.sub(width, x))) for x in places]

        def weights(n: Any) -> _Stretch:
            part = (whole(0), whole(_STRETCH)) if panel else (column, width)
            return stretch(right, read(columns, n), *part)

        @contextmanager
        def lines() -> Iterator[tuple[Any, list[Any]]]:
            first, end = read(bounds, row), read(bounds, builder.add(row, whole(1)))
            last = builder.sub(columns.nitems, whole(1))
            with cgutils.for_range(builder, end, start=first) as loop:
                later = builder.add(loop.index, whole(_AHEAD))
                later = call(builder, "llvm.smin.i64", whole, later, last)
                for address, _ in weights(later)[:: CACHE_LINE // LANES] if panel else ():
                    prefetch(builder, address)
                loaded = [load_masked(builder, *vector) for vector in weights(loop.index)]
                yield builder.gep(values.data, [loop.index]), loaded

        size, width = _STRETCH if panel else LANES, builder.extract_value(dense.shape, 1)
        work(builder, stretch(dense, row, column, width), lines)

    def on_stretch(_: Any, row: Any, column: Any, arrays: Any) -> Any:
        """One row, from `column` on. `write` names the `arrays`."""
        return types.void(types.intp, types.intp, arrays), write

    return intrinsic(on_stretch)


_sum_bytes, _sum_floats = _kernel(_sum_lines, panel=True), _kernel(_sum_lines, panel=False)
_dot_bytes, _dot_floats = _kernel(_add_dots, panel=True), _kernel(_add_dots, panel=False)
