"""Inline codes of TMX and XLIFF, and the neutral tags that stand for them in text."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count, filterfalse
from operator import attrgetter
from typing import Literal
from xml.etree.ElementTree import Element

from domainmt.formats import limits
from domainmt.formats.xml.stream import local

NEUTRAL_TAG = re.compile(r"</?[gx](\d+)/?>")

Role = Literal["open", "close", "lone"]

# These hold native code or nothing. Any other element is wrapped around text.
_ROLES: dict[str, Role] = {
    **dict.fromkeys(("bpt", "bx", "sc", "sm"), "open"),
    **dict.fromkeys(("ept", "ex", "ec", "em"), "close"),
    **dict.fromkeys(("ph", "it", "ut", "x", "cp"), "lone"),
}
_TRADOS_CHANGES = {
    **dict.fromkeys(("x-sdl-added", "x-sdl-feedback-added"), "ins"),
    **dict.fromkeys(("x-sdl-deleted", "x-sdl-feedback-deleted"), "del"),
}


@dataclass(eq=False, slots=True)
class Code:
    role: Role
    element: Element
    link: object = None  # what the two halves of a pair share: an id, or the element they wrap
    markup: str = ""  # as the file spells it


Content = Sequence[str | Code]
Spelling = Callable[[Element], tuple[str, str, str]]  # an element's start tag, inside and end tag


def flatten(segment: Element, file: str, spell: Spelling | None = None, depth: int = 0) -> Content:
    """A segment's text and codes, in reading order, with its tracked changes accepted."""
    limits.check_nesting(depth, file)
    content: list[str | Code] = [segment.text] if segment.text else []
    for element in segment:
        start, inside, end = spell(element) if spell else ("", "", "")
        role = _ROLES.get(local(element.tag))
        if change := _tracked_change(element):
            content += flatten(element, file, spell, depth + 1) if change == "ins" else ()
        elif role or not (element.text or len(element)):
            get = element.get
            link = get("i") or get("startRef") or get("rid") or get("id")
            content.append(Code(role or "lone", element, link, start + inside + end))
        else:
            content.append(Code("open", element, element, start))
            content += flatten(element, file, spell, depth + 1)
            content.append(Code("close", element, element, end))
        if element.tail:
            content.append(element.tail)
    limits.check_segment(words_of(content), file)
    return content


def _tracked_change(element: Element) -> str | None:
    """`ins` or `del`, for the marks with which Trados and memoQ track changes."""
    kind = element.get("mtype", "")
    return element.get("{MQXliff}tctype") if kind == "x-mq-tc" else _TRADOS_CHANGES.get(kind)


def words_of(content: Content) -> str:
    return "".join([item for item in content if isinstance(item, str)])


def neutral_tags(source: Content, target: Content = ()) -> dict[Code, str]:
    """A tag for each code: `<g1>` and `</g1>` for a pair, `<x2/>` for any other.

    The same code has the same number on both sides. Numbers in literal text that looks like such a
    tag are passed over, so that it is never mistaken for a code.
    """
    taken = NEUTRAL_TAG.findall(words_of([*source, *target]))
    fresh = filterfalse(set(taken).__contains__, map(str, count(1)))
    ours, theirs = _pair_up(source), _pair_up(target)
    numbers = dict(zip(ours, fresh, strict=False))
    # Native code may itself be localised, such as a link, so what is left is matched by kind.
    for key in (_identity, attrgetter("element.tag")):
        if unmatched := [code for code in theirs if code not in numbers]:
            used = set(map(numbers.get, theirs))
            spare = defaultdict(list)
            for code in reversed(ours):
                if numbers[code] not in used:
                    spare[key(code)].append(numbers[code])
            for code in unmatched:
                if twins := spare.get(key(code)):
                    numbers[code] = twins.pop()
    tags = {}
    for code, closer in (ours | theirs).items():
        number = numbers.get(code) or next(fresh)
        if closer:
            tags[code], tags[closer] = f"<g{number}>", f"</g{number}>"
        else:
            tags[code] = f"<x{number}/>"
    return tags


def _identity(code: Code) -> object:
    """What a code shares with its copy in the other language."""
    element = code.element
    native = None if code.link is element else element.text
    return element.tag, element.get("x") or element.get("id") or native or code.link


def _pair_up(content: Content) -> dict[Code, Code | None]:
    """Each code but those that close a pair, with its closer. Pairs never overlap."""
    closers: dict[Code, Code | None] = {}
    opened: list[Code] = []
    for code in content:
        if isinstance(code, str):
            continue
        if code.role == "close" and code.link is code.element:
            while opened[-1].element is not code.element:
                opened.pop()
        if code.role == "close" and opened and opened[-1].link == code.link:
            closers[opened.pop()] = code
            continue
        closers[code] = None
        if code.role == "open":
            opened.append(code)
        elif code.role == "close":
            opened = [other for other in opened if other.link != code.link]
    return closers


def as_text(content: Content, tags: dict[Code, str]) -> str:
    return "".join([item if isinstance(item, str) else tags[item] for item in content])


def aligned_texts(source: Content, target: Content) -> tuple[str, str]:
    tags = neutral_tags(source, target)
    return as_text(source, tags), as_text(target, tags)
