"""All arithmetic between the matrix products, compiled by Numba on first use and cached.

In torch it would be a thousand small operations a step, and take longer than the products.
Arrays are contiguous, and hold no infinities. No row's result depends on another row.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy import float32, ndarray

NEVER = -1e30  # stands for the logarithm of 0

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _compiled(function: _Function) -> _Function:
    jit = partial(numba.njit, nogil=True, fastmath=True, error_model="numpy")
    try:
        return cast(_Function, jit(cache=True)(function))
    except RuntimeError:  # no folder can be written to
        return cast(_Function, jit()(function))


@_compiled
def _exp(x: float32) -> float32:
    """For x <= 0, to five digits. Unlike the library's, it can be vectorised."""
    x = max(x, float32(-32)) * float32(1 / 32)
    y = float32(1 / 120) + x * (float32(1 / 720) + x * float32(1 / 5040))
    y = float32(1 / 2) + x * (float32(1 / 6) + x * (float32(1 / 24) + x * y))
    y = float32(1) + x * (float32(1) + x * y)
    for _ in range(5):
        y *= y
    return y


@_compiled
def normalise(
    inputs: ndarray, gain: ndarray, shift: ndarray, epsilon: float, centre: bool, outputs: ndarray
) -> None:
    """Layer normalisation, or without `centre` T5's."""
    rows, width = inputs.shape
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


@_compiled
def shrink(inputs: ndarray, importance: ndarray, outputs: ndarray, scales: ndarray) -> None:
    """Split `inputs * importance` into rows that reach from -1 to 1, and their scales."""
    rows, width = inputs.shape
    bits = outputs.view(np.int32)  # magnitudes are ordered as their bits are, which is quicker
    largest = scales.view(np.int32)
    for row in range(rows):
        for i in range(width):
            outputs[row, i] = inputs[row, i] * importance[i]
        top = np.int32(0)
        for i in range(width):
            top = max(top, np.int32(bits[row, i] & 0x7FFFFFFF))
        largest[row] = top
        inverse = float32(1) / max(scales[row], float32(1e-20))
        for i in range(width):
            outputs[row, i] *= inverse


@_compiled
def restore(products: ndarray, scales: ndarray, bias: ndarray) -> None:
    """Undo `shrink` after the product, and add the bias."""
    for row in range(len(products)):
        scale = scales[row]
        for i in range(len(bias)):
            products[row, i] = products[row, i] * scale + bias[i]


@_compiled
def add_rectified(inputs: ndarray, weights: ndarray, scales: ndarray, outputs: ndarray) -> None:
    """Add `(relu(inputs) * scales) @ weights`, reading only the active units, four at a time."""
    units = np.empty(len(scales) + 4, np.int64)
    amounts = np.empty(len(scales) + 4, float32)
    for row in range(len(inputs)):
        active = np.uint64(0)
        for unit in range(len(scales)):
            units[active] = unit
            active += np.uint64(inputs[row, unit] > 0)
        count = np.int64(active)
        for n in range(count):
            amounts[n] = inputs[row, units[n]] * scales[units[n]]
        for n in range(count, count + 4):
            units[n], amounts[n] = 0, 0
        for n in range(0, count, 4):
            a, b, c, d = units[n], units[n + 1], units[n + 2], units[n + 3]
            of_a, of_b, of_c, of_d = amounts[n], amounts[n + 1], amounts[n + 2], amounts[n + 3]
            for i in range(outputs.shape[1]):
                outputs[row, i] += (
                    of_a * float32(weights[a, i])
                    + of_b * float32(weights[b, i])
                    + of_c * float32(weights[c, i])
                    + of_d * float32(weights[d, i])
                )


@_compiled
def _four(slots: ndarray, place: int, last: int) -> tuple[int, int, int, int]:
    """Four slots are read side by side, to wait for memory less. The last makes up the number."""
    return (
        slots[place],
        slots[min(place + 1, last)],
        slots[min(place + 2, last)],
        slots[min(place + 3, last)],
    )


@_compiled
def attend(
    queries: ndarray,  # (rows, heads and more, width): the first heads count
    stored: ndarray,  # (slots, 2 * heads and more, width): the last are keys, then values
    slots: ndarray,
    spans: ndarray,  # (rows, 3): where a row's `slots` begin and end, and its own position
    bias: ndarray,  # (heads, distances), with no distance in the middle
    outputs: ndarray,  # (rows, heads, width), zero so far
) -> None:
    rows, heads, width = outputs.shape
    keys, values = stored.shape[1] - 2 * heads, stored.shape[1] - heads
    reach = bias.shape[1] // 2
    for row in range(rows):
        first, length, position = spans[row, 0], spans[row, 1] - spans[row, 0], spans[row, 2]
        last = first + length - 1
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
                weights[head, n] = _exp(weights[head, n] - top)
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


@_compiled
def _keep_best(scores: ndarray, best: ndarray, places: ndarray) -> None:
    """Move the highest `scores` of one row to `best`, in order, and note their places."""
    last = len(best) - 1
    for n in range(len(best)):
        best[n], places[n] = NEVER, -1
    worst = best[last]
    for place in range(len(scores)):
        if scores[place] > worst:
            n = last
            while n and best[n - 1] < scores[place]:
                best[n], places[n] = best[n - 1], places[n - 1]
                n -= 1
            best[n], places[n] = scores[place], place
            worst = best[last]
    for n in range(len(best)):
        if places[n] >= 0:
            scores[places[n]] = NEVER


@_compiled
def choose(
    rough: ndarray,  # (rows, listed) logits, which are spent
    listed: ndarray,  # the token of each column
    columns: ndarray,  # the column of each token, or -1
    states: ndarray,
    weight: ndarray,
    bias: ndarray,
    bounds: ndarray,  # of each row's part of the next two
    special: ndarray,  # tokens that are always scored exactly
    changes: ndarray,  # what is added to their log-probabilities
    rescored: int,  # how many others are
    best: ndarray,  # (rows, count) log-probabilities
    chosen: ndarray,  # their tokens
) -> None:
    highest, places = np.empty(rescored, float32), np.empty(rescored, np.int64)
    for row in range(len(rough)):
        first, own = bounds[row], bounds[row + 1] - bounds[row]
        tokens, exact = np.empty(own + rescored, np.int64), np.empty(own + rescored, float32)
        for n in range(own):
            tokens[n] = special[first + n]
            if columns[tokens[n]] >= 0:
                rough[row, columns[tokens[n]]] = NEVER
        _keep_best(rough[row], highest, places)
        for n in range(rescored):
            tokens[own + n] = listed[places[n]] if places[n] >= 0 else -1

        top, total = highest[0], float32(0)
        for n in range(len(tokens)):
            token, logit = tokens[n], float32(NEVER)
            if token >= 0:
                logit = bias[token]
                for i in range(states.shape[1]):
                    logit += states[row, i] * weight[token, i]
            exact[n], top = logit, max(top, logit)
        for column in range(len(listed)):
            total += _exp(rough[row, column] - top)
        for n in range(len(tokens)):
            total += _exp(exact[n] - top)
        for n in range(len(tokens)):
            exact[n] += (changes[first + n] if n < own else 0) - top - np.log(total)

        _keep_best(exact, best[row], chosen[row])
        for n in range(best.shape[1]):
            chosen[row, n] = tokens[chosen[row, n]]
