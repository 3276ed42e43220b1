"""Batches that stay full: a new sentence joins at the next step for which there is room."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from domainmt.engines.base import Encoded, Hypotheses, Search, run_alone
from domainmt.engines.native import stepping, voting
from domainmt.engines.native.beam import Beam, Rules
from domainmt.engines.native.families import bias_of
from domainmt.engines.native.layers import listed
from domainmt.engines.native.network import Decoder, Encoder
from domainmt.engines.native.output import Output, shared_output
from domainmt.engines.native.sharing import shared, tables
from domainmt.engines.scheduler import Batch, Order, Work
from domainmt.engines.steering import Whitening
from domainmt.models.backbone import Tuned
from domainmt.models.codec import Codec, Ids
from domainmt.models.shortlist import Shortlist

# A batch takes on more sentences while it has fewer hypotheses and source tokens than these.
_ROWS, _SOURCE_TOKENS = 64, 1024
_ENCODED_TOKENS = 128  # in one step


class NativeEngine:
    def __init__(self, model: Tuned, shortlist: Shortlist | None, int8: bool) -> None:
        self._codec, self._shortlist, self._int8 = model.backbone.codec, shortlist, int8
        weights = model.weights()
        of_source, of_target, self._weight = tables(weights, "encoder", "decoder", "output")
        self._encoder = Encoder(model, weights, of_source, int8)
        self._decoder = Decoder(model.backbone.settings, weights, of_target, int8)
        self._bias = shared(bias_of(weights, "final_logits_bias", len(self._weight)))
        self._outputs: dict[bool, Output] = {}  # with the shortlist and without, once needed
        self.description = f"the native engine, {'int8' if int8 else 'float32'} on cpu"

    def search(self, sources: Sequence[Ids], search: Search) -> list[Hypotheses]:
        return run_alone(self.work(search), sources)

    def work(self, search: Search) -> Work:
        output = self._output(search.shortlist)
        return _Work(self._encoder, self._decoder, output, self._codec, search)

    def forced_states(self, pairs: Sequence[Encoded]) -> np.ndarray:
        start, sources = self._codec.framing.decoder_start, [pair.source for pair in pairs]
        fed = [[*start, *pair.target[:-1]] for pair in pairs]
        states = self._decoder.forced(self._encoder.states(sources), sources, fed)
        return states[[n >= len(start) - 1 for tokens in fed for n in range(len(tokens))]]

    def scores(self, states: np.ndarray, tokens: np.ndarray) -> np.ndarray:
        return self._output(True).scores(states, tokens)

    def whitened(self, whitening: Whitening, states: np.ndarray) -> np.ndarray:
        return voting.whitened(whitening, states)

    def _output(self, listed: bool) -> Output:
        shortlist = self._shortlist if listed else None
        if (key := shortlist is not None) not in self._outputs:
            self._outputs[key] = shared_output(
                self._weight, self._bias, shortlist, self._codec, self._int8
            )
        return self._outputs[key]


@dataclass(frozen=True)
class _Work:
    encoder: Encoder
    decoder: Decoder
    output: Output
    codec: Codec
    search: Search

    def begin(self) -> Batch:
        return _Batch(self)


class _Batch:
    def __init__(self, work: _Work) -> None:
        self._work, self._cache = work, work.decoder.new_cache()
        self._rules = Rules.of(work.search, work.codec)
        self._active: list[tuple[Order, Beam]] = []
        self._beams: Any = None  # theirs again, as compiled code takes them
        self._rows = self._tokens = 0  # their live hypotheses, and their source tokens

    @property
    def room(self) -> int:
        return _ENCODED_TOKENS if self._rows < _ROWS and self._tokens < _SOURCE_TOKENS else 0

    def advance(self, joining: Sequence[Order]) -> None:
        if joining:
            self._admit(joining)
        cache, output = self._cache, self._work.output
        rows = stepping.gather(self._beams, cache.lend(self._rows))
        states = self._work.decoder.step(cache, rows)
        live = stepping.advance(self._beams, self._rules, output.head, states, output.rough(states))

        active, self._active, self._rows = self._active, [], 0
        for (order, beam), count in zip(active, live.tolist(), strict=True):
            if count and order.wanted:
                self._active.append((order, beam))
                self._rows += count
                continue
            if not count:
                order.answer(beam.found(len(self._rules.start)))
            cache.take_back(beam.stop())
            self._tokens -= len(beam.source)

    def _admit(self, orders: Sequence[Order]) -> None:
        work, sources = self._work, [order.item for order in orders]
        slots = [self._cache.lend(len(source)) for source in sources]
        work.decoder.remember(self._cache, work.encoder.states(sources), np.concatenate(slots))
        beams = [
            Beam.begin(source, own, work.output.borrowed(source), work.search, work.codec)
            for source, own in zip(sources, slots, strict=True)
        ]
        self._beams = listed(beams, self._beams)
        self._active += zip(orders, beams, strict=True)
        self._rows += len(beams)
        self._tokens += sum(map(len, sources))
