"""The innermost loop of a matrix product, in this processor's vector instructions.

A library's product is called from Python, so a step would take the GIL a hundred times, and
Numba's own loops neither stay in registers nor multiply bytes. So this loop is written for LLVM.

All numbers are cells of 32 bits. A cell is one float, or four bytes whose products are summed.
"""

from functools import reduce
from typing import Any

import numpy as np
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
LANES, _VECTORS, ROWS = (16, 4, 6) if _WIDE else (8, 2, 4)
COLUMNS = LANES * _VECTORS
# Cells of bytes that are multiplied together. Without VNNI, widening each one's sums costs as much
# as its products, so the first halves of two are added in 16 bits, and so are their second halves.
GROUP = 1 if HAS_VNNI else 2

CACHE_LINE = 64  # bytes
_AHEAD = 4096  # cells of weights that are asked for before they are needed

_CELL = ir.IntType(32)
_CELLS = ir.VectorType(_CELL, LANES)
FLOATS = ir.VectorType(ir.FloatType(), LANES)
_PAIRS = ir.VectorType(ir.IntType(16), 2 * LANES)
_BYTES = ir.VectorType(ir.IntType(8), 4 * LANES)


def aligned(array: np.ndarray) -> np.ndarray:
    """A contiguous copy that begins with a cache line."""
    room = np.empty(array.nbytes + CACHE_LINE, np.uint8)
    copy = room[-room.ctypes.data % CACHE_LINE :][: array.nbytes].view(array.dtype)
    copy.reshape(array.shape)[:] = array
    return copy.reshape(array.shape)


