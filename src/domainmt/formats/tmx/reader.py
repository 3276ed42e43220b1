"""TMX translation memories, versions 1.1 to 1.4."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import groupby
from xml.etree.ElementTree import Element

from domainmt.formats import limits
from domainmt.formats.base import Request, Source
from domainmt.formats.direction import lacking
from domainmt.formats.xml import inline
from domainmt.formats.xml.stream import XML_LANG, Layout, local, read_units
from domainmt.text.languages import best_match
from domainmt.text.pair import Pair

LAYOUT = Layout("tmx", frozenset({"body"}), frozenset({"header", "tu"}))
TOOL = "domainmt"  # the creationtool of machine output

_DOCUMENT = re.compile(r"(x-|txt::|att::)?(source-?)?(doc(ument)?(-?id|\. no\.)?|file(-?name)?)")
_LABEL = re.compile(r"(x-|txt::|att::)?domain")
_NOTHING = Element("nothing")
_pair = partial(tuple.__new__, Pair)  # Pair(), without its Python frame


def read_tmx(source: Source, request: Request) -> Iterator[Pair]:
    original, stated, found = None, set[str](), False
    for run, _ in read_units(source, LAYOUT):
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
                yield from _pairs(list(units), src, tgt, request.skipped, source.name)
    if stated and not found:
        raise lacking(stated, request, source.name)


def _pairs(
    units: list[Element], src: int, tgt: int | None, skipped: Counter[str], file: str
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
        if len(source) or len(target):
            sides = inline.flatten(source, file), inline.flatten(target, file)
            text, translation = inline.aligned_texts(*sides)
        elif len(text) + len(translation) > limits.MAX_SEGMENT:
            limits.check_segment(max(text, translation, key=len), file)
        if not text:
            skipped["empty"] += 1
        elif not translation and tgt is not None:
            skipped["untranslated"] += 1
        elif theirs.get("creationtool") == TOOL and theirs.get("changeid") is None:
            skipped["machine translated"] += 1
        elif has_properties or len(ours) > 1:
            yield _pair((text, translation, *describe(unit, ours)))
        else:
            yield _pair((text, translation, None, None))


def languages_of(unit: Element) -> tuple[str, ...]:
    """The language of each which is empty for notes and properties."""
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


def describe(unit: Element, variant: Element) -> tuple[str | None, str | None]:
    """The document and the domain, from the properties of the source variant or of its unit."""
    doc = label = None
    for item in variant[:] + unit[:]:
        if kind := item.get("type"):
            meaning = _meaning(kind)
            if meaning == "document" and not doc:
                doc = (item.text or "").strip() or None
            elif meaning == "label" and not label:
                label = (item.text or "").strip() or None
    return doc, label


@lru_cache(maxsize=1024)
def _meaning(kind: str) -> str | None:
    name = kind.lower().removesuffix(":singlestring").replace("_", "-")
    return "document" if _DOCUMENT.fullmatch(name) else "label" if _LABEL.fullmatch(name) else None
