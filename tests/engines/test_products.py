import os
import sys
from pathlib import Path

import numpy as np
import pytest

from domainmt.engines.native import products, sparse, tiles
from domainmt.models.rounding import rounded
from domainmt.training.native import rectifying
from domainmt.training.native.matrices import add_product
from tests.projects import CHECKOUT, sh

# Rows, inputs and outputs, on both sides of a tile's edges.
SHAPES = [(1, 1, 1), (5, 30, 17), (6, 64, 64), (13, 511, 129)]
PROCESSORS = {
    "avx2": ("haswell", "+avx2,+fma"),
    "avx512bw": ("skylake-avx512", "+avx2,+fma,+avx512f,+avx512bw"),
    "sse2": ("x86-64", "+sse2"),
}


def case(rows, inputs, outputs):
    rng, shapes = np.random.default_rng(0), ((rows, inputs), (outputs, inputs), (outputs,))
    return [rng.standard_normal(shape, np.float32) for shape in shapes]


@pytest.mark.parametrize("shape", SHAPES)
def test_a_product_of_floats_is_numpys(shape):
    inputs, weight, bias = case(*shape)
    found = products.product(products.pack_linear(weight, bias, False), inputs)
    np.testing.assert_allclose(found, inputs @ weight.T + bias, atol=2e-4)


@pytest.mark.skipif(not tiles.HAS_BYTES, reason="needs AVX2")
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("extreme", [None, "inputs", "both"])
def test_a_product_of_bytes_errs_only_by_their_rounding(shape, extreme):
    inputs, weight, bias = case(*shape)
    if extreme == "both":
        inputs, weight = np.sign(inputs), np.sign(weight)
    importance, levels, scales = products.as_bytes(weight)
    if extreme:  # every byte is 255, for the largest sums that 16 bits must hold
        inputs[0] = 1 / importance
    inputs[-1] *= len(inputs) == 1
    weighted = inputs * importance
    step = abs(weighted).max(1, keepdims=True).clip(1e-20) / 127
    expected = (weighted / step).round() * step @ levels.T * scales + bias

    layer = products.pack_linear(weight, bias, True)
    found = products.product(layer, inputs)
    np.testing.assert_allclose(found, expected, atol=1e-3)
    assert np.array_equal(found, [products.product(layer, row[None])[0] for row in inputs])


@pytest.mark.skipif(not tiles.HAS_BYTES, reason="needs AVX2")
def test_weights_are_rounded_more_finely_than_to_7_bits():
    def error(importance, levels, scales):
        return np.linalg.norm(levels * scales[:, None] * importance - weight)

    _, weight, _ = case(1, 512, 64)
    assert error(*products.as_bytes(weight)) < 0.95 * error(*rounded(weight, 63))


@pytest.mark.parametrize("shape", [*SHAPES, (17, 300, 33)])
@pytest.mark.parametrize("transposed", [False, True])
def test_a_product_is_added_to_its_slice_and_to_nothing_around_it(shape, transposed):
    left, right, _ = case(*shape)
    left, right = (left.T.copy().T, right.T) if transposed else (left, right.T.copy())
    found = np.ones((shape[0] + 2, shape[2] + 70), np.float32)
    expected = found.copy()
    add_product(found[1:-1, 3:-67], left, right, 0.5)
    expected[1:-1, 3:-67] += 0.5 * left @ right
    np.testing.assert_allclose(found, expected, atol=2e-4)


@pytest.mark.parametrize("shape", [*SHAPES, (7, 130, 300)])
def test_products_with_active_units_are_those_with_all_units(shape):
    inputs, weight, bias = case(*shape)
    inputs[0] = -1  # a row with none
    layer, units = sparse.pack_rectified(weight, bias), rectifying._positive(inputs)
    by_output, levels, by_unit = rounded(weight.T, 127)
    weight, active = (levels * by_unit[:, None] * by_output).T, inputs.clip(0)
    low, down, _ = case(shape[0], 19, shape[1])
    by_outputs, by_down = case(shape[0], shape[2], 1)[0], np.ones_like(down.T, order="C")
    rectifying._add_by_unit(by_down, low, units)
    by_units = rectifying._by_units(layer, down.T.copy(), units, by_outputs, low)

    for found, expected in (
        (rectifying._rectify(layer, units), active @ weight.T + bias),
        (rectifying._times(units, down.T.copy()), active @ down),
        (by_down, 1 + low.T @ active),
        (by_units.values, (by_outputs @ weight + low @ down.T)[inputs > 0]),
    ):
        np.testing.assert_allclose(found, expected, atol=2e-4)


@pytest.mark.slow
@pytest.mark.parametrize("feature", PROCESSORS)
def test_older_processors_get_the_same_products(feature):
    known = Path("/proc/cpuinfo")
    if not known.exists() or feature not in known.read_text().split():
        pytest.skip(f"needs {feature}")
    name, features = PROCESSORS[feature]
    env = os.environ | {"NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": features}
    told = sh(CHECKOUT, sys.executable, "-m", "pytest", __file__, "-m", "not slow", env=env)
    assert f" {19 if feature == 'sse2' else 32} passed" in told
