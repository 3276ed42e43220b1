"""The innermost loop of a matrix product, in this processor's vector instructions.

A library's product is called from Python, so a step would take the GIL a hundred times, and
Numba's own loops neither stay in registers nor multiply bytes. So this loop is written for LLVM.

All numbers are cells of 32 bits. A cell is one float, or four bytes whose products are summed.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic

_FEATURES = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
_WIDE = "+avx512bw" in _FEATURES

HAS_BYTES = "+avx2" in _FEATURES
HAS_VNNI = _WIDE and "+avx512vnni" in _FEATURES
# A tile's sums fill most of the registers: 32 of 16 cells, or 16 of 8.
_LANES, _VECTORS, ROWS = (16, 4, 6) if _WIDE else (8, 2, 4)
COLUMNS = _LANES * _VECTORS

_AHEAD = 4096  # cells of weights that are asked for before they are needed

_CELL = ir.IntType(32)
_CELLS = ir.VectorType(_CELL, _LANES)
_FLOATS = ir.VectorType(ir.FloatType(), _LANES)
_PAIRS = ir.VectorType(ir.IntType(16), 2 * _LANES)
_BYTES = ir.VectorType(ir.IntType(8), 4 * _LANES)

# The builder, then vectors of sums, inputs and weights. It gives the new sums.
_AddProducts = Callable[[Any, Any, Any, Any], Any]


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [each.type for each in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _add_floats(builder: Any, *vectors: Any) -> Any:
    sums, inputs, weights = (builder.bitcast(each, _FLOATS) for each in vectors)
    added = _call(builder, f"llvm.fmuladd.v{_LANES}f32", _FLOATS, inputs, weights, sums)
    return builder.bitcast(added, _CELLS)


def _add_bytes(builder: Any, sums: Any, inputs: Any, weights: Any) -> Any:
    """The inputs have no sign. Without VNNI, two products must add up within 16 bits."""
    if not HAS_BYTES:
        return sums  # compiled, but never run
    if HAS_VNNI:
        return _call(builder, "llvm.x86.avx512.vpdpbusd.512", _CELLS, sums, inputs, weights)
    of_bytes = "avx512.pmaddubs.w.512" if _WIDE else "avx2.pmadd.ub.sw"
    of_pairs = "avx512.pmaddw.d.512" if _WIDE else "avx2.pmadd.wd"
    inputs, weights = (builder.bitcast(each, _BYTES) for each in (inputs, weights))
    pairs = _call(builder, f"llvm.x86.{of_bytes}", _PAIRS, inputs, weights)
    ones = _PAIRS([1] * _PAIRS.count)
    return builder.add(sums, _call(builder, f"llvm.x86.{of_pairs}", _CELLS, pairs, ones))


def _write_tile(builder: Any, add: _AddProducts, rows: int, depth: Any, *arrays: Any) -> None:
    inputs, panel, sums = arrays
    whole = depth.type

    def at(array: Any, row: Any, width: Any, column: Any) -> Any:
        return builder.gep(array, [builder.add(builder.mul(row, width), column)])

    def vector(array: Any, row: Any, number: int) -> Any:
        cell = at(array, row, whole(COLUMNS), whole(number * _LANES))
        return builder.bitcast(cell, _CELLS.as_pointer())

    totals = {
        (row, number): cgutils.alloca_once_value(builder, _CELLS(None))
        for row in range(rows)
        for number in range(_VECTORS)
    }
    with cgutils.for_range(builder, depth) as loop:
        for line in range(_AHEAD, _AHEAD + COLUMNS, 16):
            later = at(panel, loop.index, whole(COLUMNS), whole(line))
            _call(builder, "llvm.prefetch.p0", ir.VoidType(), later, _CELL(0), _CELL(2), _CELL(1))
        weights = [builder.load(vector(panel, loop.index, n), align=4) for n in range(_VECTORS)]
        for row in range(rows):
            cell = builder.load(at(inputs, whole(row), depth, loop.index))
            first = builder.insert_element(_CELLS(None), cell, _CELL(0))
            repeated = builder.shuffle_vector(first, first, _CELLS(None))
            for number, weight in enumerate(weights):
                total = totals[row, number]
                builder.store(add(builder, builder.load(total), repeated, weight), total)
    for (row, number), total in totals.items():
        builder.store(builder.load(total), vector(sums, whole(row), number), align=4)


def _tile(add: _AddProducts) -> Any:
    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        first, count, which = arguments[1], arguments[2], arguments[4]
        inputs, panels, sums = (
            context.make_array(signature.args[n])(context, builder, arguments[n]) for n in (0, 3, 5)
        )
        depth = builder.extract_value(inputs.shape, 1)
        size = builder.mul(depth, depth.type(COLUMNS))
        own = builder.gep(inputs.data, [builder.mul(first, depth)])
        panel = builder.gep(panels.data, [builder.mul(which, size)])
        for rows in range(1, ROWS + 1):
            with builder.if_then(builder.icmp_signed("==", count, count.type(rows))):
                _write_tile(builder, add, rows, depth, own, panel, sums.data)

    def multiply(_: Any, inputs: Any, first: Any, count: Any, panels: Any, n: Any, out: Any) -> Any:
        """`out[:count] = inputs[first : first + count] @ panels[n]`, for at most `ROWS` rows."""
        matrix, whole = types.int32[:, ::1], types.intp
        return types.void(matrix, whole, whole, types.int32[:, :, ::1], whole, matrix), write

    return intrinsic(multiply)


of_floats, of_bytes = _tile(_add_floats), _tile(_add_bytes)
