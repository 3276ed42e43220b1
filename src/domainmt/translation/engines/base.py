"""What every engine takes and gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from domainmt.models.codec import Codec, Ids

# The finished hypotheses for one source, best first, without start and end tokens.
Hypotheses = list[list[int]]


@dataclass(frozen=True)
class Search:
    beam: int
    length_penalty: float = 1.0
    no_repeat_ngram: int = 0
    shortlist: bool = False  # the engine may keep to the model's shortlist, if it has one


class Engine(Protocol):
    description: str

    def search(self, sources: Sequence[Ids], search: Search) -> list[Hypotheses]:
        """Translate sources of any lengths, and answer in their order."""
        ...


def output_limit(source_length: int, codec: Codec) -> int:
    """Tokens that a translation may have before it is taken to have run away."""
    return min(3 * source_length + 16, codec.max_length - len(codec.framing.decoder_start))


def within_limit(hypotheses: Hypotheses, source: Ids, codec: Codec) -> Hypotheses:
    """A batch is searched up to its longest source's limit, which must not favour the others."""
    return [ids for ids in hypotheses if len(ids) < output_limit(len(source), codec)]
