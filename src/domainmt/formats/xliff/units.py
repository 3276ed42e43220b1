"""What XLIFF 1.2 and 2.x say about a unit: its languages, document and segments."""

from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from domainmt.formats.xml.inline import Code, Content
from domainmt.formats.xml.stream import XML_LANG, Layout, Parents, child, local

LAYOUT = Layout(
    "xliff", frozenset({"file", "body", "group", "bin-unit"}), frozenset({"unit", "trans-unit"})
)
MACHINE_SUBSTATE = "domainmt:mt"


@dataclass(frozen=True)
class Part:
    """A segment, or the ignorable text between two."""

    holder: Element  # <segment>, <ignorable> or <trans-unit>
    source: Element
    target: Element | None
    state: str

    @property
    def is_ignorable(self) -> bool:
        return local(self.holder.tag) == "ignorable"

    @property
    def is_new(self) -> bool:
        return self.state in ("initial", "new", "needs-translation")


def parts_of(unit: Element) -> Iterator[Part]:
    if local(unit.tag) == "trans-unit":
        yield from _legacy_parts(unit)
        return
    for holder in unit:
        source = child(holder, "source")
        if local(holder.tag) in ("segment", "ignorable") and source is not None:
            yield Part(holder, source, child(holder, "target"), holder.get("state", ""))


def _legacy_parts(unit: Element) -> Iterator[Part]:
    source, target = child(unit, "source"), child(unit, "target")
    state = "" if target is None else target.get("state", "")
    sentences, translations = marked_segments(child(unit, "seg-source")), marked_segments(target)
    if sentences and (is_blank(target) or translations.keys() == sentences.keys()):
        for name, sentence in sentences.items():
            yield Part(unit, sentence, translations.get(name), state)
    elif source is not None:
        yield Part(unit, source, target, state)


def marked_segments(parent: Element | None) -> dict[str | None, Element]:
    """The segments that XLIFF 1.2 marks inside <seg-source> and <target>, by id."""
    inside = () if parent is None else parent.iter()
    return {mark.get("mid"): mark for mark in inside if mark.get("mtype") == "seg"}


def is_blank(target: Element | None) -> bool:
    return target is None or not (len(target) or (target.text or "").strip())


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
