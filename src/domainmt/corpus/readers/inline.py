"""Inline codes of TMX and XLIFF, and the neutral tags that stand for them in text."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Literal
from xml.etree.ElementTree import Element

from domainmt.corpus import limits
from domainmt.corpus.readers.xml_stream import local

NEUTRAL_TAG = re.compile(r"</?[gx](\d+)/?>")

Role = Literal["open", "close", "lone"]

# These hold native code or nothing. Any other element is wrapped around text.
_ROLES: dict[str, Role] = {
    **dict.fromkeys(("bpt", "bx", "sc", "sm"), "open"),
    **dict.fromkeys(("ept", "ex", "ec", "em"), "close"),
    **dict.fromkeys(("ph", "it", "ut", "x", "cp"), "lone"),
}


@dataclass(frozen=True, eq=False)
class Code:
    role: Role
    element: Element
    markup: str = ""  # as the file spells it

    @property
    def wraps(self) -> bool:
        """Whether it is the start or end tag of an element that holds text."""
        return self.role != "lone" and local(self.element.tag) not in _ROLES

    @property
    def link(self) -> object:
        """What the two halves of a pair share."""
        get = self.element.get
        return (
            self.element if self.wraps else get("i") or get("startRef") or get("rid") or get("id")
        )

    @property
    def identity(self) -> tuple[str, str | None]:
        """What a code shares with its copy in the other language."""
        get = self.element.get
        native = None if self.wraps else self.element.text
        return self.element.tag, get("x") or get("id") or get("startRef") or native or get("i")


Content = Sequence[str | Code]
Spelling = Callable[[Element], tuple[str, str, str]]  # an element's start tag, inside and end tag


def flatten(segment: Element, file: str, spell: Spelling = lambda _: ("", "", "")) -> Content:
    """A segment's text and codes, in reading order."""
    content = [item for item in _walk(segment, file, spell, 0) if item]
    limits.check_segment("".join(item for item in content if isinstance(item, str)), file)
    return content


def _walk(parent: Element, file: str, spell: Spelling, depth: int) -> Iterator[str | Code]:
    limits.check_nesting(depth, file)
    yield parent.text or ""
    for element in parent:
        start, inside, end = spell(element)
        role = _ROLES.get(local(element.tag))
        if role or not (element.text or len(element)):
            yield Code(role or "lone", element, start + inside + end)
        else:
            yield Code("open", element, start)
            yield from _walk(element, file, spell, depth + 1)
            yield Code("close", element, end)
        yield element.tail or ""


def neutral_tags(source: Content, target: Content = ()) -> dict[Code, str]:
    """A tag for each code: `<g1>` and `</g1>` for a pair, `<x2/>` for any other.

    The same code has the same number on both sides. Numbers in literal text that looks like such a
    tag are passed over, so that it is never mistaken for a code.
    """
    text = "".join(item for item in (*source, *target) if isinstance(item, str))
    taken = set(NEUTRAL_TAG.findall(text))
    fresh = (number for number in map(str, count(1)) if number not in taken)
    ours, theirs = _pair_up(source), _pair_up(target)
    numbers = {code: next(fresh) for code in ours}
    unmatched: dict[object, list[Code]] = {}
    for code in reversed(ours):
        unmatched.setdefault(code.identity, []).append(code)
    for code in theirs:
        twins = unmatched.get(code.identity)
        numbers[code] = numbers[twins.pop()] if twins else ""
    # Native code may itself be localised, such as a link. What is left is then matched in order.
    used = {numbers[code] for code in theirs}
    spare: dict[str, list[str]] = {}
    for code in reversed(ours):
        if numbers[code] not in used:
            spare.setdefault(code.element.tag, []).append(numbers[code])
    tags = {}
    for code, closer in (ours | theirs).items():
        number = numbers[code] or (spare.get(code.element.tag) or [next(fresh)]).pop()
        tags |= (
            {code: f"<g{number}>", closer: f"</g{number}>"} if closer else {code: f"<x{number}/>"}
        )
    return tags


def _pair_up(content: Content) -> dict[Code, Code | None]:
    """Each code but those that close a pair, with its closer. Pairs never overlap."""
    closers: dict[Code, Code | None] = {}
    opened: list[Code] = []
    for code in content:
        if isinstance(code, str):
            continue
        if code.role == "close" and code.wraps:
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
    return "".join(item if isinstance(item, str) else tags[item] for item in content)


def aligned_texts(source: Content, target: Content) -> tuple[str, str]:
    tags = neutral_tags(source, target)
    return as_text(source, tags), as_text(target, tags)
