"""The room that a unit has for its translation."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from domainmt.formats.xliff.tools import MEMOQ
from domainmt.formats.xml import codes, inline
from domainmt.formats.xml.inline import Content
from domainmt.formats.xml.stream import Parents

_RESTRICTION = "{urn:oasis:names:tc:xliff:sizerestriction:2.0}sizeRestriction"


def limit_of(unit: Element, parents: Parents) -> int | None:
    """In characters. A `maxwidth` with no `size-unit` is in pixels, which depend on a font."""
    stated = {name: value for scope in (*parents, unit) for name, value in scope.items()}
    limits = [
        stated.get("maxwidth", "") if stated.get("size-unit") in ("char", "glyph") else "",
        stated.get(_RESTRICTION, "").rpartition(",")[2],  # "90", "25,100" or "35,*"
        stated.get(f"{MEMOQ}maxlengthchars", ""),
    ]
    numbers = [int(it) for it in map(str.strip, limits) if it.isdecimal() and len(it) < 10]
    return min(filter(None, numbers), default=None)


def shares(room: int, sources: Sequence[Content]) -> list[int]:
    """The room divided among segments by their length, plus what each needs for its tags."""
    sizes = [len(inline.words_of(source)) for source in sources]
    total = sum(sizes) or 1
    return [
        max(room * size // total, 1) + len(codes.text_of(source)) - size
        for source, size in zip(sources, sizes, strict=True)
    ]