def call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [each.type for each in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def multiply_add(builder: Any, first: Any, second: Any, added: Any) -> Any:
    return call(builder, f"llvm.fmuladd.v{LANES}f32", FLOATS, first, second, added)


def _add_floats(builder: Any, sums: Any, factors: list[tuple[Any, Any]]) -> Any:
    sums, inputs, weights = (builder.bitcast(each, FLOATS) for each in (sums, *factors[0]))
    return builder.bitcast(multiply_add(builder, inputs, weights, sums), _CELLS)


def _add_bytes(builder: Any, sums: Any, factors: list[tuple[Any, Any]]) -> Any:
    """The inputs have no sign. There are `GROUP` vectors of them, each with its weights."""
    if not HAS_BYTES:
        return sums  # compiled, but never run
    if HAS_VNNI:
        return call(builder, "llvm.x86.avx512.vpdpbusd.512", _CELLS, sums, *factors[0])
    of_bytes = "avx512.pmaddubs.w.512" if _WIDE else "avx2.pmadd.ub.sw"
    of_pairs = "avx512.pmaddw.d.512" if _WIDE else "avx2.pmadd.wd"
    as_bytes = ([builder.bitcast(each, _BYTES) for each in both] for both in factors)
    pairs = (call(builder, f"llvm.x86.{of_bytes}", _PAIRS, *both) for both in as_bytes)
    added, ones = reduce(builder.add, pairs), _PAIRS([1] * _PAIRS.count)
    return builder.add(sums, call(builder, f"llvm.x86.{of_pairs}", _CELLS, added, ones))


def repeated(builder: Any, value: Any) -> Any:
    """A vector of one value."""
    first = builder.insert_element(ir.VectorType(value.type, LANES)(None), value, _CELL(0))
    return builder.shuffle_vector(first, first, _CELLS(None))


def mask(builder: Any, count: Any) -> Any:
    """True in the first `count` lanes."""
    lanes = _CELLS(list(range(LANES)))
    return builder.icmp_signed("<", lanes, repeated(builder, builder.trunc(count, _CELL)))


def prefetch(builder: Any, address: Any) -> None:
    as_bytes = builder.bitcast(address, ir.IntType(8).as_pointer())
    call(builder, "llvm.prefetch.p0", ir.VoidType(), as_bytes, _CELL(0), _CELL(2), _CELL(1))


def load_masked(builder: Any, address: Any, lanes: Any) -> Any:
    """Floats, from an address of floats or of bytes. The other lanes are 0."""
    is_float = address.type.pointee == ir.FloatType()
    kind, name = (FLOATS, "f32") if is_float else (ir.VectorType(ir.IntType(8), LANES), "i8")
    given = address, _CELL(1), lanes, kind(None)
    found = call(builder, f"llvm.masked.load.v{LANES}{name}.p0", kind, *given)
    return found if is_float else builder.sitofp(found, FLOATS)


def store_masked(builder: Any, floats: Any, address: Any, lanes: Any) -> None:
    name = f"llvm.masked.store.v{LANES}f32.p0"
    if _WIDE:
        call(builder, name, ir.VoidType(), floats, address, _CELL(4), lanes)
        return
    # In AVX2, AMD's processors take many times as long to store with a mask.
    is_full = builder.extract_element(lanes, _CELL(LANES - 1))
    with builder.if_else(is_full, likely=True) as (full, partly):
        with full:
            builder.store(floats, builder.bitcast(address, FLOATS.as_pointer()), align=4)
        with partly:
            call(builder, name, ir.VoidType(), floats, address, _CELL(4), lanes)


def _write_tile(builder: Any, int8: bool, rows: int, first: Any, panel: Any, *arrays: Any) -> None:
    inputs, reach, panels, offsets, scales, bias, out = arrays
    whole, add = first.type, _add_bytes if int8 else _add_floats
    depth, width = (builder.extract_value(array.shape, 1) for array in (inputs, out))
    own_rows = [builder.add(first, whole(row)) for row in range(rows)]

    def at(array: Any, row: Any, size: Any, column: Any) -> Any:
        return builder.gep(array.data, [builder.add(builder.mul(row, size), column)])

    def vector(array: Any, row: Any, number: int, kind: Any = _CELLS) -> Any:
        cell = at(array, row, whole(COLUMNS), whole(number * LANES))
        return builder.load(builder.bitcast(cell, kind.as_pointer()), align=4)

    totals = {
        (row, number): cgutils.alloca_once_value(builder, _CELLS(None))
        for row in range(rows)
        for number in range(_VECTORS)
    }
    group = GROUP if int8 else 1
    with cgutils.for_range_slice(builder, whole(0), depth, whole(group)) as (start, _):
        places = [builder.add(start, whole(n)) for n in range(group)]
        lines = [builder.add(builder.mul(panel, depth), place) for place in places]
        for ahead in range(_AHEAD, _AHEAD + group * COLUMNS, 16):
            prefetch(builder, at(panels, lines[0], whole(COLUMNS), whole(ahead)))
        weights = [[vector(panels, line, number) for line in lines] for number in range(_VECTORS)]
        for row in range(rows):
            own = (builder.load(at(inputs, own_rows[row], depth, place)) for place in places)
            cells = [repeated(builder, cell) for cell in own]
            for number, weight in enumerate(weights):
                total, factors = totals[row, number], list(zip(cells, weight, strict=True))
                builder.store(add(builder, builder.load(total), factors), total)

    for (row, number), total in totals.items():
        sums, shift = builder.load(total), vector(bias, panel, number, FLOATS)
        if int8:
            sums = builder.sitofp(builder.sub(sums, vector(offsets, panel, number)), FLOATS)
            sums = builder.fmul(sums, vector(scales, panel, number, FLOATS))
            size = repeated(builder, builder.load(builder.gep(reach.data, [own_rows[row]])))
            results = multiply_add(builder, sums, size, shift)
        else:
            results = builder.fadd(builder.bitcast(sums, FLOATS), shift)
        column = builder.add(builder.mul(panel, whole(COLUMNS)), whole(number * LANES))
        lanes = mask(builder, builder.sub(width, column))
        store_masked(builder, results, at(out, own_rows[row], width, column), lanes)


def _tile(int8: bool) -> Any:
    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        first, count, panel, given = arguments
        kinds, values = signature.args[3], cgutils.unpack_tuple(builder, given)
        arrays = [
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(kinds, values, strict=True)
        ]
        for rows in range(1, ROWS + 1):
            with builder.if_then(builder.icmp_signed("==", count, count.type(rows))):
                _write_tile(builder, int8, rows, first, panel, *arrays)

    def multiply(_: Any, first: Any, count: Any, panel: Any, arrays: Any) -> Any:
        """One panel's outputs, for at most `ROWS` rows. `_write_tile` names the `arrays`."""
        return types.void(types.intp, types.intp, types.intp, arrays), write

    return intrinsic(multiply)


of_floats, of_bytes = _tile(int8=False), _tile(int8=True)
