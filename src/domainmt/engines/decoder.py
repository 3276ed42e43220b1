"""An engine, seen as masked sentences in and hypotheses out."""

from collections.abc import Callable, Sequence, Sized
from dataclasses import dataclass, replace
from functools import partial
from itertools import starmap
from typing import Any, Protocol

from domainmt.engines.base import Engine, Hypotheses, Search, run_alone
from domainmt.engines.scheduler import Work
from domainmt.engines.settings import Decoding
from domainmt.memo import Memo
from domainmt.models.codec import Codec, Ids
from domainmt.text.segment import Match, Scored

# Few training pairs are longer, and models begin to drop clauses well before their last position.
_MAX_SENTENCE_TOKENS = 160
_RETRY_NGRAM = 4
_STEERED_AT_ONCE = 400  # sentences, whose guides take some 200 kB each

Schedule = Callable[[Work, Sequence[Sized]], list[Any]]


class Steering(Protocol):
    def matches(self, sentence: str, /) -> Sequence[Match]: ...

    def causes(self, sentence: str, /) -> object:
        """All that decides how it is steered, or None if it is not."""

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
    memo: Memo = Memo()  # of this model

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
        distinct, steering = list(dict.fromkeys(sentences)), None if retry else self.steering
        found = self.memo.map(
            partial(self._hypotheses, search, steering),
            distinct,
            lambda sentence: (sentence, vars(search), steering and steering.causes(sentence)),
        )
        decoded: dict[str, list[str]] = {
            sentence: list(starmap(Scored, own))
            for sentence, own in zip(distinct, found, strict=True)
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

    def _hypotheses(
        self, search: Search, steering: Steering | None, sentences: Sequence[str]
    ) -> list[list[tuple[str, float]]]:
        sources = self.codec.encode_source(sentences)
        if steering:
            found, run = [], self.schedule or run_alone
            for start in range(0, len(sentences), _STEERED_AT_ONCE):
                part = slice(start, start + _STEERED_AT_ONCE)
                found += self._search(steering.steer(sentences[part], sources[part], run), search)
        else:
            found = self._search(sources, search)
        texts = iter(self.codec.decode([ids for hypotheses in found for ids in hypotheses]))
        return [[(next(texts), each.total) for each in hypotheses] for hypotheses in found]

    def _search(self, sources: Sequence[Ids], search: Search) -> list[Hypotheses]:
        if self.schedule:
            return self.schedule(self.engine.work(search), sources)
        return self.engine.search(sources, search)
