import os
import sys
from functools import cache
from pathlib import Path

import numba
import numpy as np
import pytest
import torch

from domainmt.engines.native import products, tiles
from domainmt.models.int8 import rounded
from tests.projects import CHECKOUT, sh

# Rows, inputs and outputs, on both sides of a tile's edges.
SHAPES = [(1, 1, 1), (5, 30, 17), (6, 64, 64), (13, 511, 129)]
PROCESSORS = {
    "avx2": ("haswell", "+avx2,+fma"),
    "avx512bw": ("skylake-avx512", "+avx2,+fma,+avx512f,+avx512bw"),
    "sse2": ("x86-64", "+sse2"),
}


@cache
def multiply():
    return numba.njit(lambda layer, inputs: products.multiply(layer, inputs))


def case(rows, inputs, outputs):
    generator = torch.Generator().manual_seed(0)
    shapes = (rows, inputs), (outputs, inputs), (outputs,)
    return [torch.randn(shape, generator=generator) for shape in shapes]


@pytest.mark.parametrize("shape", SHAPES)
def test_a_product_of_floats_is_torchs(shape):
    inputs, weight, bias = case(*shape)
    found = multiply()(products.pack_linear(weight, bias, False), inputs.numpy())
    np.testing.assert_allclose(found, inputs @ weight.T + bias, atol=2e-4)


@pytest.mark.skipif(not tiles.HAS_BYTES, reason="needs AVX2")
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("extreme", [False, True])
def test_a_product_of_bytes_errs_only_by_their_rounding(shape, extreme):
    inputs, weight, bias = case(*shape)
    if extreme:  # the largest sums, which would saturate 16 bits
        inputs, weight = inputs.sign(), weight.sign()
    inputs[-1] *= len(inputs) == 1
    importance, levels, _ = rounded(weight, products.WEIGHT_LEVELS)
    weighted = inputs * importance
    step = weighted.abs().amax(1, keepdim=True).clamp(min=1e-20) / 127
    expected = (weighted / step).round() * step @ levels.dequantize().T + bias

    layer = products.pack_linear(weight, bias, True)
    found = multiply()(layer, inputs.numpy())
    np.testing.assert_allclose(found, expected, atol=1e-3)
    assert np.array_equal(found, [multiply()(layer, row[None].numpy())[0] for row in inputs])


@pytest.mark.slow
@pytest.mark.parametrize("feature", PROCESSORS)
def test_older_processors_get_the_same_products(feature):
    known = Path("/proc/cpuinfo")
    if not known.exists() or feature not in known.read_text().split():
        pytest.skip(f"needs {feature}")
    name, features = PROCESSORS[feature]
    env = os.environ | {"NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": features}
    told = sh(CHECKOUT, sys.executable, "-m", "pytest", __file__, "-m", "not slow", env=env)
    assert f" {4 if feature == 'sse2' else 12} passed" in told
