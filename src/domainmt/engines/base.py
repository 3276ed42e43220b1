"""What every engine takes and gives."""

import math
import threading
from collections.abc import Iterable, Iterator, Sequence, Sized
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Protocol, runtime_checkable

import numpy as np

from domainmt.compute import hardware
from domainmt.engines.scheduler import Scheduler, Work
from domainmt.engines.steering import Whitening
from domainmt.models.codec import Codec, Ids


class Finished(list[int]):
    """A hypothesis's ids, without start and end tokens."""

    def __init__(self, ids: Iterable[int], total: float) -> None:
        super().__init__(ids)
        self.total = total  # its log-probability


Hypotheses = list[Finished]  # for one source, best first

# Source tokens in a shared batch. A larger one gains little speed, and keeps other callers waiting.
SHARED_TOKENS = {"cpu": 256, "cuda": 4096}

_searching: set[int] = set()  # the threads that are in a search now, on any engine


@dataclass(frozen=True)
class Search:
    beam: int
    length_penalty: float = 1.0
    no_repeat_ngram: int = 0
    shortlist: bool = False  # the engine may keep to the model's shortlist, if it has one
    copy_penalty: float = 1.0  # multiplies the probability of the source's `copyable` tokens
    margin: float = math.inf  # the engine may drop what trails the best by this log-probability


@dataclass(frozen=True)
class Encoded:
    """A pair as token ids. Its target ends in the end token."""

    source: Ids
    target: Ids

    def __len__(self) -> int:
        return len(self.source) + len(self.target)


class Engine(Protocol):
    description: str

    def search(self, sources: Sequence[Ids], search: Search) -> list[Hypotheses]:
        """Translate sources of any lengths, and answer in their order."""
        ...

    def work(self, search: Search) -> Work:
        """The same, for a scheduler that many threads share."""
        ...


@runtime_checkable
class SteerableEngine(Engine, Protocol):
    """Its search follows the guide of a source that is `Steered`."""

    def forced_states(self, pairs: Sequence[Encoded]) -> np.ndarray:
        """The state that predicts each token of the targets, one target after another."""
        ...

    def scores(self, states: np.ndarray, tokens: np.ndarray) -> np.ndarray:
        """The log-probability of each of a state's `tokens`, which are (states, any number)."""
        ...

    def whitened(self, whitening: Whitening, states: np.ndarray) -> np.ndarray: ...


def run_alone(work: Work, items: Sequence[Sized]) -> list[Any]:
    """A result for each item, from workers of this call's own."""
    stopped = threading.Event()
    workers = hardware.cores() if hardware.device() == "cpu" else 1
    with sharing_cores(workers) as cores, closing(Scheduler(cores)) as scheduler:
        try:
            return scheduler.run(work, items, stopped)
        finally:
            stopped.set()  # else Ctrl-C would wait for all of the text


@contextmanager
def sharing_cores(workers: int) -> Iterator[int]:
    """The workers that one search may occupy. Splitting a batch pays only while cores are idle."""
    _searching.add(threading.get_ident())
    try:
        yield max(1, workers // len(_searching))
    finally:
        _searching.discard(threading.get_ident())


def output_limit(source_length: int, codec: Codec) -> int:
    """Tokens that a translation may have before it is taken to have run away."""
    return min(3 * source_length + 16, codec.max_length - len(codec.framing.decoder_start))


def within_limit(hypotheses: Hypotheses, source: Ids, codec: Codec) -> Hypotheses:
    """A batch is searched up to its longest source's limit, which must not favour the others."""
    return [ids for ids in hypotheses if len(ids) < output_limit(len(source), codec)]


def copyable(source: Ids, codec: Codec) -> list[int]:
    """The target's tokens that would repeat a piece of one of the source's words.

    Pieces without a letter are left out: punctuation, numbers and masked markup should be copied.
    """
    framing, tokenizer = codec.framing, codec.tokenizer
    start, end = len(framing.task) + len(framing.before), len(source) - len(framing.after)
    tokens = sorted(set(source[start:end]) - {codec.unk})
    if getattr(tokenizer, "separate_vocabs", False):
        pieces = _source_pieces(tokenizer)
        known = tokenizer.target_encoder
        tokens = [known[pieces[token]] for token in tokens if pieces.get(token) in known]
    texts = codec.decode([[token] for token in tokens])
    return [token for token, text in zip(tokens, texts, strict=True) if any(map(str.isalpha, text))]


@lru_cache(1)
def _source_pieces(tokenizer: Any) -> dict[int, str]:
    return {token: piece for piece, token in tokenizer.encoder.items()}
