"""What `steering.Guide` does, for one hypothesis at a time and without the GIL."""

from typing import NamedTuple, Self

import numpy as np
from numpy import float32, ndarray

from domainmt.engines.native.compiling import compiled, inlined
from domainmt.engines.native.output import keep_best
from domainmt.engines.steering import LEAST_SCORE, NEIGHBOURS, Guide, Whitening

_ROW, _ROWS = np.empty(0, float32), np.empty((0, 0), float32)


class Voters(NamedTuple):
    """A guide's arrays. They are empty for a sentence that has none."""

    tokens: ndarray = np.empty(0, np.int64)
    keys: ndarray = _ROWS
    facts: ndarray = _ROWS
    weights: ndarray = _ROW
    whitening: Whitening = Whitening(_ROW, _ROWS, _ROWS)

    @classmethod
    def of(cls, guide: Guide | None) -> Self:
        if not guide:
            return cls()
        return cls(guide.tokens, guide.keys, guide.facts, guide.weights, guide.whitening)


@inlined
def _dot(first: ndarray, second: ndarray) -> float32:
    total = float32(0)
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@inlined
def _inverse_length(row: ndarray) -> float32:
    return float32(1 / np.sqrt(max(float(_dot(row, row)), 1e-12)))


@inlined
def _whiten(whitening: Whitening, state: ndarray, white: ndarray) -> None:
    centred, scale = np.empty_like(state), _inverse_length(state)
    for i in range(len(state)):
        centred[i] = white[i] = state[i] * scale - whitening.mean[i]
    for n in range(len(whitening.directions)):
        along, damping = _dot(centred, whitening.directions[n]), whitening.damping[n]
        for i in range(len(state)):
            white[i] -= along * damping[i]
    scale = _inverse_length(white)
    for i in range(len(state)):
        white[i] *= scale


@compiled
def whitened(whitening: Whitening, states: ndarray) -> ndarray:
    """NumPy's products would wake threads of their own, which then spin on the search's cores."""
    white = np.empty_like(states)
    for row in range(len(states)):
        _whiten(whitening, states[row], white[row])
    return white


@inlined
def nearest(voters: Voters, state: ndarray) -> tuple[ndarray, ndarray]:
    """The cosines of the nearest stored states, the nearest first, and their places."""
    count = min(NEIGHBOURS, len(voters.tokens))
    best, places = np.empty(count, float32), np.empty(count, np.int64)
    if not count:
        return best, places
    white, cosines = np.empty_like(state), np.empty(len(voters.keys), float32)
    _whiten(voters.whitening, state, white)
    for n in range(len(cosines)):
        cosines[n] = _dot(white, voters.keys[n])
    keep_best(cosines, best, places)
    return best, places


@inlined
def mix(voters: Voters, cosines: ndarray, near: ndarray, voted: ndarray, scores: ndarray) -> None:
    """Add the votes of those `near` to `scores`, among which their tokens are at `voted`."""
    votes, total, weights = np.zeros(len(scores)), 0.0, voters.weights
    for n in range(len(near)):
        facts, own, cosine = voters.facts[near[n]], scores[voted[n]], cosines[n]
        if own > LEAST_SCORE:
            strength = _dot(facts, weights) + weights[3] * max(cosine, 0) ** 2
            strength += weights[4] * (cosine - cosines[0]) + weights[5] * own
            vote = np.exp(strength + weights[6] * min(own - facts[2], 0))
            votes[voted[n]] += vote
            total += vote
    for n in range(len(scores) if total else 0):
        if votes[n]:
            scores[n] = np.log(np.exp(scores[n]) + votes[n])
        scores[n] -= np.log1p(total)
