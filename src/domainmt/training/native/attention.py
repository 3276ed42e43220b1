"""Attention over whole sentences, forwards and backwards."""

from typing import NamedTuple

import numpy as np
from numpy import float32, ndarray

from domainmt.engines.native.compiling import compiled, inlined
from domainmt.engines.native.kernels import NEVER, exp
from domainmt.training.native.matrices import add_product


class Pattern(NamedTuple):
    """Which rows attend to which. Queries come first in a row, and keys and values last."""

    asking: ndarray  # the bounds of each sentence's queries
    seen: ndarray  # and of its keys and values
    bias: ndarray  # (heads, distances), with no distance in the middle
    width: int  # of a head
    causal: bool


@inlined
def _head(rows: ndarray, bounds: ndarray, sentence: int, place: int, width: int) -> ndarray:
    """A `place` under 0 is counted from the end."""
    first = place * width + (rows.shape[1] if place < 0 else 0)
    return rows[bounds[sentence] : bounds[sentence + 1], first : first + width]


@compiled
def attend(pattern: Pattern, asking: ndarray, seen: ndarray) -> tuple[ndarray, ndarray]:
    """The outputs, and the weights, which are (heads, asking rows, the longest sentence seen)."""
    own, other, bias, width, causal = pattern
    heads, reach, longest = len(bias), bias.shape[1] // 2, 0
    for n in range(len(other) - 1):
        longest = max(longest, other[n + 1] - other[n])
    outputs = np.zeros((len(asking), heads * width), float32)
    weights = np.zeros((heads, len(asking), longest), float32)
    for n in range(len(own) - 1):
        length = other[n + 1] - other[n]
        for head in range(heads):
            keys, scores = _head(seen, other, n, head - 2 * heads, width), weights[head]
            part = scores[own[n] : own[n + 1], :length]
            add_product(part, _head(asking, own, n, head, width), keys.T, 1)
            for position in range(len(part)):
                row, count = scores[own[n] + position], position + 1 if causal else length
                top, total = float32(NEVER), float32(0)
                for i in range(count):
                    row[i] += bias[head, reach + min(max(i - position, -reach), reach)]
                    top = max(top, row[i])
                for i in range(count):
                    row[i] = exp(row[i] - top)
                    total += row[i]
                for i in range(length):
                    row[i] = row[i] / total if i < count else 0
            values = _head(seen, other, n, head - heads, width)
            add_product(_head(outputs, own, n, head, width), part, values, 1)
    return outputs, weights


@compiled
def through_attention(
    pattern: Pattern,
    asking: ndarray,
    seen: ndarray,
    weights: ndarray,
    by_outputs: ndarray,
    by_asking: ndarray,  # these two are added to, and in self-attention are one
    by_seen: ndarray,
) -> None:
    own, other, bias, width, _ = pattern
    for n in range(len(own) - 1):
        for head in range(len(bias)):
            keys, values = head - 2 * len(bias), head - len(bias)
            part = weights[head, own[n] : own[n + 1], : other[n + 1] - other[n]]
            by_output, by_scores = (
                _head(by_outputs, own, n, head, width),
                np.zeros(part.shape, float32),
            )
            add_product(_head(by_seen, other, n, values, width), part.T, by_output, 1)
            add_product(by_scores, by_output, _head(seen, other, n, values, width).T, 1)
            for position in range(len(part)):
                row, by_row, mean = (
                    weights[head, own[n] + position],
                    by_scores[position],
                    float32(0),
                )
                for i in range(len(by_row)):
                    mean += row[i] * by_row[i]
                for i in range(len(by_row)):
                    by_row[i] = row[i] * (by_row[i] - mean)
            by_queries, queries = (
                _head(by_asking, own, n, head, width),
                _head(asking, own, n, head, width),
            )
            add_product(by_queries, by_scores, _head(seen, other, n, keys, width), 1)
            add_product(_head(by_seen, other, n, keys, width), by_scores.T, queries, 1)
