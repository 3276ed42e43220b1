"""A Transformer's encoder and decoder, between the embeddings and the output layer.

A whole pass is one compiled call, so threads that make small steps do not wait for the GIL.
"""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy import float32, ndarray
from threadpoolctl import threadpool_limits

from domainmt.compute import hardware
from domainmt.engines.native import kernels
from domainmt.engines.native.cache import Cache
from domainmt.engines.native.compiling import compiled
from domainmt.engines.native.families import Plan, read_side
from domainmt.engines.native.layers import NO_NORM, Block, Kind, Rows, Sight, Stack, Texts, listed
from domainmt.engines.native.products import multiply, pack_linear
from domainmt.engines.native.sparse import pack_rectified, positive, rectify
from domainmt.models.backbone import Tuned
from domainmt.models.codec import Ids
from domainmt.models.weights import Weights

_MOST_PACKERS = 4  # each holds a block in float32
_NO_CACHE = np.empty((0, 0, 0), float32)

_packing = threading.Lock()  # two limits at once would restore one another


class Encoder:
    def __init__(
        self, model: Tuned, weights: Weights, table: ndarray, int8: bool, layers: int = 0
    ) -> None:
        """With a number of `layers`, it gives the states that follow so many."""
        stack, plans = read_side(model.backbone.settings, weights, "encoder")
        if layers:
            stack, plans = stack._replace(last_norm=NO_NORM), plans[: 2 * layers]
        self._table, self._fused = table, None
        if model.backbone.fused_sides:
            stack, self._fused = stack._replace(embedding_scale=1.0), _fused_embeddings(model)
        self._stack, self._blocks = stack, _packed(plans, weights, int8)

    def states(self, sources: Sequence[Ids]) -> ndarray:
        """A row for each token, one source after another."""
        texts, table = Texts.of(sources), self._table
        tokens, own = texts.tokens, texts.sight(texts)
        if self._fused:  # one by one, so that its rounding does not depend on the others
            table, tokens = np.concatenate(list(map(self._fused, sources))), own.slots
        rows = Rows(tokens, texts.positions, own, own)
        return _run(self._stack, self._blocks, table, rows, _NO_CACHE)


class Decoder:
    def __init__(self, settings: Any, weights: Weights, table: ndarray, int8: bool) -> None:
        self._stack, plans = read_side(settings, weights, "decoder")
        self._table, self._blocks = table, _packed(plans, weights, int8)
        self._layers = sum(plan.kind == Kind.CROSS_ATTENTION for plan in plans)

    def new_cache(self) -> Cache:
        return Cache(self._layers, len(self._stack.bias) * self._stack.head_width)

    def remember(self, cache: Cache, states: ndarray, slots: ndarray) -> None:
        """Store the keys and values of the encoder's states."""
        _remember(self._blocks, states, cache.stored, slots)

    def step(self, cache: Cache, rows: Rows) -> ndarray:
        """The states that predict each row's next token. Its history ends in the slot to fill."""
        return _run(self._stack, self._blocks, self._table, rows, cache.stored)

    def forced(self, encoded: ndarray, sources: Sequence[Ids], targets: Sequence[Ids]) -> ndarray:
        """The state after each token of the targets. A token attends to those up to itself."""
        fed, cache = Texts.of(targets), self.new_cache()
        cross = fed.sight(Texts.of(sources))._replace(slots=cache.lend(len(encoded)))
        ends = np.arange(len(fed.tokens)) + 1
        own = Sight(cache.lend(len(ends)), ends - 1 - fed.positions, ends)
        self.remember(cache, encoded, cross.slots)
        return self.step(cache, Rows(fed.tokens, fed.positions, own, cross))


def _fused_embeddings(model: Tuned) -> Callable[[Ids], ndarray]:
    from domainmt.models.fusion import source_embedder

    return source_embedder(model.load_model())


def _packed(plans: Sequence[Plan], weights: Weights, int8: bool) -> Any:
    def block(plan: Plan) -> Block:
        into, out = pack_linear(*plan.into.read(weights), int8), plan.out.read(weights)
        made = Block(plan.kind, plan.norm, plan.norm_first, into, gated=plan.gated)
        if plan.source:
            made = made._replace(source=pack_linear(*plan.source.read(weights), int8))
        if int8 and plan.rectifies:
            return made._replace(rectified=pack_rectified(*out))
        return made._replace(out=pack_linear(*out, int8))

    # Merging an adapter is a product in NumPy, whose own threads would spin beside the packers.
    packers = min(hardware.cores(), _MOST_PACKERS)
    with _packing, threadpool_limits(1, "blas"), ThreadPoolExecutor(packers) as threads:
        return listed(list(threads.map(block, plans)))


@compiled
def _run(
    stack: Stack,
    blocks: Any,
    table: ndarray,
    rows: Rows,
    stored: ndarray,  # (layers, slots, keys and values); without any, rows attend to one another
) -> ndarray:
    tokens, positions, own, cross = rows
    states = kernels.embed(table, tokens, stack.embedding_scale, stack.positions, positions)
    states = kernels.normalise(stack.first_norm, states)
    unbiased, layer = np.zeros((len(stack.bias), 1), float32), -1
    newest = np.empty_like(tokens)
    for row in range(len(tokens)):
        newest[row] = own.slots[own.ends[row] - 1]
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
        elif block.out.width:
            inner = kernels.activate(block.kind, block.gated, inner)
        if block.out.width:
            kernels.add(states, multiply(block.out, inner))
        else:
            kernels.add(states, rectify(block.rectified, positive(inner)))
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
