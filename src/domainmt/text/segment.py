"""What goes into a translator, and what comes out."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import KW_ONLY, dataclass
from typing import Literal, Self

from domainmt.text.pair import Pair

# Its cluster's expert has it; its cluster has none; or it is too far from every cluster.
Reason = Literal["nearest", "no-expert", "strange"]

# The reasons to review a translation.
FLAGS = {
    "number": "A number was changed, lost or added",
    "unit": "A unit or a currency was changed or lost",
    "negation": "A negation was lost or added, or a word became its opposite",
    "omission": "Part of the source seems to be missing",
    "invention": "It seems to say more than the source",
    "untranslated": "Some text is still in the source language",
    "unsure": "The model seems not to know a word, and may have guessed",
    "repaired": "The model misplaced markup or ran away, and a rule mended it",
    "markup": "The stored translation has other placeholders or tags",
    "ambiguous": "The memory has other translations of it too",
    "term": "A term of the glossary is missing",
    "length": "It is longer than the file has room for",
}


@dataclass(frozen=True)
class Segment:
    """A sentence or a paragraph. Neighbours with the same `doc`, or none, are routed together."""

    text: str
    doc: str | None = None
    max_length: int | None = None  # characters that the file has room for
    hint: Pair | None = None  # an earlier version with its translation, which steers as if stored


@dataclass(frozen=True, kw_only=True)
class Route:
    """Where a segment goes. Only `expert` and `fallback` are set if the router was not asked."""

    expert: int | None = None  # the cluster whose expert translates it
    confidence: float | None = None  # in `cluster`, from 0 to 1
    fallback: bool = False  # no expert translates it, for the `reason` given
    reason: Reason | None = None
    cluster: int | None = None  # the nearest
    runner_up: int | None = None
    strangeness: float | None = None  # the share of known text that lies nearer to a cluster
    part: int | None = None  # from 1, in a document that was routed in parts


@dataclass(frozen=True)
class Match:
    """A stored pair that steered a translation."""

    src: str
    tgt: str
    similarity: float  # of its source to the sentence, from 0 to 1
    origin: str


class Scored(str):
    """A hypothesis, with its log-probability for each character, which no tokenizer changes."""

    score: float

    def __new__(cls, text: str, total: float = 0.0) -> Self:
        scored = super().__new__(cls, text)
        scored.score = total / (len(text) + 1)
        return scored


@dataclass(frozen=True)
class Translation(Route):
    text: str
    _: KW_ONLY
    repaired: bool = False  # the model misplaced markup or ran away, and a rule mended it
    from_memory: bool = False
    flags: tuple[str, ...] = ()  # reasons to review it, from `FLAGS`
    matches: tuple[Match, ...] = ()  # the most similar first
    score: float | None = None  # log-probability a character, of what the search liked best
    quality: float | None = None  # an estimate, from 0 to 1. Text with no words has none.

    @property
    def note(self) -> str | None:
        """What a file tells its reviewer about the flags."""
        return f"domainmt: check {', '.join(self.flags)}" if self.flags else None


def in_order(flags: Iterable[str]) -> tuple[str, ...]:
    """Each flag once, in the order of `FLAGS`."""
    return tuple(sorted(set(flags), key=list(FLAGS).index))


# Gives one translation for each segment, in order, and reads a bounded number ahead.
Translate = Callable[[Iterable[Segment]], Iterator[Translation]]
