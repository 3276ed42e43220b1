"""Label-smoothed cross-entropy, and its gradient by the decoder's states."""

import numpy as np
from numpy import float32, ndarray

from domainmt.engines.native.compiling import compiled
from domainmt.engines.native.kernels import NEVER, exp
from domainmt.engines.native.products import pack_linear, product

_LOGITS = 2**21  # held at once
# A token whose rough logit is so far below the highest stays rough, and counts as an average one.
_UNLIKELY = -7.0


class OutputLoss:
    def __init__(self, weight: ndarray, bias: ndarray, int8: bool, smoothing: float) -> None:
        self._rough = pack_linear(weight, bias, int8)
        unlikely = _UNLIKELY if int8 else NEVER
        self._head = weight, bias, weight.mean(0), float(bias.mean()), unlikely, float(smoothing)
        self._rows = max(48, _LOGITS // len(weight))

    def __call__(self, states: ndarray, labels: ndarray) -> tuple[float, ndarray]:
        """Summed over the rows, in nats."""
        loss, by_states = 0.0, np.zeros_like(states)
        for first in range(0, len(states), self._rows):
            part = slice(first, first + self._rows)
            rough = product(self._rough, states[part])
            loss += _summed(*self._head, states[part], rough, labels[part], by_states[part])
        return loss, by_states


@compiled
def _summed(
    weight: ndarray,
    bias: ndarray,
    mean_weight: ndarray,
    mean_bias: float,
    unlikely: float,
    smoothing: float,
    states: ndarray,
    rough: ndarray,
    labels: ndarray,
    by_states: ndarray,
) -> float:
    loss, width = 0.0, states.shape[1]
    likely, exact = np.empty(len(weight), np.int64), np.empty(len(weight), float32)
    for row in range(len(states)):
        state, logits, label, count = states[row], rough[row], labels[row], 1
        top, likely[0], logits[label] = logits[label], label, NEVER
        for token in range(len(logits)):  # as the top rises, fewer pass
            if logits[token] > top + unlikely and token != label:
                top, likely[count], count = max(top, logits[token]), token, count + 1
        floor, passed, count = top + unlikely, count, 0
        for token in likely[:passed]:
            if logits[token] > floor or token == label:
                logit = bias[token]
                for i in range(width):
                    logit += state[i] * weight[token, i]
                likely[count], exact[count], logits[token] = token, logit, NEVER
                top, count = max(top, logit), count + 1

        rest = total = float32(0)
        for token in range(len(logits)):
            rest += exp(logits[token] - top)
        for n in range(count):
            total += exp(exact[n] - top)
        total += rest
        mean, average = float32(mean_bias), float32(rest / total - smoothing)
        for i in range(width):
            mean += state[i] * mean_weight[i]
            by_states[row, i] = average * mean_weight[i]
        loss += top + np.log(total) - (1 - smoothing) * exact[0] - smoothing * mean
        for n in range(count):
            share = float32(exp(exact[n] - top) / total - (0 if n else 1 - smoothing))
            for i in range(width):
                by_states[row, i] += share * weight[likely[n], i]
    return loss
