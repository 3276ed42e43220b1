"""An engine, seen as masked sentences in and hypotheses out."""

from collections.abc import Callable, Sequence, Sized
from dataclasses import dataclass, replace
from typing import Any, Protocol

from domainmt.engines.base import Engine, Hypotheses, Search, run_alone
from domainmt.engines.scheduler import Work
from domainmt.engines.settings import Decoding
from domainmt.models.codec import Codec, Ids
from domainmt.text.segment import Match, Scored

# Few training pairs are longer, and models begin to drop clauses well before their last position.
_MAX_SENTENCE_TOKENS = 160
_RETRY_NGRAM = 4
_STEERED_AT_ONCE = 400  # sentences, whose guides take some 200 kB each

Schedule = Callable[[Work, Sequence[Sized]], list[Any]]


class Steering(Protocol):
    def matches(self, sentence: str, /) -> Sequence[Match]: ...

    def steer(
        self, sentences: Sequence[str], sources: Sequence[Ids], run: Schedule
    ) -> list[Ids]: ...


@dataclass(frozen=True)
class TextDecoder:
    engine: Engine
    codec: Codec
    decoding: Decoding
    steering: Steering | None = None
    schedule: Schedule | None = None  # among other callers

    def decode(self, sentences: Sequence[str], *, retry: bool = False) -> list[list[str]]:
        """Each sentence's hypotheses, best first.

        A retry searches wider, may not loop, and is not steered: a stored pair may be at fault.
        """
        decoding = self.decoding
        search = Search(decoding.beam, decoding.length_penalty, copy_penalty=decoding.copy_penalty)
        if retry:
            search = replace(search, beam=max(8, search.beam + 3), no_repeat_ngram=_RETRY_NGRAM)
        else:
            search = replace(search, shortlist=decoding.shortlist, margin=decoding.margin)
        distinct = list(dict.fromkeys(sentences))
        sources = self.codec.encode_source(distinct)
        if self.steering and not retry:
            found, run = [], self.schedule or run_alone
            for start in range(0, len(distinct), _STEERED_AT_ONCE):
                part = slice(start, start + _STEERED_AT_ONCE)
                steered = self.steering.steer(distinct[part], sources[part], run)
                found += self._search(steered, search)
        else:
            found = self._search(sources, search)
        texts = iter(self.codec.decode([ids for hypotheses in found for ids in hypotheses]))
        decoded: dict[str, list[str]] = {
            sentence: [Scored(next(texts), each.total) for each in hypotheses]
            for sentence, hypotheses in zip(distinct, found, strict=True)
        }
        return [decoded[sentence] for sentence in sentences]

    def matches(self, sentence: str) -> Sequence[Match]:
        """The stored pairs that steer this sentence."""
        return self.steering.matches(sentence) if self.steering else ()

    def fits(self, sentence: str) -> bool:
        """Half of the model's positions at most, since a translation may be the longer."""
        return len(self.codec.pieces([sentence])[0]) <= min(
            _MAX_SENTENCE_TOKENS, self.codec.max_length // 2
        )

    def _search(self, sources: Sequence[Ids], search: Search) -> list[Hypotheses]:
        if self.schedule:
            return self.schedule(self.engine.work(search), sources)
        return self.engine.search(sources, search)
