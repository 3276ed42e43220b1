"""An XML unit is carried over from an existing output whole, with its state and its notes."""

from collections.abc import Hashable, Iterator
from xml.etree.ElementTree import Element

from domainmt.formats.job import Job, Unit
from domainmt.formats.xml.edits import Fragment
from domainmt.formats.xml.stream import child, local

_NOTES = ("note", "comment")  # the second is memoQ's


def carried_xliff(job: Job, fragment: Fragment) -> Fragment:
    """The unit to go on with: the existing output's if that has work in it, else this one."""
    unit, file = fragment.element, fragment.parents[:2][-1]
    sources, targets = (list(_sides(unit, name)) for name in ("source", "target"))
    states = {element.get("state") for element in (unit, *unit, *targets)}
    is_copy = bool(states & {"new", "initial", "needs-translation"}) and (
        _text(targets) == _text(sources)
    )
    key = local(unit.tag), file.get("original") or file.get("id"), unit.get("id"), _codes(sources)
    return _carried(job, fragment, sources, bool(_text(targets)) and not is_copy, key)


def carried_tmx(job: Job, fragment: Fragment, src: int | None) -> Fragment:
    """The same for TMX, where a variant in any other language is a translation."""
    unit = fragment.element
    source = None if src is None else child(unit[src], "seg")
    sources = [] if source is None else [source]
    others = [seg for seg in unit.iter() if local(seg.tag) == "seg" and seg is not source]
    key = unit.get("tuid"), _codes(sources)
    return _carried(job, fragment, sources, bool(_text(others)), key)


def _carried(
    job: Job, fragment: Fragment, sources: list[Element], is_translated: bool, key: Hashable
) -> Fragment:
    notes = frozenset(_text([it]) for it in fragment.element.iter() if local(it.tag) in _NOTES)
    return job.carry(Unit(_text(sources), fragment, is_translated, key, notes=notes)) or fragment


def _sides(unit: Element, name: str) -> Iterator[Element]:
    for holder in (unit, *(part for part in unit if local(part.tag) in ("segment", "ignorable"))):
        if (side := child(holder, name)) is not None:
            yield side


def _text(elements: list[Element]) -> str:
    """Whatever the indentation and the segmentation, which a reviewer's tool may change."""
    return " ".join("".join(text for element in elements for text in element.itertext()).split())


def _codes(sources: list[Element]) -> tuple[tuple[str, str | None], ...]:
    codes = (code for source in sources for code in source.iter() if code is not source)
    return tuple((local(code.tag), code.get("id")) for code in codes if local(code.tag) != "mrk")
