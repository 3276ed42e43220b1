"""The arithmetic between the products, backwards. `by_x` is the loss's gradient by x."""

import numpy as np
from numpy import float32, ndarray

from domainmt.engines.native import kernels
from domainmt.engines.native.compiling import compiled
from domainmt.engines.native.kernels import exp
from domainmt.engines.native.layers import Kind, Norm


@compiled
def normalise(norm: Norm, inputs: ndarray) -> ndarray:
    return kernels.normalise(norm, inputs)


@compiled
def through_norm(norm: Norm, inputs: ndarray, by_outputs: ndarray) -> ndarray:
    gain, _, epsilon, centre = norm
    rows, width = inputs.shape
    by_inputs, share = np.empty((rows, width), float32), float32(1 / width)
    for row in range(rows):
        mean = by_mean = squares = along = float32(0)
        for i in range(width if centre else 0):
            mean += inputs[row, i] * share
            by_mean += by_outputs[row, i] * gain[i] * share
        for i in range(width):
            squares += (inputs[row, i] - mean) * (inputs[row, i] - mean)
            along += (inputs[row, i] - mean) * by_outputs[row, i] * gain[i]
        scale = float32((squares * share + epsilon) ** -0.5)
        along *= share * scale * scale
        for i in range(width):
            direct = by_outputs[row, i] * gain[i] - by_mean
            by_inputs[row, i] = (direct - (inputs[row, i] - mean) * along) * scale
    return by_inputs


@compiled
def activate(kind: Kind, gated: bool, inputs: ndarray) -> ndarray:
    return kernels.activate(kind, gated, inputs)


@compiled
def through_activation(kind: Kind, gated: bool, inputs: ndarray, by_outputs: ndarray) -> ndarray:
    """A unit gives itself times a distribution function, whose slope is the density."""
    width = by_outputs.shape[1]
    by_inputs = np.empty_like(inputs)
    tails, densities = np.zeros(width, float32), np.zeros(width, float32)
    for row in range(len(inputs)):
        units, gates, by_gates = inputs[row], inputs[row, width:], by_inputs[row, width:]
        kernels.fill_tails(kind, units, tails)
        if kind == Kind.GELU:
            for i in range(width):
                densities[i] = float32(0.3989422804) * exp(float32(-0.5) * units[i] * units[i])
        elif kind != Kind.RELU:
            slope, bend = (1.0, 0.0) if kind == Kind.SILU else (1.5957691216, 3 * 0.044715)
            for i in range(width):
                steepness = float32(slope) * (float32(1) + float32(bend) * units[i] * units[i])
                densities[i] = steepness * tails[i] * (float32(1) - tails[i])
        for i in range(width):
            below = float32(1) - tails[i] if units[i] > 0 else tails[i]
            by_inputs[row, i] = by_outputs[row, i] * (below + units[i] * densities[i])
        for i in range(width if gated else 0):
            by_gates[i] = (max(units[i], float32(0)) - abs(units[i]) * tails[i]) * by_outputs[
                row, i
            ]
            by_inputs[row, i] *= gates[i]
    return by_inputs
