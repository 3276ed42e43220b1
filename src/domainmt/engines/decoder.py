"""An engine, seen as masked sentences in and hypotheses out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from domainmt.engines.base import Engine, Hypotheses, Search
from domainmt.engines.scheduler import Work
from domainmt.engines.settings import Decoding
from domainmt.models.codec import Codec, Ids

# Few training pairs are longer, and models begin to drop clauses well before their last position.
_MAX_SENTENCE_TOKENS = 160
_RETRY_NGRAM = 4


@dataclass(frozen=True)
class TextDecoder:
    engine: Engine
    codec: Codec
    decoding: Decoding
    schedule: Callable[[Work, Sequence[Ids]], list[Hypotheses]] | None = None  # among other callers

    def decode(self, sentences: Sequence[str], *, retry: bool = False) -> list[list[str]]:
        """Each sentence's hypotheses, best first. A retry searches wider, and may not loop."""
        decoding = self.decoding
        search = Search(decoding.beam, decoding.length_penalty, copy_penalty=decoding.copy_penalty)
        if retry:
            search = replace(search, beam=max(8, search.beam + 3), no_repeat_ngram=_RETRY_NGRAM)
        else:
            search = replace(search, shortlist=decoding.shortlist, margin=decoding.margin)
        distinct = list(dict.fromkeys(sentences))
        sources = self.codec.encode_source(distinct)
        if self.schedule:
            found = self.schedule(self.engine.work(search), sources)
        else:
            found = self.engine.search(sources, search)
        texts = iter(self.codec.decode([ids for hypotheses in found for ids in hypotheses]))
        decoded = {
            sentence: list(islice(texts, len(hypotheses)))
            for sentence, hypotheses in zip(distinct, found, strict=True)
        }
        return [decoded[sentence] for sentence in sentences]

    def matches(self, sentence: str) -> Sequence[Any]:
        """The stored pairs that steer this sentence."""
        return ()

    def fits(self, sentence: str) -> bool:
        """Half of the model's positions at most, since a translation may be the longer."""
        return len(self.codec.pieces([sentence])[0]) <= min(
            _MAX_SENTENCE_TOKENS, self.codec.max_length // 2
        )
