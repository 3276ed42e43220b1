"""Batches that stay full: a new sentence joins at the next step for which there is room."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import torch

from domainmt.engines.base import Encoded, Hypotheses, Search, run_alone
from domainmt.engines.native.beam import Beam
from domainmt.engines.native.cache import Lease
from domainmt.engines.native.families import read_decoder, read_encoder
from domainmt.engines.native.layers import Lists, Sight
from domainmt.engines.native.network import Decoder, Encoder
from domainmt.engines.native.vocabulary import Choices, Output, shared, shared_output
from domainmt.engines.scheduler import Batch, Order, Work
from domainmt.engines.steering import Guide, Neighbours, guide_of
from domainmt.models.codec import Codec, Ids
from domainmt.models.shortlist import Shortlist

# A batch takes on more sentences while it has fewer hypotheses and source tokens than these.
_ROWS, _SOURCE_TOKENS = 64, 1024
_ENCODED_TOKENS = 128  # in one step
_SLOTS = 1024  # at first; a cache grows when it has to


class NativeEngine:
    def __init__(self, model: Any, codec: Codec, shortlist: Shortlist | None, int8: bool) -> None:
        """This spends the model."""
        self._codec, self._shortlist, self._int8 = codec, shortlist, int8
        self._encoder = read_encoder(model.get_encoder(), model.config, int8)
        self._decoder = read_decoder(model.get_decoder(), model.config, int8)
        self._weight = shared(model.get_output_embeddings().weight)
        self._bias = shared(getattr(model, "final_logits_bias", torch.zeros(1, len(self._weight))))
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
        rows = tokens.tolist()
        _, scores = self._output(True).best(states, [dict.fromkeys(row, 0.0) for row in rows], 1)
        return _picked(scores, rows)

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


@dataclass(frozen=True)
class _Sentence:
    order: Order
    slots: list[int]  # of the source
    beam: Beam


class _Batch:
    def __init__(self, work: _Work) -> None:
        self._work, self._cache = work, work.decoder.new_cache(_SLOTS)
        self._active: list[_Sentence] = []

    @property
    def room(self) -> int:
        rows = sum(sentence.beam.width for sentence in self._active)
        tokens = sum(len(sentence.slots) for sentence in self._active)
        return _ENCODED_TOKENS if rows < _ROWS and tokens < _SOURCE_TOKENS else 0

    def advance(self, joining: Sequence[Order]) -> None:
        if joining:
            self._admit(joining)
        self._step()
        for sentence in self._active:
            if not sentence.beam.live:
                sentence.order.answer(sentence.beam.found)
            elif not sentence.order.wanted:
                sentence.beam.end()
        self._active = [sentence for sentence in self._active if sentence.beam.live]

    def _admit(self, orders: Sequence[Order]) -> None:
        work, admitted = self._work, []
        for order in orders:
            source, lease = order.item, Lease(self._cache)
            slots = [lease.slot() for _ in source]
            beam = Beam(source, work.output.borrowed(source), work.search, work.codec, lease)
            admitted.append(_Sentence(order, slots, beam))
        states = work.encoder.states([order.item for order in orders])
        work.decoder.remember(self._cache, states, [n for each in admitted for n in each.slots])
        self._active += admitted

    def _step(self) -> None:
        work, beams = self._work, [sentence.beam for sentence in self._active]
        live = [each for beam in beams for each in beam.live]
        owners = [number for number, beam in enumerate(beams) for _ in beam.live]
        states = work.decoder.step(
            self._cache,
            [each.tokens[-1] for each in live],
            [each.slots for each in live],
            Sight(Lists.of([sentence.slots for sentence in self._active]), np.array(owners)),
        )
        rows = [slice(*ends) for ends in pairwise([0, *accumulate(len(b.live) for b in beams)])]
        guides = [guide_of(sentence.order.item) for sentence in self._active]
        near = [
            guide.nearest(states[own]) if guide else None
            for guide, own in zip(guides, rows, strict=True)
        ]
        changes = [beam.changes(each) for beam in beams for each in beam.live]
        for neighbours, own in zip(near, rows, strict=True):
            if neighbours:  # a token with a change is scored, even if the shortlist lacks it
                voted = zip(neighbours.tokens.tolist(), changes[own], strict=True)
                changes[own] = [dict.fromkeys(tokens, 0.0) | usual for tokens, usual in voted]
        wanted = work.search.beam + 1  # one may be the end
        choices, scores = work.output.best(states, changes, wanted)
        for beam, guide, neighbours, own in zip(beams, guides, near, rows, strict=True):
            if guide and neighbours:
                choices[own] = _steered(choices[own], scores[own], guide, neighbours)
            beam.advance(choices[own])


def _steered(
    choices: Sequence[Choices], scores: Sequence[dict[int, float]], guide: Guide, near: Neighbours
) -> list[Choices]:
    """The model's choices and the tokens with votes, at their mixed log-probabilities."""
    voted = near.tokens.tolist()
    mixed, losses = guide.mix(near, _picked(scores, voted))
    steered = []
    for usual, tokens, new, loss in zip(
        choices, voted, mixed.tolist(), losses.tolist(), strict=True
    ):
        merged = {token: score - loss for score, token in usual} | dict(
            zip(tokens, new, strict=True)
        )
        steered.append([(score, token) for token, score in merged.items()])
    return steered


def _picked(scores: Sequence[dict[int, float]], tokens: Sequence[Ids]) -> np.ndarray:
    rows = zip(scores, tokens, strict=True)
    return np.array([[known[token] for token in row] for known, row in rows], np.float32)
