"""The places of a text that markers stand in, and the spaces around them."""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import regex

from domainmt.text.markup import Span, is_unnumbered, tag_name
from domainmt.text.spelling import plain_typography

_SPACE = regex.compile(r"[\s\x1c-\x1f\u200b]++")
_SPACING = regex.compile(r"(?i)<[bh]r\b|&(?:nb|en|em|thin)sp;|\\[nrt]$")


@dataclass(frozen=True)
class Slot:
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

    @property
    def is_emphasis(self) -> bool:
        """Whether it has Markdown's stars, which open or close only by their place."""
        return any(s.kind in ("open", "close") and s.text[0] in "*_~" for s in self.spans)


def _clings(span: Span, kind: str) -> bool:
    return span.kind in (kind, "symbol", "separator") or bool(_SPACING.match(span.text))


def slots_of(text: str, spans: Sequence[Span], merge: bool = True) -> list[Slot]:
    groups: list[list[Span]] = []
    for span in spans:
        if merge and groups and groups[-1][-1].end == span.start:
            groups[-1].append(span)
        else:
            groups.append([span])
    return [
        Slot(
            tuple(group),
            text[group[0].start - 1 : group[0].start],
            text[group[-1].end : group[-1].end + 1],
        )
        for group in groups
    ]


def prose_around(text: str, slots: Sequence[Slot]) -> list[str]:
    """The text before, between and after the slots."""
    starts = [0, *(slot.spans[-1].end for slot in slots)]
    ends = [*(slot.spans[0].start for slot in slots), len(text)]
    return [text[start:end] for start, end in zip(starts, ends, strict=True)]


def with_markers(text: str, slots: Sequence[Slot], numbers: Iterable[int]) -> str:
    """A tag is set off by a space, so that the word inside it gets its usual tokens."""
    first, *rest = prose_around(text, slots)
    parts = [first]
    for slot, number, following in zip(slots, numbers, rest, strict=True):
        left = " " if slot.hugs_left and slot.before.isalnum() else ""
        right = " " if slot.hugs_right and slot.after.isalnum() else ""
        parts.append(f"{left}[{number + 1}]{right}{following}")
    return plain_typography(_SPACE.sub(" ", "".join(parts)).strip())


def space_around(left: str, slot: Slot, right: str) -> tuple[str, str]:
    """The prose on both sides of a slot, spaced as in the source where that matters."""
    if slot.hugs_left:
        left = left.rstrip(" ")
    elif _stands_apart(slot.spans[0], slot.before) and _is_cased(left[-1:]):
        left += " "
    if slot.hugs_right:
        right = right.lstrip(" ")
    elif _stands_apart(slot.spans[-1], slot.after) and _is_cased(right[:1]):
        right = " " + right
    return left, right


def _stands_apart(span: Span, neighbour: str) -> bool:
    """A placeholder may take an ending, but `:name` with one would be another name."""
    if span.kind == "literal":
        return not neighbour.isalnum()
    return neighbour.isspace() and span.kind != "placeholder"


def _is_cased(character: str) -> bool:
    """Scripts with case put spaces between words. Korean particles and Chinese need none."""
    return character.lower() != character.upper()


def match_slots(ours: Sequence[Slot], theirs: Sequence[Slot]) -> list[int] | None:
    """For each of the target's slots, the index of the source's."""
    if len(ours) != len(theirs):
        return None
    paired = any(span.kind == "close" for slot in (*ours, *theirs) for span in slot.spans)
    for key in (lambda slot: slot.text, lambda slot: _likeness(slot, paired)):
        free: defaultdict[str, deque[int]] = defaultdict(deque)
        for index, slot in enumerate(ours):
            free[key(slot)].append(index)
        numbers = [free[key(slot)].popleft() for slot in theirs if free[key(slot)]]
        if len(numbers) == len(ours):
            by_position = [number for number in numbers if _goes_by_position(ours[number])]
            return numbers if by_position == sorted(by_position) else None
    return None


def _goes_by_position(slot: Slot) -> bool:
    return any(is_unnumbered(span.text) for span in slot.spans)


def _likeness(slot: Slot, paired: bool) -> str:
    """What stays the same when a translator localises an address or a tag's attributes.

    Where no tag is closed, `<date>` is rather a word in angle brackets, which may be translated.
    """

    def likeness(span: Span) -> str:
        if span.kind == "open":
            return tag_name(span.text) if paired else span.text[0]
        return "@" if span.kind == "address" else span.text

    return "".join(map(likeness, slot.spans))
