"""Workers that keep their batches full: a new sentence joins as soon as there is room."""

from collections import deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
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
from domainmt.translation.engines.native.vocabulary import Output, shared, shared_output

# A worker takes on more sentences while it has fewer hypotheses and source tokens than these.
_ROWS, _SOURCE_TOKENS = 192, 2048
_ENCODED_TOKENS = 128  # at once
_SLOTS_PER_TOKEN = 4  # of the source; a first guess, as a cache grows when it has to


@dataclass(frozen=True)
class _Job:
    sources: Sequence[Ids]
    search: Search
    output: Output
    waiting: deque[int]  # row numbers
    slots: int  # of a new cache
    share: int  # the source tokens that a worker takes on at once
    found: dict[int, Hypotheses] = field(default_factory=dict)
    stopped: Event = field(default_factory=Event)


@dataclass(frozen=True)
class _Sentence:
    row: int
    slots: list[int]  # of the source
    beam: Beam


class NativeEngine:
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
        output = self._output(search.shortlist)
        lengths = [len(ids) for ids in sources]
        # Long sentences first, so that the short ones fill the batches while those finish.
        waiting = deque(sorted(range(len(sources)), key=lambda row: -lengths[row]))
        slots = _SLOTS_PER_TOKEN * min(sum(lengths), _SOURCE_TOKENS)
        threads = torch.get_num_threads()
        with sharing_cores(hardware.cores()) as cores:
            count = min(cores, len(sources))
            share = min(_ENCODED_TOKENS, sum(lengths) // (2 * count))
            job = _Job(sources, search, output, waiting, slots, share)
            with ThreadPoolExecutor(count, initializer=_use_one_thread) as pool:
                try:
                    for worker in [pool.submit(self._work, job) for _ in range(count)]:
                        worker.result()
                finally:
                    job.stopped.set()  # else Ctrl-C would wait for all of the text
                    torch.set_num_threads(threads)  # the last setting is that of new threads
        return [job.found[row] for row in range(len(sources))]

    def _output(self, listed: bool) -> Output:
        shortlist = self._shortlist if listed else None
        if (key := shortlist is not None) not in self._outputs:
            self._outputs[key] = shared_output(
                self._weight, self._bias, shortlist, self._codec, self._int8
            )
        return self._outputs[key]

    @torch.inference_mode()
    def _work(self, job: _Job) -> None:
        cache = self._network.new_cache(job.slots)
        active: list[_Sentence] = []
        while (active or job.waiting) and not job.stopped.is_set():
            if job.waiting and _has_room(active):
                if rows := _take(job):
                    active += self._admit(rows, job, cache)
                continue
            self._step(active, job, cache)
            job.found.update((each.row, each.beam.found) for each in active if not each.beam.live)
            active = [each for each in active if each.beam.live]

    def _admit(self, rows: Sequence[int], job: _Job, cache: Cache) -> list[_Sentence]:
        admitted = []
        for row in rows:
            source, lease = job.sources[row], Lease(cache)
            slots = [lease.slot() for _ in source]
            beam = Beam(source, job.output.borrowed(source), job.search, self._codec, lease)
            admitted.append(_Sentence(row, slots, beam))
        # One by one, so that not even fusion's rounding depends on which were taken together.
        embedded = [self._embed_source(torch.tensor([job.sources[row]]))[0] for row in rows]
        embeddings = torch.cat(embedded).numpy()
        self._network.encode(cache, embeddings, [sentence.slots for sentence in admitted])
        return admitted

    def _step(self, active: Sequence[_Sentence], job: _Job, cache: Cache) -> None:
        beams = [sentence.beam for sentence in active]
        live = [each for beam in beams for each in beam.live]
        states = self._network.step(
            cache,
            self._embed_target(torch.tensor([each.tokens[-1] for each in live])).numpy(),
            [each.slots for each in live],
            [sentence.slots for sentence in active],
            np.arange(len(beams)).repeat([len(beam.live) for beam in beams]),
        )
        changes = [beam.changes(each) for beam in beams for each in beam.live]
        choices = iter(job.output.best(states, changes, job.search.beam + 1))  # one may be the end
        for beam in beams:
            beam.advance(list(islice(choices, len(beam.live))))


def _use_one_thread() -> None:
    """A worker for each core is about twice as fast as one worker on them all."""
    torch.get_num_threads()  # a thread's first use of torch would undo the setting
    torch.set_num_threads(1)


def _has_room(active: Sequence[_Sentence]) -> bool:
    rows = sum(sentence.beam.width for sentence in active)
    return rows < _ROWS and sum(len(sentence.slots) for sentence in active) < _SOURCE_TOKENS


def _take(job: _Job) -> list[int]:
    rows, tokens = [], 0
    with suppress(IndexError):  # none is left
        while tokens <= job.share:
            rows.append(job.waiting.popleft())
            tokens += len(job.sources[rows[-1]])
    return rows
