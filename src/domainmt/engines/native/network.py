"""A Transformer's encoder and decoder, between the embeddings and the output layer.

A whole pass is one compiled call, so threads that make small steps do not wait for the GIL.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from numpy import float32, ndarray

from domainmt.engines.native import kernels
from domainmt.engines.native.cache import Cache
from domainmt.engines.native.compiling import compiled
from domainmt.engines.native.layers import Block, Kind, Lists, Sight, Stack, listed
from domainmt.engines.native.products import multiply, rectify
from domainmt.engines.native.vocabulary import shared
from domainmt.models.codec import Ids

_NO_CACHE = np.empty((0, 0, 0), float32)


class Encoder:
    def __init__(self, embed: torch.nn.Embedding, stack: Stack, blocks: Sequence[Block]) -> None:
        self._embed = embed  # the model's own, as it may have topic fusion's hook
        self._stack, self._blocks = stack, listed(blocks)
        embed.weight = shared(embed.weight)

    @torch.inference_mode()
    def states(self, sources: Sequence[Ids]) -> ndarray:
        """A row for each token, one source after another."""
        # One by one, so that not even fusion's rounding depends on which were taken together.
        embeddings = np.concatenate([self._embed(torch.tensor(ids)[None])[0] for ids in sources])
        bounds = Lists.of(sources).bounds
        rows, owners = np.arange(bounds[-1]), np.arange(len(sources)).repeat(np.diff(bounds))
        own, positions = Sight(Lists(rows, bounds), owners), rows - bounds[owners]
        return _run(self._stack, self._blocks, embeddings, rows, positions, own, own, _NO_CACHE)


class Decoder:
    def __init__(self, embed: torch.nn.Embedding, stack: Stack, blocks: Sequence[Block]) -> None:
        self._table = shared(embed.weight)
        self._stack = stack._replace(  # some families scale within `embed`, which is not called
            embedding_scale=stack.embedding_scale * getattr(embed, "embed_scale", 1.0)
        )
        self._blocks = listed(blocks)
        self._layers = sum(block.kind == Kind.CROSS_ATTENTION for block in blocks)

    def new_cache(self, slots: int) -> Cache:
        return Cache(self._layers, len(self._stack.bias) * self._stack.head_width, slots)

    def remember(self, cache: Cache, states: ndarray, slots: Sequence[int]) -> None:
        """Store the keys and values of the encoder's states."""
        _remember(self._blocks, states, cache.stored, np.array(slots))

    def step(
        self,
        cache: Cache,
        tokens: Sequence[int],
        histories: Sequence[Sequence[int]],
        sources: Sight,
    ) -> ndarray:
        """The states that predict each row's next token. Its history ends in the slot to fill."""
        own = Sight(Lists.of(histories), np.array(range(len(tokens))))
        positions = np.array([len(history) - 1 for history in histories])
        table, stored = self._table.numpy(), cache.stored
        return _run(
            self._stack, self._blocks, table, np.array(tokens), positions, own, sources, stored
        )

    def forced(self, encoded: ndarray, sources: Sequence[Ids], targets: Sequence[Ids]) -> ndarray:
        """The state after each token of the targets. A token attends to those up to itself."""
        bounds = Lists.of([*sources, *targets]).bounds
        cache, slots = self.new_cache(bounds[-1]), np.arange(bounds[-1])
        self.remember(cache, encoded, range(len(encoded)))
        spans = list(pairwise(bounds[len(sources) :].tolist()))
        histories = [range(first, slot + 1) for first, end in spans for slot in range(first, end)]
        owners = np.arange(len(targets)).repeat([len(ids) for ids in targets])
        tokens = [token for ids in targets for token in ids]
        return self.step(cache, tokens, histories, Sight(Lists(slots, bounds), owners))


@compiled
def _run(
    stack: Stack,
    blocks: Any,
    table: ndarray,
    tokens: ndarray,
    positions: ndarray,
    own: Sight,
    cross: Sight,
    stored: ndarray,  # (layers, slots, keys and values); without any, rows attend to one another
) -> ndarray:
    states = kernels.embed(table, tokens, stack.embedding_scale, stack.positions, positions)
    states = kernels.normalise(stack.first_norm, states)
    unbiased, layer = np.zeros((len(stack.bias), 1), float32), -1
    newest = np.empty_like(tokens)
    for row in range(len(tokens)):
        newest[row] = own.lists.flat[own.lists.bounds[own.owners[row] + 1] - 1]
    for block in blocks:
        inner = kernels.normalise(block.norm, states) if block.norm_first else states
        inner = multiply(block.into, inner)
        if block.kind <= Kind.CROSS_ATTENTION:
            sight, bias = cross, unbiased
            if block.kind == Kind.SELF_ATTENTION:
                sight, bias, layer = own, stack.bias, layer + 1
                if len(stored):
                    kernels.store(inner, stored[layer], newest)
            seen = stored[layer] if len(stored) else inner
            inner = kernels.attend(inner, seen, sight, positions, bias, stack.head_width)
        elif len(block.out.bias):
            inner = kernels.activate(block.kind, block.gated, inner)
        if len(block.out.bias):
            kernels.add(states, multiply(block.out, inner))
        else:
            kernels.add(states, rectify(block.rectified, inner))
        if not block.norm_first:
            states = kernels.normalise(block.norm, states)
    return kernels.normalise(stack.last_norm, states)


@compiled
def _remember(blocks: Any, states: ndarray, stored: ndarray, slots: ndarray) -> None:
    layer = 0
    for block in blocks:
        if block.kind == Kind.CROSS_ATTENTION:
            kernels.store(multiply(block.source, states), stored[layer], slots)
            layer += 1
