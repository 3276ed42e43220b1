"""TMX translation memories, versions 1.1 to 1.4."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import groupby
from xml.etree.ElementTree import Element

from domainmt.formats import limits
from domainmt.formats.base import Request, Source
from domainmt.formats.direction import lacking
from domainmt.formats.tmx.properties import is_machine_made, objection, properties_of
from domainmt.formats.xml import inline
from domainmt.formats.xml.spacing import running
from domainmt.formats.xml.stream import XML_LANG, Layout, Parents, local, read_units
from domainmt.text.languages import best_match
from domainmt.text.pair import Pair

LAYOUT = Layout("tmx", frozenset({"body"}), frozenset({"header", "tu"}))

_NOTHING = Element("nothing")
_pair = partial(tuple.__new__, Pair)  # Pair(), without its Python frame


def read_tmx(source: Source, request: Request) -> Iterator[Pair]:
    original, stated, found = None, set[str](), False
    for run, parents in read_units(source, LAYOUT):
        if local(run[0].tag) == "header":
            original = run[0].get("srclang")
            continue
        # Nearly all units list the same languages in the same order, so neighbours share a choice.
        for languages, units in groupby(run, languages_of):
            stated.update(filter(None, languages))
            src, tgt = choose(languages, original, request.src, request.tgt)
            if src is None or (tgt is None and request.tgt):
                reason = "other languages" if src is None else "untranslated"
                request.skipped[reason] += len(list(units))
            else:
                found = True
                yield from _pairs(list(units), parents, src, tgt, request.skipped, source.name)
    if stated and not found:
        raise lacking(stated, request, source.name)


def _pairs(
    units: list[Element],
    parents: Parents,
    src: int,
    tgt: int | None,
    skipped: Counter[str],
    file: str,
) -> Iterator[Pair]:
    """This loop runs millions of times, so a plain unit calls no Python function."""
    seg = units[0].tag.removesuffix("tu") + "seg"
    has_properties = "" in languages_of(units[0])
    for unit in units:
        ours, theirs = unit[src], _NOTHING if tgt is None else unit[tgt]
        source, target = ours.find(seg), theirs.find(seg)
        source = _NOTHING if source is None else source
        target = _NOTHING if target is None else target
        text, translation = source.text or "", target.text or ""
        if len(source) or len(target) or "\n" in text or "\n" in translation:
            text, translation = inline.aligned_texts(
                running(inline.flatten(source, file), (source, ours, unit, *parents[::-1])),
                running(inline.flatten(target, file), (target, theirs, unit, *parents[::-1])),
            )
        elif len(text) + len(translation) > limits.MAX_SEGMENT:
            limits.check_segment(max(text, translation, key=len), file)
        is_plain = not has_properties and len(unit.attrib) == ("tuid" in unit.attrib)
        if not text:
            skipped["empty"] += 1
        elif not translation and tgt is not None:
            skipped["untranslated"] += 1
        elif is_plain and len(ours.attrib) == len(ours) == len(theirs.attrib) == len(theirs) == 1:
            yield _pair((text, translation, None, None))
        elif len(ours.attrib) > 1 and is_machine_made(ours):  # in the opposite direction
            skipped["machine translated"] += 1
        elif tgt is not None and (reason := objection(unit, theirs)):
            skipped[reason] += 1
        else:
            found = properties_of(unit, ours)
            yield _pair((text, translation, found.get("document"), found.get("label")))


def languages_of(unit: Element) -> tuple[str, ...]:
    """The language of each child, which is empty for notes and properties."""
    languages: tuple[str, ...] = ()
    for item in unit[:]:  # a list is quicker to walk than an element
        is_variant = item.tag == "tuv" or item.tag.endswith("}tuv")
        languages += (item.get(XML_LANG) or item.get("lang", "") if is_variant else "",)
    return languages


@lru_cache(maxsize=4096)
def choose(
    languages: tuple[str, ...], original: str | None, src: str, tgt: str | None
) -> tuple[int | None, int | None]:
    """The places of the source and the target. Their order in the unit plays no part."""
    first = (original or "").lower()
    names = sorted(filter(None, languages), key=lambda name: (name.lower() != first, name.lower()))
    ours = best_match(src, names)
    theirs = best_match(tgt, [name for name in names if name != ours]) if tgt else None
    return languages.index(ours) if ours else None, languages.index(theirs) if theirs else None
