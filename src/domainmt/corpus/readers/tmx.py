"""TMX translation memories, versions 1.1 to 1.4."""

import re
from collections.abc import Iterator
from functools import lru_cache
from xml.etree.ElementTree import Element

from domainmt.corpus import limits
from domainmt.corpus.languages import best_match
from domainmt.corpus.pair import Pair
from domainmt.corpus.readers import inline
from domainmt.corpus.readers.base import Request, Source
from domainmt.corpus.readers.direction import lacking
from domainmt.corpus.readers.xml_stream import XML_LANG, Layout, child, local, read_units

LAYOUT = Layout("tmx", frozenset({"body"}), frozenset({"header", "tu"}))
MACHINE_PROPERTY = "x-domainmt"

_DOCUMENT = re.compile(r"(x-|txt::|att::)?(source-?)?(doc(ument)?(-?id|\. no\.)?|file(-?name)?)")
_LABEL = re.compile(r"(x-|txt::|att::)?domain")
_NO_SEGMENT = Element("seg")


def read_tmx(source: Source, request: Request) -> Iterator[Pair]:
    file, skipped = source.name, request.skipped
    original, stated, found = None, set[str](), False
    # Nearly all units list the same languages in the same order, so each choice is made once.
    choices: dict[tuple[str, ...], tuple[int | None, int | None]] = {}
    for unit, _ in read_units(source, LAYOUT):
        if local(unit.tag) == "header":
            original = unit.get("srclang")
            continue
        languages = languages_of(unit)
        if (choice := choices.get(languages)) is None:
            if len(choices) > 10_000:
                choices.clear()
            choice = choices[languages] = choose(languages, original, request.src, request.tgt)
            stated.update(filter(None, languages))
        src, tgt = choice
        if src is None or (tgt is None and request.tgt):
            skipped["other languages" if src is None else "untranslated"] += 1
            continue
        found = True
        ours, theirs = unit[src], _NO_SEGMENT if tgt is None else unit[tgt]
        doc = label = None
        if "" in languages or len(ours) > 1:
            doc, label = describe(unit, ours)
        texts = _texts(ours, theirs, file)
        if tgt is not None and len(theirs) > 1 and _is_machine_output(theirs):
            skipped["machine translated"] += 1
        elif not texts[0]:
            skipped["empty"] += 1
        elif tgt is not None and not texts[1]:
            skipped["untranslated"] += 1
        else:
            yield Pair(*texts, doc, label)
    if stated and not found:
        raise lacking(stated, request, file)


def languages_of(unit: Element) -> tuple[str, ...]:
    """The language of each child, which is empty for notes and properties."""
    return tuple(
        [
            (item.get(XML_LANG) or item.get("lang", "")) if item.tag.endswith("tuv") else ""
            for item in unit
        ]
    )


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
    found: dict[str | None, str] = {}
    for item in (*variant, *unit):
        if (kind := item.get("type")) and item.text:
            found.setdefault(_meaning(kind), item.text.strip())
    return found.get("document") or None, found.get("label") or None


@lru_cache(maxsize=1024)
def _meaning(kind: str) -> str | None:
    name = kind.lower().removesuffix(":singlestring").replace("_", "-")
    return "document" if _DOCUMENT.fullmatch(name) else "label" if _LABEL.fullmatch(name) else None


def segment_of(variant: Element) -> Element:
    segment = variant.find("seg")
    if segment is None:
        segment = child(variant, "seg")
    return _NO_SEGMENT if segment is None else segment


def _texts(ours: Element, theirs: Element, file: str) -> tuple[str, str]:
    source, target = segment_of(ours), segment_of(theirs)
    if len(source) or len(target):
        return inline.aligned_texts(inline.flatten(source, file), inline.flatten(target, file))
    src, tgt = source.text or "", target.text or ""
    if len(src) + len(tgt) > limits.MAX_SEGMENT:
        limits.check_segment(max(src, tgt, key=len), file)
    return src, tgt


def _is_machine_output(variant: Element) -> bool:
    """Whether domainmt wrote it, and nobody has changed it since."""
    marked = any(item.get("type") == MACHINE_PROPERTY for item in variant)
    return marked and "changeid" not in variant.attrib
