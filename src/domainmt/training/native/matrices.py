"""Products of floats, for the thin matrices of adapters and the small ones of attention.

A BLAS copies its operands into panels first, which at these sizes takes as long as the product.
"""

from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy import float32, ndarray

from domainmt.engines.native.compiling import compiled
from domainmt.engines.native.tiles import (
    COLUMNS,
    FLOATS,
    LANES,
    ROWS,
    load_masked,
    mask,
    multiply_add,
    repeated,
    store_masked,
)

_DEPTH = 16  # at a time, so that what a tile reads stays in the cache
_NARROW_ROWS = 8


def _tile(height: int, vectors: int) -> Any:
    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        out, left, right = (
            context.make_array(signature.args[n])(context, builder, arguments[n]) for n in range(3)
        )
        factor, top, column, first, end = arguments[3:]
        whole = top.type

        def at(array: Any, *place: Any) -> Any:
            steps = map(builder.mul, place, cgutils.unpack_tuple(builder, array.strides))
            start = builder.bitcast(array.data, ir.IntType(8).as_pointer())
            cell = builder.gep(start, [builder.add(*steps)])
            return builder.bitcast(cell, ir.FloatType().as_pointer())

        def load(array: Any, row: Any, n: int) -> Any:
            return load_masked(builder, at(array, row, columns[n]), masks[n])

        # Rows past the last repeat it, and columns past the last are masked.
        count, width = cgutils.unpack_tuple(builder, out.shape)
        last, rows = builder.sub(count, whole(1)), []
        for row in (builder.add(top, whole(n)) for n in range(height)):
            rows.append(builder.select(builder.icmp_signed("<", row, last), row, last))
        columns = [builder.add(column, whole(n * LANES)) for n in range(vectors)]
        masks = [mask(builder, builder.sub(width, each)) for each in columns]

        cells = [(row, n) for row in range(height) for n in range(vectors)]
        totals = {cell: cgutils.alloca_once_value(builder, FLOATS(None)) for cell in cells}
        with cgutils.for_range(builder, end, start=first) as loop:
            inputs = [repeated(builder, builder.load(at(left, row, loop.index))) for row in rows]
            weights = [load(right, loop.index, n) for n in range(vectors)]
            for (row, n), total in totals.items():
                builder.store(
                    multiply_add(builder, inputs[row], weights[n], builder.load(total)), total
                )
        scale = repeated(builder, factor)
        sums = [
            multiply_add(builder, scale, builder.load(totals[r, n]), load(out, rows[r], n))
            for r, n in cells
        ]
        for (row, n), value in zip(cells, sums, strict=True):
            store_masked(builder, value, at(out, rows[row], columns[n]), masks[n])

    def add_tile(
        _: Any, out: Any, left: Any, right: Any, factor: Any, a: Any, b: Any, c: Any, d: Any
    ) -> Any:
        """The tile at row `a` and column `b`, from the depths `c` to `d`."""
        return types.void(out, left, right, types.float32, *[types.intp] * 4), write

    return intrinsic(add_tile)


_add_wide, _add_narrow = _tile(ROWS, COLUMNS // LANES), _tile(_NARROW_ROWS, 1)


@partial(compiled, signature=types.void(*[types.float32[:, :]] * 3, types.float32))
def add_product(out: ndarray, left: ndarray, right: ndarray, factor: float) -> None:
    """`out += factor * left @ right`. Any may be a slice, and the last two transposed."""
    (rows, width), depth = out.shape, len(right)
    if right.strides[1] != right.itemsize:
        given, right = right, np.empty((depth, width), float32)
        for column in range(width):
            for i in range(depth):
                right[i, column] = given[i, column]
    if width <= 2 * LANES:
        for top in range(0, rows, _NARROW_ROWS):
            for column in range(0, width, LANES):
                _add_narrow(out, left, right, factor, top, column, 0, depth)
        return
    for first in range(0, depth, _DEPTH):
        for top in range(0, rows, ROWS):
            for column in range(0, width, COLUMNS):
                _add_wide(out, left, right, factor, top, column, first, min(first + _DEPTH, depth))
