"""The tables that have a row for each token: embeddings, and the output layer."""

import math
import threading
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import torch
from torch import Tensor

from domainmt.models.codec import Codec, Ids
from domainmt.models.shortlist import Shortlist
from domainmt.translation.engines.native.attention import sparse_rows
from domainmt.translation.engines.native.products import Product

Choices = list[tuple[float, int]]  # log-probabilities and tokens, best first

_GROUP = 32  # columns; see `_largest`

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
    """Scores the listed tokens for every row, and for each row those that its source allows."""

    def __init__(
        self, weight: Tensor, bias: Tensor, shortlist: Shortlist | None, codec: Codec, int8: bool
    ) -> None:
        self._weight, self._bias = weight, bias  # (tokens, width), (1, tokens)
        self._borrowed = shortlist.borrowed(codec) if shortlist else {}
        self._listed = np.arange(len(weight))
        if shortlist:
            self._listed = np.union1d(np.asarray(shortlist.tokens, np.int64), [codec.eos])
        self._columns = np.full(len(weight), -1)
        self._columns[self._listed] = np.arange(len(self._listed))
        self._product = Product(weight[self._listed], bias[0, self._listed], int8)
        self._never = [column for column in self._column_of([codec.unk, codec.pad]) if column >= 0]

    def borrowed_by(self, source: Ids) -> np.ndarray:
        """The unlisted tokens that a translation may have, in order."""
        allowed = chain.from_iterable(self._borrowed.get(token, ()) for token in source)
        tokens = np.unique(np.fromiter(allowed, np.int64))
        tokens = tokens[tokens < len(self._columns)]
        return tokens[self._columns[tokens] < 0]

    def best(
        self,
        states: Tensor,
        borrowed: Sequence[np.ndarray],
        changes: Sequence[Mapping[int, float]],
        count: int,
    ) -> list[Choices]:
        """Each row's likeliest tokens, once its `changes` are added to their log-probabilities."""
        listed = len(self._listed)
        extra = max(map(len, borrowed))
        extra += -(listed + extra) % _GROUP
        tokens = np.full((len(states), extra), -1)
        for row, own in enumerate(borrowed):
            tokens[row, : len(own)] = own
        scores = torch.cat([self._product(states), self._score(states, tokens)], 1).log_softmax(1)
        table = scores.numpy()
        table[:, self._never] = -math.inf
        for row, changed in enumerate(changes):
            if changed:
                wanted, amounts = np.array(list(changed)), np.array(list(changed.values()))
                columns = self._columns[wanted]
                among = wanted[:, None] == tokens[row]
                table[row, columns[columns >= 0]] += amounts[columns >= 0]
                table[row, listed + among.nonzero()[1]] += amounts[among.any(1)]

        values, columns = _largest(scores, count)
        found = self._listed.take(columns, mode="clip")
        beyond = columns >= listed
        found[beyond] = tokens[beyond.nonzero()[0], columns[beyond] - listed]
        rows = zip(values.tolist(), found.tolist(), strict=True)
        return [list(zip(*row, strict=True)) for row in rows]

    def _column_of(self, tokens: Sequence[int | None]) -> list[int]:
        return [int(self._columns[token]) for token in tokens if token is not None]

    def _score(self, states: Tensor, tokens: np.ndarray) -> Tensor:
        """The logits of `tokens`, which is (rows, longest) and padded with -1."""
        logits = np.full(tokens.shape, -math.inf, np.float32)
        real = tokens >= 0
        if len(flat := tokens[real]):
            bounds = torch.from_numpy(np.concatenate([[0], real.sum(1).cumsum()]))
            bias = self._bias.numpy()[0, flat]
            wanted = sparse_rows(bounds, torch.from_numpy(flat), bias, len(self._weight))
            logits[real] = torch.sparse.sampled_addmm(wanted, states, self._weight.T).values()
        return torch.from_numpy(logits)


def _largest(scores: Tensor, count: int) -> tuple[np.ndarray, np.ndarray]:
    """`topk` of each row, but quicker: the best columns are in the groups with the best maxima."""
    groups = scores.view(len(scores), _GROUP, -1)
    stride = groups.shape[2]
    chosen = groups.amax(1).topk(min(count, stride)).indices
    columns = (chosen[:, :, None] + stride * torch.arange(_GROUP)).flatten(1)
    values, among = scores.gather(1, columns).topk(min(count, columns.shape[1]))
    return values.numpy(), columns.gather(1, among).numpy()
