"""The arithmetic between the matrix products.

Arrays are contiguous, and hold no infinities. No row's result depends on another row.
"""

import numpy as np
from numpy import float32, ndarray

from domainmt.engines.native.compiling import inlined
from domainmt.engines.native.layers import Kind, Norm, Sight

NEVER = -1e30  # stands for the logarithm of 0


@inlined
def exp(x: float32) -> float32:
    """For x <= 0, to five digits. Unlike the library's, it can be vectorised."""
    x = max(x, float32(-32)) * float32(1 / 32)
    y = float32(1 / 120) + x * (float32(1 / 720) + x * float32(1 / 5040))
    y = float32(1 / 2) + x * (float32(1 / 6) + x * (float32(1 / 24) + x * y))
    y = float32(1) + x * (float32(1) + x * y)
    for _ in range(5):
        y *= y
    return y


@inlined
def embed(
    table: ndarray, tokens: ndarray, scale: float, by_position: ndarray, positions: ndarray
) -> ndarray:
    states = np.empty((len(tokens), table.shape[1]), float32)
    for row in range(len(tokens)):
        for i in range(table.shape[1]):
            states[row, i] = table[tokens[row], i] * float32(scale)
        for i in range(by_position.shape[1]):
            states[row, i] += by_position[positions[row], i]
    return states


@inlined
def normalise(norm: Norm, inputs: ndarray) -> ndarray:
    gain, shift, epsilon, centre = norm
    if not len(gain):
        return inputs
    rows, width = inputs.shape
    outputs = np.empty((rows, width), float32)
    for row in range(rows):
        mean = squares = float32(0)
        if centre:
            for i in range(width):
                mean += inputs[row, i]
            mean /= float32(width)
        for i in range(width):
            squares += (inputs[row, i] - mean) * (inputs[row, i] - mean)
        scale = float32((squares / width + epsilon) ** -0.5)
        for i in range(width):
            outputs[row, i] = (inputs[row, i] - mean) * scale * gain[i] + shift[i]
    return outputs


@inlined
def add(states: ndarray, changes: ndarray) -> None:
    for row in range(len(states)):
        for i in range(states.shape[1]):
            states[row, i] += changes[row, i]


@inlined
def store(projected: ndarray, stored: ndarray, slots: ndarray) -> None:
    """Copy the keys and values, which come last in each row, to that row's slot."""
    for row in range(len(slots)):
        own = projected[row, projected.shape[1] - stored.shape[1] :]
        for i in range(len(own)):
            stored[slots[row], i] = own[i]


@inlined
def _logistic_tail(x: float32) -> float32:
    odds = exp(-abs(x))
    return odds / (float32(1) + odds)


@inlined
def _normal_tail(x: float32) -> float32:
    """Abramowitz and Stegun, 26.2.17."""
    t = float32(1) / (float32(1) + float32(0.2316419) * abs(x))
    series = float32(1.781477937) + t * (float32(-1.821255978) + t * float32(1.330274429))
    series = t * (float32(0.319381530) + t * (float32(-0.356563782) + t * series))
    return float32(0.3989422804) * exp(float32(-0.5) * x * x) * series


@inlined
def fill_tails(kind: Kind, units: ndarray, tails: ndarray) -> None:
    """Each activation is a ReLU, less the unit's magnitude times the tail of a distribution."""
    if kind == Kind.SILU:
        for i in range(len(tails)):
            tails[i] = _logistic_tail(units[i])
    elif kind == Kind.GELU:
        for i in range(len(tails)):
            tails[i] = _normal_tail(units[i])
    elif kind == Kind.GELU_BY_TANH:
        for i in range(len(tails)):
            bent = units[i] * (float32(1) + float32(0.044715) * units[i] * units[i])
            tails[i] = _logistic_tail(float32(1.5957691216) * bent)


@inlined
def activate(kind: Kind, gated: bool, inputs: ndarray) -> ndarray:
    width = inputs.shape[1] // 2 if gated else inputs.shape[1]
    outputs, tails = np.empty((len(inputs), width), float32), np.zeros(width, float32)
    for row in range(len(inputs)):
        units, gates = inputs[row], inputs[row, width:]
        fill_tails(kind, units, tails)
        for i in range(width):
            outputs[row, i] = max(units[i], float32(0)) - abs(units[i]) * tails[i]
        for i in range(len(gates)):
            outputs[row, i] *= gates[i]
    return outputs


@inlined
def _four(slots: ndarray, place: int, last: int) -> tuple[int, int, int, int]:
    """Four slots are read side by side, to wait for memory less. The last makes up the number."""
    return (
        slots[place],
        slots[min(place + 1, last)],
        slots[min(place + 2, last)],
        slots[min(place + 3, last)],
    )


@inlined
def attend(
    projected: ndarray,  # queries come first in each row
    seen: ndarray,  # keys and then values come last in each slot
    sight: Sight,
    positions: ndarray,  # of each row in its own sentence
    bias: ndarray,  # (heads, distances), with no distance in the middle
    width: int,  # of a head
) -> ndarray:
    rows, heads, reach = len(projected), len(bias), bias.shape[1] // 2
    queries, stored = projected.reshape(rows, -1, width), seen.reshape(len(seen), -1, width)
    keys, values = stored.shape[1] - 2 * heads, stored.shape[1] - heads
    outputs = np.zeros((rows, heads, width), float32)
    slots, starts, ends = sight
    for row in range(rows):
        first, last, position = starts[row], ends[row] - 1, positions[row]
        length = ends[row] - first
        weights = np.empty((heads, length + 3), float32)
        for n in range(0, length, 4):
            a, b, c, d = _four(slots, first + n, last)
            for head in range(heads):
                of_a = of_b = of_c = of_d = float32(0)
                for i in range(width):
                    query = queries[row, head, i]
                    of_a += query * stored[a, keys + head, i]
                    of_b += query * stored[b, keys + head, i]
                    of_c += query * stored[c, keys + head, i]
                    of_d += query * stored[d, keys + head, i]
                weights[head, n], weights[head, n + 1] = of_a, of_b
                weights[head, n + 2], weights[head, n + 3] = of_c, of_d
        for head in range(heads):
            for n in range(length if reach else 0):
                weights[head, n] += bias[head, reach + min(max(n - position, -reach), reach)]
            for n in range(length, length + 3):
                weights[head, n] = 0
            top, total = float32(NEVER), float32(0)
            for n in range(length):
                top = max(top, weights[head, n])
            for n in range(length):
                weights[head, n] = exp(weights[head, n] - top)
                total += weights[head, n]
            for n in range(length):
                weights[head, n] /= total
        for n in range(0, length, 4):
            a, b, c, d = _four(slots, first + n, last)
            for head in range(heads):
                of_a, of_b = weights[head, n], weights[head, n + 1]
                of_c, of_d = weights[head, n + 2], weights[head, n + 3]
                for i in range(width):
                    outputs[row, head, i] += (
                        of_a * stored[a, values + head, i]
                        + of_b * stored[b, values + head, i]
                        + of_c * stored[c, values + head, i]
                        + of_d * stored[d, values + head, i]
                    )
    return outputs.reshape(rows, heads * width)
