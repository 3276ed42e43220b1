"""The edits that put translations into a unit, with the marks that ask for review."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from domainmt.formats.xliff import remarks
from domainmt.formats.xliff.remarks import Done
from domainmt.formats.xliff.units import Part, last_side
from domainmt.formats.xml.edits import Edit, Fragment
from domainmt.formats.xml.spacing import XML_SPACE
from domainmt.formats.xml.stream import child, local

_LEGACY_STATE = {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}


def with_targets(
    fragment: Fragment, parts: Sequence[Part], done: Done, gaps: Collection[Part]
) -> str:
    if local(fragment.element.tag) == "trans-unit":
        edits = _legacy_edits(fragment, parts, done, gaps)
        return fragment.edited([*edits, *remarks.legacy_remarks(fragment, parts, done)])
    ids = remarks.segment_ids(fragment.element, done)
    edits = _edits(fragment, done, ids)
    return fragment.edited([*remarks.remarks(fragment, parts, done, ids), *edits])


def _edits(fragment: Fragment, done: Done, ids: Mapping[Part, str]) -> Iterator[Edit]:
    for part, translation in done.items():
        mark = "domainmt:mt-repaired" if translation.repaired else "domainmt:mt"
        name = {"id": ids[part]} if part in ids and not part.holder.get("id") else {}
        yield fragment.set_attributes(part.holder, name | {"state": "translated", "subState": mark})
        if part.target is None:
            space = part.source.get(XML_SPACE)  # XLIFF wants it alike on both sides
            attributes = {"xml:space": space} if space else {}
            target = fragment.like(part.source, "target", translation.text, attributes)
            yield fragment.insert_after(part.source, target)
        else:
            yield fragment.set_inside(part.target, translation.text, {})


def _legacy_edits(
    fragment: Fragment, parts: Sequence[Part], done: Done, gaps: Collection[Part]
) -> Iterator[Edit]:
    unit = fragment.element
    records = {part.record.element: part.record for part in done if part.record}
    for element, record in records.items():
        yield fragment.set_attributes(element, record.machine_marks)
    # The target's state would also cover a person's segments, which a tool's own marks need not.
    marks = {} if records and len(done) < len(parts) else _LEGACY_STATE
    inside, last = _legacy_target(fragment, parts, done, gaps), last_side(unit)
    if local(last.tag) == "target":
        yield fragment.set_inside(last, inside, marks)
    else:
        space = {"xml:space": last.attrib[XML_SPACE]} if XML_SPACE in last.attrib else {}
        yield fragment.insert_after(last, fragment.like(last, "target", inside, space | marks))


def _legacy_target(
    fragment: Fragment, parts: Sequence[Part], done: Done, gaps: Collection[Part]
) -> str:
    unit, first = fragment.element, parts[0]
    if first.source is child(unit, "source"):
        return done[first].text
    # Sentences go into the marks that the target has, or else into a copy of <seg-source>.
    texts = {part: it.text for part, it in done.items()}
    if first.target is None:
        # One that is locked or withheld stays empty.
        texts = {part: "" for part in parts if part.record or part in gaps} | texts
    edits = [
        fragment.set_inside(part.source if part.target is None else part.target, text, {})
        for part, text in texts.items()
    ]
    return fragment.edited(edits, child(unit, "seg-source" if first.target is None else "target"))
