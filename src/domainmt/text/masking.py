"""Numbered markers, `[1]` and `[2]`, in place of all that a model must copy and not translate.

Every tokenizer can write them, and even an untuned model copies them, as it does citations.
"""

import unicodedata
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import regex

from domainmt.text.markup import UNSPACED, Span, find_markup, gaps, is_unnumbered, tag_name
from domainmt.text.spelling import (
    ESCAPED_CAPITAL,
    PLAIN_FORMS,
    plain_typography,
    respell,
    restore_capitals,
    restore_typography,
)

# Models may add spaces, and Chinese and Japanese ones may widen the brackets.
MARKER = regex.compile(r"[\[［【]\s?(\d{1,4})\s?[\]］】]")
# Text that would pass for our own notation, or for a tokenizer's (`</s>` is a tag already).
_LOOKALIKE = regex.compile(
    rf"""{MARKER.pattern} | \w?{ESCAPED_CAPITAL.pattern} | ▁++ | >>\w{{2,12}}<< | __[a-z]{{2,3}}__
      | \[(?:CLS|SEP|PAD|UNK|MASK)\] | [a-z]{{2,3}}_(?:[A-Z]{{2}}|[A-Z][a-z]{{3}})\b""",
    regex.VERBOSE,
)
_JOINERS = "\u00ad\u200c\u200d\u2060"  # invisible inside a word, and no reason to hide the word
_LETTER = rf"(?:(?!{UNSPACED})\p{{L}}\p{{M}}*+)"
_UNIT = regex.compile(
    rf"(?P<word>{_LETTER}++(?:[{_JOINERS}]{_LETTER}++)*+)|(?![\s\x1c-\x1f\u200b])\X"
)
_SPACE = regex.compile(r"[\s\x1c-\x1f\u200b]++")
_SEPARATOR = regex.compile(r"(?i)<[bh]r\b|&(?:nb|en|em|thin)sp;|\\[nrt]$")

Finder = Callable[[str, int, int], Iterable[Span]]


@dataclass(frozen=True)
class _Slot:
    """Spans that touch, and so share a marker."""

    spans: tuple[Span, ...]
    before: str  # the neighbouring characters in the source, if any
    after: str

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans)

    @property
    def hugs_left(self) -> bool:
        """Whether it touches the word before it, as `</b>` does, and should do so again."""
        return bool(self.before.strip()) and _clings(self.spans[0], "close")

    @property
    def hugs_right(self) -> bool:
        return bool(self.after.strip()) and _clings(self.spans[-1], "open")


def _clings(span: Span, kind: str) -> bool:
    return span.kind in (kind, "symbol") or bool(_SEPARATOR.match(span.text))


