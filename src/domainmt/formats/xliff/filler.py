"""XLIFF 1.2 and 2.x: an untranslated segment gets a target, in a state that asks for review."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import IO
from xml.etree.ElementTree import Element

from domainmt.formats.encoding import encoding_of
from domainmt.formats.job import Gap, Job, Withheld
from domainmt.formats.saving import save
from domainmt.formats.xliff import sizes, units
from domainmt.formats.xliff.targets import with_targets
from domainmt.formats.xliff.units import Part
from domainmt.formats.xml import codes, inline
from domainmt.formats.xml.carrying import carried_xliff
from domainmt.formats.xml.edits import Fragment
from domainmt.formats.xml.fragments import read_fragments
from domainmt.formats.xml.inline import Code, Content
from domainmt.formats.xml.stream import DECLARATION, local
from domainmt.text.languages import language_tag
from domainmt.text.segment import Segment, Translation


def fill_xliff(job: Job, out: IO[bytes]) -> None:
    encoding = encoding_of(job.source, DECLARATION)
    save(job.fill(_pieces(job, encoding)), out, job.source, encoding, "xmlcharrefreplace")


def _pieces(job: Job, encoding: str) -> Iterator[str | Gap[str]]:
    for piece in read_fragments(job.source, encoding, units.LAYOUT):
        if isinstance(piece, str):
            yield piece
        elif local(piece.element.tag) not in units.LAYOUT.units:
            yield _container(job, piece)
        elif job.suits(*(languages := units.languages_of(piece.element, piece.parents))):
            yield _unit(job, carried_xliff(job, piece))
        else:  # in XLIFF 1.2, each <file> has its own languages
            job.pass_over(*languages)
            yield carried_xliff(job, piece).edited()


def _container(job: Job, fragment: Fragment) -> str:
    """A start tag, which gets the target language if it states only the source's."""
    element = fragment.element
    for source, target in (("srcLang", "trgLang"), ("source-language", "target-language")):
        if element.get(source) and not element.get(target) and job.suits(element.get(source), None):
            stated = {target: language_tag(job.tgt)}
            return fragment.edited([fragment.set_attributes(element, stated)])
    return fragment.edited()


def _unit(job: Job, fragment: Fragment) -> str | Gap[str]:
    unit, parents, file = fragment.element, fragment.parents, job.source.name
    locks, parts = units.Locks(unit, parents), [*units.parts_of(unit)]
    is_whole = len(parts) == 1  # else a line break at an end may be what parts two sentences
    todo: dict[Part, Content] = {}
    taken = 0  # characters of the unit's translation that are settled
    for part in parts:
        source, target = units.sides_of(part, unit, parents, file, fragment.spell, is_whole)
        locked = locks.follow(source)
        if part.is_ignorable or not source or units.is_blank(part.source):
            pass
        elif part.is_locked or units.is_locked(source, locked):
            job.counts["not translatable"] += 1
        elif _is_gap(part, unit, source, target):
            todo[part] = _frozen(source, locked, fragment)
            taken += len(inline.words_of(source)) - len(inline.words_of(todo[part]))
            continue
        else:
            job.counts["kept"] += 1
        taken += len(inline.words_of(target or source))
    if not todo:
        return fragment.edited()
    doc, limit = units.document_of(unit, parents), sizes.limit_of(unit, parents)
    rooms = sizes.shares(limit - taken, [*todo.values()]) if limit else [None] * len(todo)
    texts = map(codes.text_of, todo.values())
    segments = [Segment(text, doc, room) for text, room in zip(texts, rooms, strict=True)]
    return Gap(segments, partial(_filled, job, fragment, parts, todo))


def _is_gap(part: Part, unit: Element, source: Content, target: Content) -> bool:
    if part.status == "confirmed":
        return False
    return units.is_blank(part.target) or units.is_placeholder(part, unit, source, target)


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
    job: Job,
    fragment: Fragment,
    parts: list[Part],
    todo: dict[Part, Content],
    translations: Sequence[Translation],
) -> str:
    done = {}
    for (part, content), translation in zip(todo.items(), translations, strict=True):
        if not isinstance(translation, Withheld):
            translation = done[part] = codes.restore(translation, content, fragment.escape)
        job.count(translation)
    return with_targets(fragment, parts, done, todo.keys()) if done else fragment.edited()
