"""Numbered markers, `[1]` and `[2]`, in place of all that a model must copy and not translate.

Every tokenizer can write them, and even an untuned model copies them, as it does citations.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import regex

from domainmt.text.accelerators import (
    Accelerator,
    find_accelerator,
    find_translated,
    place,
    without_marks,
)
from domainmt.text.copies import with_copies
from domainmt.text.literals import find_literals, outline
from domainmt.text.markup import Span, find_markup, gaps, span_of
from domainmt.text.slots import (
    Slot,
    match_slots,
    prose_around,
    slots_of,
    space_around,
    with_markers,
)
from domainmt.text.spelling import (
    respell,
    restore_capitals,
    restore_typography,
    with_capitals,
    without_bars,
)
from domainmt.text.unknown import Alphabet, is_ordinary

# Models may add spaces, and Chinese and Japanese ones may widen the brackets.
MARKER = regex.compile(r"[\[［【]\s?(\d{1,4})\s?[\]］】]")
# What is left of a marker that the model broke. Brackets around words are the model's own.
_BROKEN_MARKER = regex.compile(r"\[[^\[\]]*\p{L}[^\[\]]*+\](*SKIP)(*FAIL)|\[\d{0,2}|\d{0,2}\]")
# A sentence's first word has a capital anyway, so only a second capital shows a name.
_OPENING_WORD = regex.compile(r"\W*+(\p{Lu}[\p{Ll}\p{M}]++)(?!\w| \p{Lu})")
# An attribute that readers see, with words and no placeholder.
_SHOWN = regex.compile(
    r"""(?i)\s(?:alt|title|placeholder|aria-label)=\\?(["'])(?=[^"']{0,99}\p{L}{3})([^"'%${<\\]++)\\?\1"""
)
_GAP = r"[\s\x1c-\x1f\p{Cf}]*+"
# Text that would pass for our own notation, or for a tokenizer's (`</s>` is a tag already).
_LOOKALIKE = regex.compile(
    rf"""[\[［【]{_GAP}\d{{1,4}}{_GAP}[\]］】] | ▁++ | >>\w{{2,12}}<< | __[a-z]{{2,3}}__
      | \[(?:CLS|SEP|PAD|UNK|MASK)\] | \b[a-z]{{2,3}}_(?:[A-Z]{{2}}|[A-Z][a-z]{{3}})\b""",
    regex.VERBOSE,
)

Finder = Callable[[str, int, int], Iterable[Span]]


class Vocabulary(Protocol):
    """What masking asks of a codec."""

    @property
    def knows(self) -> Callable[[str], bool]: ...

    @property
    def writes(self) -> Callable[[str], bool]: ...

    def pieces(self, texts: Sequence[str]) -> list[list[int]]: ...


@dataclass(frozen=True)
class Masked:
    text: str  # what the model sees
    original: str
    source: str  # the original, with glossary terms replaced
    slots: tuple[Slot, ...]  # in the original without its accelerator
    accelerator: Accelerator | None = None

    @property
    def spans(self) -> list[Span]:
        """What is masked, by its place in the original."""
        return _shift([span for slot in self.slots for span in slot.spans], self.accelerator)

    @property
    def has_words(self) -> bool:
        """Whether anything is left to translate. If not, no model places the markup."""
        return any(map(str.isalpha, self.text))

    @property
    def copied_words(self) -> list[str]:
        """What stays untranslated: in a tag, or unreadable to the tokenizer and no name."""
        opening = _OPENING_WORD.match(self.original)
        tags = (span.text for span in self.spans if span.text.startswith("<"))
        return [found[2] for tag in tags for found in _SHOWN.finditer(tag)] + [
            span.text
            for span in self.spans
            if span.kind == "foreign"
            and (is_ordinary(span.text) or (opening and opening.span(1) == span[:2]))
        ]

    @property
    def tags(self) -> set[str]:
        """The markers that open or close a pair of tags."""
        return {
            f"[{number}]"
            for number, slot in enumerate(self.slots, 1)
            if slot.spans[0].kind == "close" or slot.spans[-1].kind == "open"
        }


class Masker:
    """Masks for one tokenizer.

    `knows(character)` says whether that can represent a character, and `writes` says so for the
    target side, where that has a vocabulary of its own. `is_word` serves as a dictionary, which
    tells the accelerator in `hi_dden` from the identifier `user_id`.
    """

    def __init__(
        self,
        knows: Callable[[str], bool],
        writes: Callable[[str], bool] | None = None,
        is_word: Callable[[str], bool] = lambda _: False,
    ) -> None:
        self._alphabet, self._writes, self._is_word = Alphabet(knows), writes or knows, is_word

    @classmethod
    def of(cls, codec: Vocabulary) -> Self:
        return cls(codec.knows, codec.writes, lambda word: len(codec.pieces([word])[0]) == 1)

    def mask(self, text: str, find_terms: Finder | None = None) -> Masked:
        accelerator, plain, markup = self._without_accelerator(text)
        slots = slots_of(plain, self._protect(plain, markup, find_terms))
        source = _join(prose_around(plain, slots), slots, None)
        if accelerator:
            changed = source != plain
            source = _join(prose_around(plain, slots), slots, accelerator) if changed else text
        return Masked(self._for_model(plain, slots), text, source, tuple(slots), accelerator)

    def protected(self, text: str, find_terms: Finder | None = None) -> list[Span]:
        """All that gets a marker, in order."""
        accelerator, plain, markup = self._without_accelerator(text)
        return _shift(self._protect(plain, markup, find_terms), accelerator)

    def restore(self, masked: Masked, hypothesis: str) -> str | None:
        """The hypothesis with its markers filled in, or None unless it has each exactly once."""
        hypothesis = restore_typography(masked.source, hypothesis)
        hypothesis = restore_capitals(hypothesis, self._writes)
        hypothesis = self._alphabet.unfold(masked.source, hypothesis)
        parts = MARKER.split(with_capitals(masked.text, hypothesis, self._writes))
        prose, numbers = parts[::2], [int(number) - 1 for number in parts[1::2]]
        if sorted(numbers) != list(range(len(masked.slots))):
            return None
        emphasis = [number for number in numbers if masked.slots[number].is_emphasis]
        if emphasis != sorted(emphasis):
            return None
        if numbers and not {"[", "]"} & set(MARKER.sub("", masked.text)):
            prose = [_BROKEN_MARKER.sub("", each) for each in prose]
        if masked.accelerator:
            prose = [without_marks(each, masked.accelerator.mark, masked.text) for each in prose]
        slots = [masked.slots[number] for number in numbers]
        for index, slot in enumerate(slots):
            prose[index : index + 2] = space_around(prose[index], slot, prose[index + 1])
        return _join(prose, slots, masked.accelerator)

    def mask_pair(self, src: str, tgt: str) -> tuple[str, str] | None:
        """A training pair, or None if it would teach a model to drop, invent or swap markup.

        What only looks like code is masked where the translator copied it, and is prose otherwise.
        """
        accelerator, src, markup = self._without_accelerator(src)
        tgt_spans = find_markup(tgt)
        if accelerator and (theirs := find_translated(outline(tgt, tgt_spans), accelerator.mark)):
            tgt = theirs.remove_from(tgt)
            tgt_spans = find_markup(tgt)
        src_spans, tgt_spans = with_copies(
            self._protect(src, markup, None), markup, tgt, _add(tgt, tgt_spans, _find_lookalikes)
        )
        for merge in (True, False):  # the target may part what the source has together
            ours, others = slots_of(src, src_spans, merge), slots_of(tgt, tgt_spans, merge)
            if (numbers := match_slots(ours, others)) is not None:
                masked = respell(without_bars(with_markers(tgt, others, numbers)), self._writes)
                source = without_bars(self._for_model(src, ours))
                return None if masked is None else (source, masked)
        return None

    def _without_accelerator(self, text: str) -> tuple[Accelerator | None, str, list[Span]]:
        """The accelerator, the text without it, and the markup of that."""
        markup = find_markup(text)
        if accelerator := find_accelerator(outline(text, markup), self._is_word):
            plain = accelerator.remove_from(text)
            moved = find_markup(plain)
            # Without the mark, its neighbours may come together as markup.
            if [span.text for span in moved] == [span.text for span in markup]:
                return accelerator, plain, moved
        return None, text, markup

    def _protect(self, text: str, spans: list[Span], find_terms: Finder | None) -> list[Span]:
        if find_terms:
            spans = _add(text, spans, _outside(find_literals(text, spans), find_terms))
        spans = _add(text, spans, _find_lookalikes)
        spans = sorted([*spans, *find_literals(text, spans)])
        return _add(text, spans, self._alphabet.find_unknown)

    def _for_model(self, text: str, slots: Sequence[Slot]) -> str:
        return self._alphabet.fold(with_markers(text, slots, range(len(slots))))


def _add(text: str, spans: list[Span], find: Finder) -> list[Span]:
    """The spans, with those that `find` sees between them."""
    return sorted([*spans, *(span for gap in gaps(text, spans) for span in find(text, *gap))])


def _find_lookalikes(text: str, start: int, end: int) -> Iterator[Span]:
    return (span_of(match, "code") for match in _LOOKALIKE.finditer(text, start, end))


def _outside(literals: list[Span], find_terms: Finder) -> Finder:
    """Finds the terms that are not just a part of a literal, as `cart` is of `cart.php`."""

    def is_part(term: Span) -> bool:
        index = bisect_right(literals, term.start, key=lambda span: span.start)
        return any(term.end <= s.end and term[:2] != s[:2] for s in literals[index - 1 : index])

    return lambda text, start, end: (t for t in find_terms(text, start, end) if not is_part(t))


def _shift(spans: list[Span], removed: Accelerator | None) -> list[Span]:
    """The spans by their places before the accelerator was taken out."""
    if not removed:
        return spans
    at, size = removed.start, removed.end - removed.start
    return [
        span._replace(
            start=span.start + size * (span.start > at or (span.start == at and size > 1)),
            end=span.end + size * (span.end > at),
        )
        for span in spans
    ]


def _join(prose: Sequence[str], slots: Sequence[Slot], accelerator: Accelerator | None) -> str:
    pieces, free = [prose[0]], [True]
    for slot, following in zip(slots, prose[1:], strict=True):
        pieces += [*(span.text for span in slot.spans), following]
        free += [*(span.kind in ("term", "foreign") for span in slot.spans), True]
    return place(accelerator, pieces, free) if accelerator else "".join(pieces)
