"""The output layer. It finds likely tokens in a rough pass, and then scores those exactly.

Of all layers this one suffers most from 8 bits, which is harmless in the improbable rest.
"""

import threading
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np
from numpy import float32, ndarray

from domainmt.engines.native.compiling import compiled, inlined
from domainmt.engines.native.kernels import NEVER, exp
from domainmt.engines.native.products import pack_linear, product
from domainmt.models.codec import Codec, Ids
from domainmt.models.shortlist import Shortlist

SPARE = 4  # more tokens are scored exactly than are wanted, in case the rough order was wrong

_lock = threading.Lock()
_outputs: WeakValueDictionary[tuple[Any, ...], "Output"] = WeakValueDictionary()


class Head(NamedTuple):
    weight: ndarray
    bias: ndarray
    listed: ndarray  # the token of each rough logit
    columns: ndarray  # the rough logit of each token, or -1


class Output:
    def __init__(
        self, weight: ndarray, bias: ndarray, shortlist: Shortlist | None, codec: Codec, int8: bool
    ) -> None:
        listed, columns = np.arange(len(weight)), np.full(len(weight), -1)
        if shortlist:
            listed = np.union1d(np.asarray(shortlist.tokens, np.int64), [codec.eos])
        columns[listed] = np.arange(len(listed))
        self.head = Head(weight, bias, listed, columns)
        self._rough = pack_linear(weight[listed] if shortlist else weight, bias[listed], int8)
        self._borrowed = shortlist.borrowed(codec) if shortlist else None

    def rough(self, states: ndarray) -> ndarray:
        return product(self._rough, states)

    def borrowed(self, source: Ids) -> list[int]:
        """The unlisted tokens that this source allows."""
        found = set[int]().union(*map(self._borrowed, source)) if self._borrowed else ()
        return sorted(token for token in found if token < len(self.head.columns))

    def scores(self, states: ndarray, tokens: ndarray) -> ndarray:
        return _scores(self.head, states, self.rough(states), np.array(tokens, np.int64, order="C"))


def shared_output(
    weight: ndarray, bias: ndarray, shortlist: Shortlist | None, codec: Codec, int8: bool
) -> Output:
    """`weight` and `bias` come from `shared`."""
    key = (id(weight), id(bias), shortlist and tuple(shortlist.tokens), codec, int8)
    with _lock:
        if (output := _outputs.get(key)) is None:
            output = _outputs[key] = Output(weight, bias, shortlist, codec, int8)
        return output


@inlined
def place_of(token: int, tokens: ndarray, count: int) -> int:
    """Among the first `count` tokens, or after them, where it is then put."""
    for place in range(count):
        if tokens[place] == token:
            return place
    tokens[count] = token
    return count


@inlined
def keep_best(scores: ndarray, best: ndarray, places: ndarray) -> None:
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


@inlined
def score(head: Head, state: ndarray, rough: ndarray, tokens: ndarray, given: int) -> ndarray:
    """The log-probabilities of `tokens`, which after those `given` become the likeliest others."""
    weight, bias, listed, columns = head
    for n in range(given):
        if columns[tokens[n]] >= 0:
            rough[columns[tokens[n]]] = NEVER
    exact = np.empty(len(tokens), float32)
    keep_best(rough, exact[given:], tokens[given:])
    top, total = exact[given], float32(0)
    for n in range(len(tokens)):
        if n >= given and tokens[n] >= 0:
            tokens[n] = listed[tokens[n]]
        token, logit = tokens[n], float32(NEVER)
        if token >= 0:
            logit = bias[token]
            for i in range(len(state)):
                logit += state[i] * weight[token, i]
        exact[n], top = logit, max(top, logit)
    for column in range(len(rough)):
        total += exp(rough[column] - top)
    for n in range(len(tokens)):
        total += exp(exact[n] - top)
    for n in range(len(tokens)):
        exact[n] -= top + np.log(total)
    return exact


@compiled
def _scores(head: Head, states: ndarray, rough: ndarray, wanted: ndarray) -> ndarray:
    scores, places = np.empty(wanted.shape, float32), np.empty(wanted.shape[1], np.int64)
    tokens = np.empty(len(places) + 1 + SPARE, np.int64)
    for row in range(len(states)):
        given: Any = np.int64(0)  # for a plain 0, Numba would compile its callees twice
        for n in range(len(places)):
            places[n] = place_of(wanted[row, n], tokens, given)
            given = max(given, places[n] + 1)
        exact = score(head, states[row], rough[row], tokens[: given + 1 + SPARE], given)
        for n in range(len(places)):
            scores[row, n] = exact[places[n]]
    return scores