@dataclass(frozen=True)
class Masked:
    text: str  # what the model sees
    original: str
    source: str  # the original, with glossary terms replaced
    slots: tuple[_Slot, ...]

    @property
    def spans(self) -> list[Span]:
        return [span for slot in self.slots for span in slot.spans]

    @property
    def has_words(self) -> bool:
        """Whether anything is left to translate. If not, no model places the markup."""
        return any(map(str.isalpha, self.text))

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
    target side, where that has a vocabulary of its own.
    """

    def __init__(
        self, knows: Callable[[str], bool], writes: Callable[[str], bool] | None = None
    ) -> None:
        self._knows, self._writes = knows, writes or knows

    def mask(self, text: str, find_terms: Finder | None = None) -> Masked:
        slots = _slots(text, self.protected(text, find_terms), merge=True)
        prose = _prose(text, slots)
        source = prose[0] + "".join(s.text + p for s, p in zip(slots, prose[1:], strict=True))
        return Masked(_with_markers(prose, slots, range(len(slots))), text, source, tuple(slots))

    def protected(self, text: str, find_terms: Finder | None = None) -> list[Span]:
        """All that gets a marker, in order."""
        spans = find_markup(text)
        for find in (find_terms, _find_lookalikes, self._find_unknown):
            spans = _add(text, spans, find) if find else spans
        return spans

    def restore(self, masked: Masked, hypothesis: str) -> str | None:
        """The hypothesis with its markers filled in, or None unless it has each exactly once."""
        hypothesis = restore_typography(masked.source, hypothesis)
        parts = MARKER.split(restore_capitals(hypothesis, self._writes))
        prose, numbers = parts[::2], [int(number) - 1 for number in parts[1::2]]
        if sorted(numbers) != list(range(len(masked.slots))):
            return None
        slots = [masked.slots[number] for number in numbers]
        for index, slot in enumerate(slots):
            prose[index : index + 2] = _space_around(prose[index], slot, prose[index + 1])
        return prose[0] + "".join(s.text + p for s, p in zip(slots, prose[1:], strict=True))

    def mask_pair(self, src: str, tgt: str) -> tuple[str, str] | None:
        """A training pair, or None if it would teach a model to drop, invent or swap markup."""
        src_spans = self.protected(src)
        tgt_spans = _add(tgt, find_markup(tgt), _find_lookalikes)
        # Other unknown characters in the target are the model's to write, so they get no marker.
        if copied := {span.text for span in src_spans if span.kind in ("foreign", "symbol")}:
            tgt_spans = _add(tgt, tgt_spans, _finder_of(copied))
        for merge in (True, False):  # the target may part what the source has together
            ours, theirs = _slots(src, src_spans, merge), _slots(tgt, tgt_spans, merge)
            if (numbers := _match(ours, theirs)) is not None:
                masked = respell(_with_markers(_prose(tgt, theirs), theirs, numbers), self._writes)
                source = _with_markers(_prose(src, ours), ours, range(len(ours)))
                return None if masked is None else (source, masked)
        return None

    def _find_unknown(self, text: str, start: int, end: int) -> Iterator[Span]:
        """Symbols that the tokenizer would lose, and runs of whole words with such a letter."""
        if all(c.isspace() or self._survives(c) for c in set(text[start:end])):
            return
        run: tuple[int, int] | None = None
        for unit in _UNIT.finditer(text, start, end):
            letters = unicodedata.normalize("NFC", unit[0])
            known = all(self._survives(c) or (unit["word"] and c in _JOINERS) for c in letters)
            foreign = not known and letters[0].isalpha()
            if run and (not foreign or text[run[1] : unit.start()].strip(" \u200b")):
                yield Span(*run, "foreign", text[slice(*run)])
                run = None
            if foreign:
                run = (run[0] if run else unit.start(), unit.end())
            elif not known:
                yield Span(unit.start(), unit.end(), "symbol", unit[0])
        if run:
            yield Span(*run, "foreign", text[slice(*run)])

    def _survives(self, character: str) -> bool:
        if character in PLAIN_FORMS:
            return True
        # Tokenizers flatten ², ½ and ™ to other characters, which changes the meaning.
        flattened = unicodedata.category(character) in ("No", "So") and not (
            unicodedata.is_normalized("NFKC", character)
        )
        # t5-small has a dozen Cyrillic letters, which does not make a word of them readable.
        alphabet = "бжпчш" if "\u0400" <= character <= "\u04ff" else ""
        return not flattened and all(map(self._knows, character + alphabet))


def _add(text: str, spans: list[Span], find: Finder) -> list[Span]:
    """The spans, with those that `find` sees between them."""
    return sorted([*spans, *(span for gap in gaps(text, spans) for span in find(text, *gap))])


def _find_lookalikes(text: str, start: int, end: int) -> Iterator[Span]:
    return (
        Span(match.start(), match.end(), "code", match[0])
        for match in _LOOKALIKE.finditer(text, start, end)
    )


def _finder_of(copied: set[str]) -> Finder:
    pattern = regex.compile(r"\L<copied>", copied=sorted(copied))

    def find(text: str, start: int, end: int) -> Iterator[Span]:
        for match in pattern.finditer(text, start, end):
            yield Span(
                match.start(),
                match.end(),
                "foreign" if match[0][0].isalpha() else "symbol",
                match[0],
            )

    return find


def _slots(text: str, spans: list[Span], merge: bool) -> list[_Slot]:
    groups: list[list[Span]] = []
    for span in spans:
        if merge and groups and groups[-1][-1].end == span.start:
            groups[-1].append(span)
        else:
            groups.append([span])
    return [
        _Slot(
            tuple(group),
            text[group[0].start - 1 : group[0].start],
            text[group[-1].end : group[-1].end + 1],
        )
        for group in groups
    ]


def _prose(text: str, slots: list[_Slot]) -> list[str]:
    """The text before, between and after the slots."""
    starts = [0, *(slot.spans[-1].end for slot in slots)]
    ends = [*(slot.spans[0].start for slot in slots), len(text)]
    return [text[start:end] for start, end in zip(starts, ends, strict=True)]


def _with_markers(prose: list[str], slots: list[_Slot], numbers: Iterable[int]) -> str:
    """A tag is set off by a space, so that the word inside it gets its usual tokens."""
    parts = [prose[0]]
    for slot, number, following in zip(slots, numbers, prose[1:], strict=True):
        left = " " if slot.hugs_left and slot.before.isalnum() else ""
        right = " " if slot.hugs_right and slot.after.isalnum() else ""
        parts.append(f"{left}[{number + 1}]{right}{following}")
    return plain_typography(_SPACE.sub(" ", "".join(parts)).strip())


def _space_around(left: str, slot: _Slot, right: str) -> tuple[str, str]:
    """The prose on both sides of a slot, spaced as in the source where that matters."""
    if slot.hugs_left:
        left = left.rstrip(" ")
    elif slot.before.isspace() and slot.spans[0].kind != "placeholder" and _is_cased(left[-1:]):
        left += " "
    if slot.hugs_right:
        right = right.lstrip(" ")
    elif slot.after.isspace() and slot.spans[-1].kind != "placeholder" and _is_cased(right[:1]):
        right = " " + right
    return left, right


def _is_cased(character: str) -> bool:
    """Scripts with case put spaces between words. Korean particles and Chinese need none."""
    return character.lower() != character.upper()


def _match(ours: list[_Slot], theirs: list[_Slot]) -> list[int] | None:
    """For each of the target's slots, the index of the source's."""
    if len(ours) != len(theirs):
        return None
    for key in (lambda slot: slot.text, _likeness):
        free: defaultdict[str, deque[int]] = defaultdict(deque)
        for index, slot in enumerate(ours):
            free[key(slot)].append(index)
        numbers = [free[key(slot)].popleft() for slot in theirs if free[key(slot)]]
        if len(numbers) == len(ours):
            by_position = [number for number in numbers if is_unnumbered(ours[number].text)]
            return numbers if by_position == sorted(by_position) else None
    return None


def _likeness(slot: _Slot) -> str:
    """What stays the same when a translator localises an address or a tag's attributes."""
    return "".join(
        "@" if span.kind == "address" else tag_name(span.text) if span.kind == "open" else span.text
        for span in slot.spans
    )
