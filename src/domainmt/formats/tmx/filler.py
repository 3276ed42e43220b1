"""TMX: a unit that lacks the target language gets a variant in it."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import IO
from xml.etree.ElementTree import Element

from domainmt.formats.encoding import encoding_of
from domainmt.formats.job import Gap, Job
from domainmt.formats.notes import MARK, Notes, status_of
from domainmt.formats.saving import save
from domainmt.formats.tmx import reader as tmx
from domainmt.formats.tmx.properties import TOOL, properties_of
from domainmt.formats.xml import codes, inline
from domainmt.formats.xml.carrying import carried_tmx
from domainmt.formats.xml.edits import Fragment
from domainmt.formats.xml.fragments import read_fragments
from domainmt.formats.xml.spacing import running
from domainmt.formats.xml.stream import DECLARATION, XML_LANG, child, local
from domainmt.text.languages import best_match, language_tag, missing_language
from domainmt.text.segment import Segment, Translation

# Translation tools know machine output by this creationid, and give it a penalty.
_MARKS = {"creationtool": TOOL, "creationid": "MT!"}
_PROPERTY = f"x-{TOOL}"


def fill_tmx(job: Job, out: IO[bytes]) -> None:
    encoding = encoding_of(job.source, DECLARATION)
    save(job.fill(_pieces(job, encoding)), out, job.source, encoding, "xmlcharrefreplace")


def _pieces(job: Job, encoding: str) -> Iterator[str | Gap[str]]:
    original, stated, language = None, set[str](), language_tag(job.tgt)
    for piece in read_fragments(job.source, encoding, tmx.LAYOUT):
        if isinstance(piece, str):
            yield piece
        elif local(piece.element.tag) == "tu":
            src, _ = tmx.choose(tmx.languages_of(piece.element), original, job.src, job.tgt)
            piece = carried_tmx(job, piece, src)
            languages = tmx.languages_of(piece.element)
            stated.update(filter(None, languages))
            src, tgt = tmx.choose(languages, original, job.src, job.tgt)
            language = language if tgt is None else _tag(languages[tgt])
            yield _unit(job, piece, src, tgt, language)
        else:
            original = piece.element.get("srclang", original)
            yield piece.edited()
    if stated and not best_match(job.src, stated):
        raise missing_language(job.src, stated, job.source.name)


def _tag(stated: str) -> str:
    """The target language as this file spells it, if that is a BCP 47 tag."""
    tag = language_tag(stated)
    return stated if stated.lower() == tag.lower() else tag


def _unit(
    job: Job, fragment: Fragment, src: int | None, tgt: int | None, language: str
) -> str | Gap[str]:
    unit = fragment.element
    source = None if src is None else child(unit[src], "seg")
    target = None if tgt is None else child(unit[tgt], "seg")
    if target is not None and (len(target) or (target.text or "").strip()):
        job.counts["kept"] += 1
    elif src is None or source is None:
        job.counts["no source text"] += 1
    elif len(source) or (source.text or "").strip():
        content = inline.flatten(source, job.source.name, fragment.spell)
        content = running(content, (source, unit[src], unit, *fragment.parents[::-1]))
        segment = Segment(codes.text_of(content), properties_of(unit, unit[src]).get("document"))
        variant = None if tgt is None else unit[tgt]
        write = partial(_filled, job, fragment, content, unit[src], variant, language)
        return Gap([segment], write, fragment.edited)
    return fragment.edited()


def _filled(
    job: Job,
    fragment: Fragment,
    content: inline.Content,
    source: Element,
    target: Element | None,
    language: str,
    translations: Sequence[Translation],
) -> str:
    translation = codes.restore(translations[0], content, fragment.escape)
    job.count(translation)
    remarks = "".join(_remarks(fragment, source, translation))
    inside = remarks + fragment.like(source, "seg", translation.text, {})
    if target is None:
        marks = {"xml:lang" if XML_LANG in source.attrib else "lang": language} | _MARKS
        variant = fragment.like(source, "tuv", inside, marks)
        return fragment.edited([fragment.insert_after(fragment.element[-1], variant)])
    # Whoever last changed the empty variant must not pass for the author of its text.
    marks = _MARKS | {"changeid": "MT!"} if target.get("changeid") else _MARKS
    earlier = [fragment.remove(item) for item in target if _is_our_remark(item)]
    if (segment := child(target, "seg")) is None:
        inside = fragment.edited(earlier, target) + inside
        return fragment.edited([fragment.set_inside(target, inside, marks)])
    return fragment.edited(
        [
            *earlier,
            fragment.set_attributes(target, marks),
            fragment.insert_before(segment, remarks),
            fragment.set_inside(segment, translation.text, {}),
        ]
    )


def _remarks(fragment: Fragment, source: Element, translation: Translation) -> Iterator[str]:
    notes = Notes.of(translation)
    properties = {"": status_of(translation), "-quality": notes.quality, "-match": notes.match}
    for name, text in properties.items():
        if text:
            yield fragment.like(source, "prop", fragment.escape(text), {"type": _PROPERTY + name})
    if translation.note:
        yield fragment.like(source, "note", fragment.escape(translation.note), {})


def _is_our_remark(item: Element) -> bool:
    """About an earlier translation, which a reviewer has since emptied."""
    is_note = local(item.tag) == "note" and (item.text or "").startswith(MARK)
    return is_note or item.get("type", "").startswith(_PROPERTY)
