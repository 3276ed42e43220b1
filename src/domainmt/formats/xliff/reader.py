"""XLIFF, versions 1.2 and 2.x."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from domainmt.formats.base import Request, Source
from domainmt.formats.direction import Direction, direction_of, lacking
from domainmt.formats.xliff import units as xliff_units
from domainmt.formats.xliff.units import Part
from domainmt.formats.xml import inline
from domainmt.formats.xml.stream import Parents, child, local, read_units
from domainmt.text.pair import Pair


def read_xliff(source: Source, request: Request) -> Iterator[Pair]:
    stated, found = set[str](), False
    runs = read_units(source, xliff_units.LAYOUT)
    for unit, parents in ((unit, parents) for run, parents in runs for unit in run):
        languages = xliff_units.languages_of(unit, parents)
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
    doc = xliff_units.document_of(unit, parents)
    locks = xliff_units.Locks(unit, parents)
    source_only = direction == "forward" and request.tgt is None
    for part in xliff_units.parts_of(unit):
        source = inline.flatten(part.source, file)
        locked = xliff_units.is_locked(source, locks.follow(source))
        if part.is_ignorable:
            continue
        target = () if part.target is None or source_only else inline.flatten(part.target, file)
        sides = [_unannotated(source), _unannotated(target)]
        src, tgt = inline.aligned_texts(*sides[:: 1 if direction == "forward" else -1])
        if locked:
            request.skipped["not translatable"] += 1
        elif not inline.words_of(source).strip():
            request.skipped["empty"] += 1
        elif not source_only and (reason := _unfit(part, src, tgt)):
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


def _unfit(part: Part, src: str, tgt: str) -> str | None:
    """Why a segment's target is not to be learnt from."""
    if not (src.strip() and tgt.strip()) or (part.is_new and src == tgt):
        return "untranslated"
    if part.holder.get("approved") == "yes":
        return None
    if part.is_new or part.state.startswith("needs-"):
        target = child(part.holder, "target")
        qualifier = None if target is None else target.get("state-qualifier")
        return "machine translated" if qualifier in ("mt-suggestion", "leveraged-mt") else "fuzzy"
    is_ours = part.holder.get("subState", "").startswith(xliff_units.MACHINE_SUBSTATE)
    return "machine translated" if is_ours and part.state == "translated" else None
