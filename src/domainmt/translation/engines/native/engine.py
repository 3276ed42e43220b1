"""Workers that keep their batches full: a new sentence joins as soon as there is room."""

from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from threading import Event
from typing import Any

import numpy as np
import torch

from domainmt import hardware
from domainmt.models.codec import Codec, Ids
from domainmt.models.shortlist import Shortlist
from domainmt.translation.engines.base import Hypotheses, Search, sharing_cores
from domainmt.translation.engines.native.beam import Beam
from domainmt.translation.engines.native.cache import Cache, Lease
from domainmt.translation.engines.native.families import read_network
from domainmt.translation.engines.native.turns import Order, Turns, use_one_thread
from domainmt.translation.engines.native.vocabulary import Output, shared, shared_output

# A worker takes on more sentences while it has fewer hypotheses and source tokens than these.
_ROWS, _SOURCE_TOKENS = 192, 2048
_ENCODED_TOKENS = 128  # at once
_SMALL_TOKENS = 512  # a search of fewer shares its steps with those of other callers
_SLOTS_PER_TOKEN = 4  # of the source; a first guess, as a cache grows when it has to


_turns = Turns()


@dataclass(frozen=True)
class _Sentence:
    order: Order
    slots: list[int]  # of the source
    beam: Beam


@dataclass
class _Batch:
    search: Search
    output: Output
    cache: Cache
    share: int  # the source tokens that it takes on at once
    active: list[_Sentence] = field(default_factory=list)


class NativeEngine:
    gathers = True

    def __init__(self, model: Any, codec: Codec, shortlist: Shortlist | None, int8: bool) -> None:
        """This spends the model."""
        self._codec, self._shortlist, self._int8 = codec, shortlist, int8
        self._network = read_network(model, int8)
        # The model's own modules, as one may have topic fusion's hook.
        self._embed_source = model.get_encoder().embed_tokens
        self._embed_target = model.get_decoder().embed_tokens
        for module in (self._embed_source, self._embed_target):
            module.weight = shared(module.weight)
        self._weight = shared(model.get_output_embeddings().weight)
        self._bias = shared(getattr(model, "final_logits_bias", torch.zeros(1, len(self._weight))))
        self._outputs: dict[bool, Output] = {}  # with the shortlist and without, once needed
        self.description = f"the native engine, {'int8' if int8 else 'float32'} on cpu"

    def search(self, sources: Sequence[Ids], search: Search) -> list[Hypotheses]:
        if not sources:
            return []
        tokens, threads = sum(map(len, sources)), torch.get_num_threads()
        try:
            if tokens < _SMALL_TOKENS:
                begin = partial(self._begin, search, tokens, _ENCODED_TOKENS)
                return _turns.search(
                    (self, search), lambda: partial(self._advance, begin()), sources
                )
            return self._spread(sources, search, tokens)
        finally:
            torch.set_num_threads(threads)  # the last setting is that of new threads

    def _spread(self, sources: Sequence[Ids], search: Search, tokens: int) -> list[Hypotheses]:
        orders, stopped = [Order(source, Future()) for source in sources], Event()
        # Long sentences first, so that the short ones fill the batches while those finish.
        waiting = deque(sorted(orders, key=lambda order: -len(order.source)))

        def work(batch: _Batch) -> None:
            while (batch.active or waiting) and not stopped.is_set():
                self._advance(batch, waiting)

        with sharing_cores(hardware.cores()) as cores:
            count = min(cores, len(sources))
            share = min(_ENCODED_TOKENS, tokens // (2 * count))
            batches = [self._begin(search, tokens, share) for _ in range(count)]
            with ThreadPoolExecutor(count, initializer=use_one_thread) as pool:
                try:
                    list(pool.map(work, batches))
                finally:
                    stopped.set()  # else Ctrl-C would wait for all of the text
        return [order.found.result() for order in orders]

    def _begin(self, search: Search, tokens: int, share: int) -> _Batch:
        cache = self._network.new_cache(_SLOTS_PER_TOKEN * min(tokens, _SOURCE_TOKENS))
        return _Batch(search, self._output(search.shortlist), cache, share)

    def _output(self, listed: bool) -> Output:
        shortlist = self._shortlist if listed else None
        if (key := shortlist is not None) not in self._outputs:
            self._outputs[key] = shared_output(
                self._weight, self._bias, shortlist, self._codec, self._int8
            )
        return self._outputs[key]

    @torch.inference_mode()
    def _advance(self, batch: _Batch, waiting: deque[Order]) -> None:
        while _has_room(batch.active) and (orders := _take(waiting, batch.share)):
            self._admit(orders, batch)
        if batch.active:
            self._step(batch)
        for sentence in batch.active:
            if not sentence.beam.live:
                sentence.order.found.set_result(sentence.beam.found)
        batch.active = [sentence for sentence in batch.active if sentence.beam.live]

    def _admit(self, orders: Sequence[Order], batch: _Batch) -> None:
        admitted = []
        for order in orders:
            source, lease = order.source, Lease(batch.cache)
            slots = [lease.slot() for _ in source]
            beam = Beam(source, batch.output.borrowed(source), batch.search, self._codec, lease)
            admitted.append(_Sentence(order, slots, beam))
        # One by one, so that not even fusion's rounding depends on which were taken together.
        embedded = [self._embed_source(torch.tensor([order.source]))[0] for order in orders]
        embeddings = torch.cat(embedded).numpy()
        self._network.encode(batch.cache, embeddings, [sentence.slots for sentence in admitted])
        batch.active += admitted

    def _step(self, batch: _Batch) -> None:
        beams = [sentence.beam for sentence in batch.active]
        live = [each for beam in beams for each in beam.live]
        states = self._network.step(
            batch.cache,
            self._embed_target(torch.tensor([each.tokens[-1] for each in live])).numpy(),
            [each.slots for each in live],
            [sentence.slots for sentence in batch.active],
            np.arange(len(beams)).repeat([len(beam.live) for beam in beams]),
        )
        changes = [beam.changes(each) for beam in beams for each in beam.live]
        wanted = batch.search.beam + 1  # one may be the end
        choices = iter(batch.output.best(states, changes, wanted))
        for beam in beams:
            beam.advance(list(islice(choices, len(beam.live))))


def _has_room(active: Sequence[_Sentence]) -> bool:
    rows = sum(sentence.beam.width for sentence in active)
    return rows < _ROWS and sum(len(sentence.slots) for sentence in active) < _SOURCE_TOKENS


def _take(waiting: deque[Order], share: int) -> list[Order]:
    orders, tokens = [], 0
    with suppress(IndexError):  # none is left
        while tokens <= share:
            orders.append(waiting.popleft())
            tokens += len(orders[-1].source)
    return orders
