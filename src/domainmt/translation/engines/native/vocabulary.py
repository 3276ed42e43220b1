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
_SPARE = 4  # more tokens are scored exactly than are wanted, in case the rough order was wrong
_NONE = -1  # in place of a token or a column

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
        self._weight, self._bias = weight, bias  # (tokens, width), (1, tokens)
        self._borrowed = shortlist.borrowed(codec) if shortlist else {}
        self._never = [token for token in {codec.unk, codec.pad} if token is not None]
        listed = np.arange(len(weight))
        if shortlist:
            listed = np.union1d(np.asarray(shortlist.tokens, np.int64), [codec.eos])
        listed = np.setdiff1d(listed, self._never)
        self._columns = np.full(len(weight) + 1, _NONE)  # of each token, and lastly of _NONE
        self._columns[listed] = np.arange(len(listed))
        self._filler = len(listed)  # the first column that only completes a group
        self._tokens = np.pad(listed, (0, -len(listed) % _GROUP), constant_values=_NONE)
        self._product = Product(weight[self._tokens], bias[0, self._tokens], int8)

    def extras(self, source: Ids) -> list[int]:
        """The tokens that count for this source, and that the rough pass leaves out."""
        borrowed = {other for token in source for other in self._borrowed.get(token, ())}
        unlisted = {t for t in borrowed if t < len(self._weight) and self._columns[t] == _NONE}
        return sorted(unlisted.union(self._never))

    def best(
        self,
        states: Tensor,
        extras: Sequence[list[int]],
        changes: Sequence[Mapping[int, float]],
        count: int,
    ) -> list[Choices]:
        """Each row's likeliest tokens, once its `changes` are added to their log-probabilities."""
        rough = self._product(states)
        rough[:, self._filler :] = -math.inf
        changed = _padded([list(row) for row in changes])
        columns = self._columns[changed]
        rough[(columns != _NONE).nonzero()[0], columns[columns != _NONE]] = -math.inf
        highest, likely = _largest(rough, count + _SPARE)
        rest = _log_sum(rough.scatter_(1, likely, -math.inf), highest[:, :1])

        found = np.where(highest.isinf(), _NONE, self._tokens[likely.numpy()])
        listed = np.where(columns == _NONE, _NONE, changed)
        tokens = np.hstack([found, listed, _padded(extras)])
        scores = self._logits(states, tokens)
        scores -= torch.logaddexp(scores.logsumexp(1, keepdim=True), rest)
        table = scores.numpy()
        table[np.isin(tokens, self._never)] = -math.inf
        for row, amounts in enumerate(changes):
            if amounts:
                table[row] += [amounts.get(token, 0.0) for token in tokens[row].tolist()]
        values, among = scores.topk(min(count, scores.shape[1]))
        best = np.take_along_axis(tokens, among.numpy(), 1)
        rows = zip(values.tolist(), best.tolist(), strict=True)
        return [list(zip(*row, strict=True)) for row in rows]

    def _logits(self, states: Tensor, tokens: np.ndarray) -> Tensor:
        real = tokens != _NONE
        flat = tokens[real]
        bounds = torch.from_numpy(np.concatenate([[0], real.sum(1).cumsum()]))
        bias = self._bias.numpy()[0, flat]
        wanted = sparse_rows(bounds, torch.from_numpy(flat), bias, len(self._weight))
        logits = np.full(tokens.shape, -math.inf, np.float32)
        logits[real] = torch.sparse.sampled_addmm(wanted, states, self._weight.T).values().numpy()
        return torch.from_numpy(logits)


def _padded(rows: Sequence[Sequence[int]]) -> np.ndarray:
    lengths = np.fromiter(map(len, rows), np.int64)
    table = np.full((len(rows), lengths.max()), _NONE)
    table[np.arange(table.shape[1]) < lengths[:, None]] = list(chain.from_iterable(rows))
    return table


def _largest(scores: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """`topk` of each row, but quicker: the best columns are in the groups with the best maxima."""
    groups = scores.view(len(scores), _GROUP, -1)
    stride = groups.shape[2]
    chosen = groups.amax(1).topk(min(count, stride)).indices
    columns = (chosen[:, :, None] + stride * torch.arange(_GROUP)).flatten(1)
    values, among = scores.gather(1, columns).topk(min(count, columns.shape[1]))
    return values, columns.gather(1, among)


def _log_sum(scores: Tensor, ceiling: Tensor) -> Tensor:
    """`logsumexp` of each row, in place. The floor keeps clear of slow, tiny numbers."""
    ceiling = ceiling.clamp(min=-1e30)
    return scores.sub_(ceiling).clamp_(min=-60).exp_().sum(1, keepdim=True).log_() + ceiling
