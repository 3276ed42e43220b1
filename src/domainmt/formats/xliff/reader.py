"""XLIFF, versions 1.2 and 2.x."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from domainmt.formats.base import Request, Source
from domainmt.formats.direction import Direction, direction_of, lacking
from domainmt.formats.xliff import units
from domainmt.formats.xml import inline
from domainmt.formats.xml.stream import Parents, local, read_units
from domainmt.text.pair import Pair

_OBJECTIONS = {
    "new": "fuzzy",
    "draft": "fuzzy",
    "machine": "machine translated",
    "rejected": "rejected",
}


def read_xliff(source: Source, request: Request) -> Iterator[Pair]:
    stated, found = set[str](), False
    runs = read_units(source, units.LAYOUT)
    for unit, parents in ((unit, parents) for run, parents in runs for unit in run):
        languages = units.languages_of(unit, parents)
        stated.update(filter(None, languages))
        if direction := direction_of(*languages, request):
            found = True
            yield from _pairs(unit, parents, direction, request, source.name)
        else:  # in XLIFF 1.2, each <file> has its own languages
            request.skipped["other languages"] += 1
    if stated and not found:
        raise lacking(stated, request, source.name)


def _pairs(
    unit: Element, parents: Parents, direction: Direction, request: Request, file: str
) -> Iterator[Pair]:
    doc = units.document_of(unit, parents)
    locks = units.Locks(unit, parents)
    source_only = direction == "forward" and request.tgt is None
    for part in units.parts_of(unit):
        source, target = units.sides_of(part, unit, parents, file)
        locked = units.is_locked(source, locks.follow(source))
        if part.is_ignorable:
            continue
        source, target = _unannotated(source), () if source_only else _unannotated(target)
        src, tgt = inline.aligned_texts(*(source, target)[:: 1 if direction == "forward" else -1])
        if locked or (part.is_locked and (part.status != "confirmed" or src == tgt)):
            request.skipped["not translatable"] += 1
        elif not inline.words_of(source).strip():
            request.skipped["empty"] += 1
        elif source_only:
            yield Pair(src, "", doc)
        elif not (src.strip() and tgt.strip()) or units.is_placeholder(part, unit, source, target):
            request.skipped["untranslated"] += 1
        elif reason := _OBJECTIONS.get(part.status):
            request.skipped[reason] += 1
        else:
            yield Pair(src, tgt if request.tgt else "", doc)


def _unannotated(content: inline.Content) -> inline.Content:
    """Comments and term marks are no part of the text, and are often on one side only."""
    return [
        item
        for item in content
        if isinstance(item, str) or local(item.element.tag) not in ("mrk", "sm", "em")
    ]
