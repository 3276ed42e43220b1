"""XLIFF 1.2 and 2.x: an untranslated segment gets a target, in a state that asks for review."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import IO

from domainmt.formats.encoding import encoding_of
from domainmt.formats.job import Gap, Job
from domainmt.formats.saving import save
from domainmt.formats.xliff import units as xliff_units
from domainmt.formats.xliff.units import Part
from domainmt.formats.xml import codes, inline
from domainmt.formats.xml.edits import Edit, Fragment
from domainmt.formats.xml.fragments import read_fragments
from domainmt.formats.xml.inline import Code, Content
from domainmt.formats.xml.stream import DECLARATION, child, local
from domainmt.text.segment import Segment, Translation

_XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_LEGACY_STATE = {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}
_REPAIRED = "Repaired machine translation: check its tags, placeholders and length."


def fill_xliff(job: Job, out: IO[bytes]) -> None:
    encoding = encoding_of(job.source, DECLARATION)
    save(job.fill(_pieces(job, encoding)), out, job.source, encoding, "xmlcharrefreplace")


def _pieces(job: Job, encoding: str) -> Iterator[str | Gap[str]]:
    for piece in read_fragments(job.source, encoding, xliff_units.LAYOUT):
        if isinstance(piece, str):
            yield piece
        elif local(piece.element.tag) not in xliff_units.LAYOUT.units:
            yield _container(job, piece)
        elif job.suits(*(languages := xliff_units.languages_of(piece.element, piece.parents))):
            yield _unit(job, piece)
        else:  # in XLIFF 1.2, each <file> has its own languages
            job.pass_over(*languages)
            yield piece.edited()


def _container(job: Job, fragment: Fragment) -> str:
    """A start tag, which gets the target language if it states only the source's."""
    element = fragment.element
    for source, target in (("srcLang", "trgLang"), ("source-language", "target-language")):
        if element.get(source) and not element.get(target) and job.suits(element.get(source), None):
            return fragment.edited([fragment.set_attributes(element, {target: job.tgt})])
    return fragment.edited()


def _unit(job: Job, fragment: Fragment) -> str | Gap[str]:
    unit, file = fragment.element, job.source.name
    locks = xliff_units.Locks(unit, fragment.parents)
    todo: dict[Part, Content] = {}
    for part in xliff_units.parts_of(unit):
        content = inline.flatten(part.source, file, fragment.spell)
        locked = locks.follow(content)
        if part.is_ignorable or xliff_units.is_blank(part.source):
            continue
        if xliff_units.is_locked(content, locked):
            job.counts["not translatable"] += 1
        elif _is_untranslated(part, content, file):
            todo[part] = _frozen(content, locked, fragment)
        else:
            job.counts["kept"] += 1
    if not todo:
        return fragment.edited()
    doc = xliff_units.document_of(unit, fragment.parents)
    segments = [Segment(codes.text_of(content), doc) for content in todo.values()]
    return Gap(segments, partial(_filled, job, fragment, todo))


def _is_untranslated(part: Part, source: Content, file: str) -> bool:
    """Tools leave a target out, leave it empty, or copy the source into it and call it new."""
    if part.target is None or xliff_units.is_blank(part.target):
        return part.state not in ("final", "signed-off", "reviewed")
    text, translation = inline.aligned_texts(source, inline.flatten(part.target, file))
    return part.is_new and text == translation


def _frozen(content: Content, locked: list[bool], fragment: Fragment) -> Content:
    """The content with locked text as a lone code, which takes in the marks around it."""
    result: list[str | Code] = []
    for item, lock in zip(content, locked, strict=True):
        if isinstance(item, str):
            result.append(
                Code("lone", fragment.element, None, fragment.escape(item)) if lock else item
            )
            continue
        match result[-2:]:
            case [Code("open", element, link) as opening, Code("lone") as inside] if (
                lock and item.role == "close" and item.link == link
            ):
                markup = opening.markup + inside.markup + item.markup
                result[-2:] = [Code("lone", element, None, markup)]
            case _:
                result.append(item)
    return result


def _filled(
    job: Job, fragment: Fragment, todo: dict[Part, Content], translations: Sequence[Translation]
) -> str:
    done = {}
    for (part, content), translation in zip(todo.items(), translations, strict=True):
        done[part] = codes.restore(translation, content, fragment.escape)
        job.count(done[part])
    is_legacy = local(fragment.element.tag) == "trans-unit"
    return fragment.edited((_legacy_edits if is_legacy else _edits)(fragment, done))


def _edits(fragment: Fragment, done: dict[Part, Translation]) -> Iterator[Edit]:
    for part, translation in done.items():
        mark = xliff_units.MACHINE_SUBSTATE + ("-repaired" if translation.repaired else "")
        yield fragment.set_attributes(part.holder, {"state": "translated", "subState": mark})
        if part.target is None:
            space = part.source.get(_XML_SPACE)  # XLIFF wants it alike on both sides
            attributes = {"xml:space": space} if space else {}
            target = fragment.like(part.source, "target", translation.text, attributes)
            yield fragment.insert_after(part.source, target)
        else:
            yield fragment.set_inside(part.target, translation.text, {})


def _legacy_edits(fragment: Fragment, done: dict[Part, Translation]) -> Iterator[Edit]:
    unit, first = fragment.element, next(iter(done))
    source, target, segmented = first.source, child(unit, "target"), child(unit, "seg-source")
    if source is child(unit, "source"):
        inside = done[first].text
    else:
        # Sentences go into the marks that the target has, or else into a copy of <seg-source>.
        edits = [
            fragment.set_inside(part.source if part.target is None else part.target, it.text, {})
            for part, it in done.items()
        ]
        inside = fragment.edited(edits, within=segmented if first.target is None else target)
    last = next(element for element in (target, segmented, source) if element is not None)
    if target is None:
        yield fragment.insert_after(last, fragment.like(last, "target", inside, _LEGACY_STATE))
    else:
        yield fragment.set_inside(target, inside, _LEGACY_STATE)
    if any(translation.repaired for translation in done.values()):
        note = fragment.like(unit, "note", _REPAIRED, {"from": "domainmt"})
        yield fragment.insert_after(last, note)
