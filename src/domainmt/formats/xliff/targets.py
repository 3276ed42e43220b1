"""The edits that put translations into a unit, with the marks and notes that ask for review."""

from collections.abc import Iterator, Mapping, Sequence

from domainmt.formats.xliff.units import Part
from domainmt.formats.xml.edits import Edit, Fragment
from domainmt.formats.xml.spacing import XML_SPACE
from domainmt.formats.xml.stream import child, local
from domainmt.text.segment import Translation

_LEGACY_STATE = {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}

Done = Mapping[Part, Translation]  # whose text is markup


def with_targets(fragment: Fragment, parts: Sequence[Part], done: Done) -> str:
    notes = [_note(part, parts, it.note) for part, it in done.items() if it.note]
    notes = [*map(fragment.escape, notes)]
    if local(fragment.element.tag) == "trans-unit":
        return fragment.edited(_legacy_edits(fragment, parts, done, notes))
    return fragment.edited([*_notes(fragment, notes), *_edits(fragment, done)])


def _note(part: Part, parts: Sequence[Part], note: str) -> str:
    """A note belongs to the whole unit, so it names its segment if there are several."""
    segments = [other for other in parts if not other.is_ignorable]
    if len(segments) == 1:
        return note
    name = part.holder.get("id") if local(part.holder.tag) == "segment" else part.source.get("mid")
    return f"{note} (segment {name or segments.index(part) + 1})"


def _notes(fragment: Fragment, notes: list[str]) -> Iterator[Edit]:
    """XLIFF 2 allows one <notes>, after a unit's extensions and before its data and segments."""
    if not notes:
        return
    unit, marks = fragment.element, {"category": "domainmt", "appliesTo": "target"}
    markup = "".join(fragment.like(unit, "note", note, marks) for note in notes)
    if (holder := child(unit, "notes")) is None:
        later = [child(unit, name) for name in ("originalData", "segment", "ignorable")]
        first = next(element for element in unit if element in later)
        yield fragment.insert_before(first, fragment.like(unit, "notes", markup, {}))
    elif len(holder):
        yield fragment.insert_after(holder[-1], markup)
    else:
        yield fragment.set_inside(holder, markup, {})


def _edits(fragment: Fragment, done: Done) -> Iterator[Edit]:
    for part, translation in done.items():
        mark = "domainmt:mt-repaired" if translation.repaired else "domainmt:mt"
        yield fragment.set_attributes(part.holder, {"state": "translated", "subState": mark})
        if part.target is None:
            space = part.source.get(XML_SPACE)  # XLIFF wants it alike on both sides
            attributes = {"xml:space": space} if space else {}
            target = fragment.like(part.source, "target", translation.text, attributes)
            yield fragment.insert_after(part.source, target)
        else:
            yield fragment.set_inside(part.target, translation.text, {})


def _legacy_edits(
    fragment: Fragment, parts: Sequence[Part], done: Done, notes: list[str]
) -> Iterator[Edit]:
    unit = fragment.element
    records = {part.record.element: part.record for part in done if part.record}
    for element, record in records.items():
        yield fragment.set_attributes(element, record.machine_marks)
    # The target's state would also cover a person's segments, which a tool's own marks need not.
    marks = {} if records and len(done) < len(parts) else _LEGACY_STATE
    inside = _legacy_target(fragment, parts, done)
    sides = (child(unit, name) for name in ("target", "seg-source", "source"))
    last = next(element for element in sides if element is not None)
    if local(last.tag) == "target":
        yield fragment.set_inside(last, inside, marks)
    else:
        space = {"xml:space": last.attrib[XML_SPACE]} if XML_SPACE in last.attrib else {}
        yield fragment.insert_after(last, fragment.like(last, "target", inside, space | marks))
    for note in notes:
        yield fragment.insert_after(last, fragment.like(unit, "note", note, {"from": "domainmt"}))


def _legacy_target(fragment: Fragment, parts: Sequence[Part], done: Done) -> str:
    unit, first = fragment.element, parts[0]
    if first.source is child(unit, "source"):
        return done[first].text
    # Sentences go into the marks that the target has, or else into a copy of <seg-source>.
    texts = {part: it.text for part, it in done.items()}
    if first.target is None:
        texts = {part: "" for part in parts if part.record} | texts  # a locked one stays empty
    edits = [
        fragment.set_inside(part.source if part.target is None else part.target, text, {})
        for part, text in texts.items()
    ]
    return fragment.edited(edits, child(unit, "seg-source" if first.target is None else "target"))
