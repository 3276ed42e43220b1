"""The tables that have a row for each token: embeddings, and the output layer."""

import threading
from collections.abc import Sequence
from itertools import accumulate
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import torch
from torch import Tensor

from domainmt.engines.native import kernels
from domainmt.engines.native.products import pack_linear
from domainmt.models.codec import Codec, Ids
from domainmt.models.shortlist import Shortlist

Choices = list[tuple[float, int]]  # log-probabilities and tokens, best first
# What is added to the log-probabilities of tokens. One with a change need not be listed.
Changes = dict[int, float]

_CHANGE = np.dtype([("token", np.int32), ("amount", np.float32)])
_SPARE = 4  # more tokens are scored exactly than are wanted, in case the rough order was wrong

_lock = threading.Lock()
_tables: WeakValueDictionary[int, Tensor] = WeakValueDictionary()
_outputs: WeakValueDictionary[tuple[Any, ...], "Output"] = WeakValueDictionary()


def shared(table: Tensor) -> Tensor:
    """One copy for all open models that have these values, as LoRA experts do."""
    with _lock:
        for known in list(_tables.values()):
            if torch.equal(known[-1], table[-1]) and torch.equal(known, table):
                return known
        own = torch.nn.Parameter(table.detach().clone(), requires_grad=False)
        _tables[id(own)] = own
        return own


def shared_output(
    weight: Tensor, bias: Tensor, shortlist: Shortlist | None, codec: Codec, int8: bool
) -> "Output":
    """`weight` and `bias` come from `shared`."""
    key = (id(weight), id(bias), shortlist and tuple(shortlist.tokens), codec, int8)
    with _lock:
        if (output := _outputs.get(key)) is None:
            output = _outputs[key] = Output(weight, bias, shortlist, codec, int8)
        return output


class Output:
    """Finds likely tokens in a rough pass over those listed, and then scores them exactly.

    Of all layers this one suffers most from 8 bits, which is harmless in the improbable rest.
    """

    def __init__(
        self, weight: Tensor, bias: Tensor, shortlist: Shortlist | None, codec: Codec, int8: bool
    ) -> None:
        self._tables = weight, bias  # which stay shared for as long as they are held
        self._weight, self._bias = weight.numpy(), bias.numpy()[0]
        self._borrowed = shortlist.borrowed(codec) if shortlist else {}
        self._listed = np.arange(len(weight))
        if shortlist:
            self._listed = np.union1d(np.asarray(shortlist.tokens, np.int64), [codec.eos])
        self._columns = np.full(len(weight), -1)
        self._columns[self._listed] = np.arange(len(self._listed))
        self._rough = pack_linear(weight[self._listed], bias[0, self._listed], int8)

    def borrowed(self, source: Ids) -> list[int]:
        """The unlisted tokens that this source allows."""
        tokens = {other for token in source for other in self._borrowed.get(token, ())}
        return sorted(t for t in tokens if t < len(self._columns) and self._columns[t] < 0)

    def best(
        self, states: np.ndarray, changes: Sequence[Changes], count: int
    ) -> tuple[list[Choices], list[dict[int, float]]]:
        """Each row's likeliest tokens after its changes, and the scores of the changed ones."""
        bounds = np.array([0, *accumulate(map(len, changes))])
        packed = np.fromiter((item for row in changes for item in row.items()), _CHANGE, bounds[-1])
        scores = np.empty((len(states), count), np.float32)
        tokens = np.empty(scores.shape, np.int64)
        changed = np.empty(bounds[-1], np.float32)
        kernels.choose(
            self._rough, self._listed, self._columns,
            states, self._weight, self._bias,
            bounds, packed, count + _SPARE,
            scores, tokens, changed,
        )  # fmt: skip
        rows = zip(scores.tolist(), tokens.tolist(), strict=True)
        choices = [list(zip(*row, strict=True)) for row in rows]
        own = iter(changed.tolist())
        return choices, [dict(zip(row, own, strict=False)) for row in changes]
