"""What XLIFF 1.2 and 2.x say about a unit: its languages, document and segments."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from xml.etree.ElementTree import Element

from domainmt.formats.xliff import tools
from domainmt.formats.xliff.status import Status, legacy_status, status
from domainmt.formats.xliff.tools import Record
from domainmt.formats.xml import inline
from domainmt.formats.xml.inline import Code, Content, Spelling
from domainmt.formats.xml.spacing import running
from domainmt.formats.xml.stream import XML_LANG, Layout, Parents, child, local

LAYOUT = Layout(
    "xliff", frozenset({"file", "body", "group", "bin-unit"}), frozenset({"unit", "trans-unit"})
)


@dataclass(frozen=True, eq=False)
class Part:
    """A segment, or the ignorable text between two."""

    holder: Element  # <segment>, <ignorable> or <trans-unit>
    source: Element
    target: Element | None
    status: Status
    record: Record | None = None

    @property
    def is_ignorable(self) -> bool:
        return local(self.holder.tag) == "ignorable"

    @property
    def is_locked(self) -> bool:
        """By a translation tool, which unlike translate="no" may lock a finished translation."""
        scopes = self.holder, self.target, self.record.element if self.record else None
        return any(tools.is_locked(scope) for scope in scopes if scope is not None)


def parts_of(unit: Element) -> Iterator[Part]:
    if local(unit.tag) == "trans-unit":
        yield from _legacy_parts(unit)
        return
    for holder in unit:
        source = child(holder, "source")
        if local(holder.tag) in ("segment", "ignorable") and source is not None:
            yield Part(holder, source, child(holder, "target"), status(holder, unit))


def _legacy_parts(unit: Element) -> Iterator[Part]:
    source, target = child(unit, "source"), child(unit, "target")
    records, stated = tools.records_of(unit), legacy_status(unit)
    sentences, translations = marked_segments(child(unit, "seg-source")), marked_segments(target)
    if sentences and (is_blank(target) or translations.keys() == sentences.keys()):
        for name, sentence in sentences.items():
            record = records.get(name) or records.get(None)
            yield Part(
                unit, sentence, translations.get(name), record.status if record else stated, record
            )
    elif source is not None:
        # The whole is confirmed only if each of its segments is.
        record = min(records.values(), key=lambda it: it.status == "confirmed", default=None)
        yield Part(unit, source, target, record.status if record else stated, record)


def sides_of(
    part: Part,
    unit: Element,
    parents: Parents,
    file: str,
    spell: Spelling | None = None,
    trim: bool = True,
) -> tuple[Content, Content]:
    """The source and the target, as running text."""

    def read(side: Element | None, *names: str) -> Content:
        content = () if side is None else inline.flatten(side, file, spell)
        around = (child(part.holder, name) for name in names)
        scopes = chain(around, (part.holder, unit), reversed(parents))
        return running(content, (scope for scope in scopes if scope is not None), trim)

    return read(part.source, "seg-source", "source"), read(part.target, "target", "source")


def is_placeholder(part: Part, unit: Element, source: Content, target: Content) -> bool:
    """Whether the target only stands in for a translation, as a tool's copy of the source."""
    if part.status != "new" and not inline.words_of(target).startswith("__"):
        return False
    text, copy = inline.aligned_texts(source, target)
    # Symfony puts two underscores before the source, or before the key that the unit is named by.
    keys = filter(None, (text, unit.get("resname"), unit.get("name")))
    return copy in [f"__{key}" for key in keys] or (part.status == "new" and copy == text)


def last_side(unit: Element) -> Element:
    """In XLIFF 1.2, what a new target, a note or a suggestion must follow."""
    sides = (child(unit, name) for name in ("target", "seg-source", "source"))
    return next(element for element in sides if element is not None)


def marked_segments(parent: Element | None) -> dict[str | None, Element]:
    """The segments that XLIFF 1.2 marks inside <seg-source> and <target>, by id."""
    inside = () if parent is None else parent.iter()
    return {mark.get("mid"): mark for mark in inside if mark.get("mtype") == "seg"}


def is_blank(target: Element | None) -> bool:
    if target is None:
        return True
    # Trados leaves its bookmarks in a segment that is empty.
    has_codes = any(element.get("mtype") != "x-sdl-location" for element in target)
    return not (has_codes or "".join(target.itertext()).strip())


def languages_of(unit: Element, parents: Parents) -> tuple[str | None, str | None]:
    """The stated source and target languages."""
    stated: dict[str, str] = {}
    for name in ("source", "target"):
        if (element := child(unit, name)) is not None:
            stated[f"{name}-language"] = element.get(XML_LANG, "")
    for parent in parents[:2]:
        stated |= parent.attrib
    source = stated.get("srcLang") or stated.get("source-language")
    return source or None, stated.get("trgLang") or stated.get("target-language") or None


def document_of(unit: Element, parents: Parents) -> str | None:
    for element in unit.iter():
        if element.get("context-type") == "sourcefile" and element.text:
            return element.text.strip()
    file = parents[:2][-1]
    return file.get("original") or file.get("id")


class Locks:
    """Follows translate="no" through a unit, where a marker may reach across segments."""

    def __init__(self, unit: Element, parents: Parents) -> None:
        stated = (element.get("translate") for element in (unit, *reversed(parents)))
        self._spans: dict[object, bool] = {unit: next(filter(None, stated), "yes") == "no"}

    def follow(self, content: Content) -> list[bool]:
        """Whether each item is locked. Give it the unit's parts in order."""
        locked = []
        for item in content:
            if isinstance(item, Code) and item.role == "open":
                protected = "no" if item.element.get("mtype") == "protected" else None
                if stated := item.element.get("translate", protected):
                    self._spans[item.link] = stated == "no"
            locked.append(next(reversed(self._spans.values())))
            if isinstance(item, Code) and item.role == "close":
                self._spans.pop(item.link, None)
        return locked


def is_locked(content: Content, locked: list[bool]) -> bool:
    """Whether something is locked, and no text is left to translate."""
    free = (item for item, lock in zip(content, locked, strict=True) if not lock)
    return any(locked) and not any(isinstance(item, str) and item.strip() for item in free)
