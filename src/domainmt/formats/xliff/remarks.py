"""What a unit tells its reviewer: flags as notes, and the quality and a stored pair as matches."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from xml.etree.ElementTree import Element

from domainmt.formats.notes import MARK, Notes, nearest
from domainmt.formats.xliff.status import MATCHES
from domainmt.formats.xliff.units import Part, last_side
from domainmt.formats.xml.edits import Edit, Fragment
from domainmt.formats.xml.inline import NEUTRAL_TAG
from domainmt.formats.xml.stream import child, local
from domainmt.text.segment import Translation

_TOOL, _MEMORY = "domainmt", "domainmt memory"

Done = Mapping[Part, Translation]  # whose text is markup


def legacy_remarks(fragment: Fragment, parts: Sequence[Part], done: Done) -> Iterator[Edit]:
    """For XLIFF 1.2. Those about an earlier translation of the same segments are taken out."""
    unit, marks = fragment.element, {"from": _TOOL}
    new = [fragment.like(unit, "note", note, marks) for note in _notes(fragment, parts, done)]
    mids = {part: part.source.get("mid") for part in done}
    for part, translation in done.items():
        for origin, rate, sides in () if part.record else _matches(fragment, part, translation):
            stated = {"match-quality": rate, "origin": origin}
            stated |= {"mid": mid} if (mid := mids[part]) else {}
            new.append(fragment.like(unit, "alt-trans", sides, stated))
    for markup in new:
        yield fragment.insert_after(last_side(unit), markup)
    for item in unit:
        is_match = item.get("origin") in (_TOOL, _MEMORY) and item.get("mid") in mids.values()
        if is_match or _is_outdated(item, parts, done):
            yield fragment.remove(item)


def segment_ids(unit: Element, done: Done) -> dict[Part, str]:
    """A match of XLIFF 2 refers to its segment's id, so a segment that has none is given one."""
    taken = {element.get("id") for element in unit.iter()}
    free = (name for number in count(1) if (name := f"s{number}") not in taken)
    matched = (part for part, it in done.items() if it.quality is not None or it.matches)
    return {part: part.holder.get("id") or next(free) for part in matched}


def remarks(
    fragment: Fragment, parts: Sequence[Part], done: Done, ids: Mapping[Part, str]
) -> Iterator[Edit]:
    """For XLIFF 2, where a unit has one <mtc:matches>, then one <notes>, and then its segments."""
    unit, holder = fragment.element, fragment.element.find(f"{MATCHES}matches")
    declaration = f' xmlns:mtc="{MATCHES[1:-1]}"'
    is_declared = holder is None or fragment.spell(holder)[0].startswith("<mtc:")
    own = "" if is_declared else declaration
    data = child(unit, "originalData")  # what the codes refer to, which a match has to itself
    codes = "" if data is None else "".join(fragment.spell(data))
    new = [
        f'<mtc:match{own} ref="#{name}" origin="{origin}" '
        + (
            f'type="mt" matchQuality="{rate}">{codes}'
            if origin == _TOOL
            else f'similarity="{rate}">'
        )
        + f"{sides}</mtc:match>"
        for part, name in ids.items()
        for origin, rate, sides in _matches(fragment, part, done[part])
    ]
    if holder is not None:
        refs = {f"#{part.holder.get('id')}" for part in done}
        old = [
            it for it in holder if it.get("origin") in (_TOOL, _MEMORY) and it.get("ref") in refs
        ]
        yield from _renewed(fragment, holder, old, new)
    elif new:
        markup = f"<mtc:matches{declaration}>{''.join(new)}</mtc:matches>"
        yield fragment.insert_before(unit[0], markup)

    marks = {"category": _TOOL, "appliesTo": "target"}
    new = [fragment.like(unit, "note", note, marks) for note in _notes(fragment, parts, done)]
    if (holder := child(unit, "notes")) is not None:
        old = [note for note in holder if _is_outdated(note, parts, done)]
        yield from _renewed(fragment, holder, old, new)
    elif new:
        later = [child(unit, name) for name in ("originalData", "segment", "ignorable")]
        first = next(element for element in unit if element in later)
        yield fragment.insert_before(first, fragment.like(unit, "notes", "".join(new), {}))


def _renewed(
    fragment: Fragment, holder: Element, old: list[Element], new: list[str]
) -> Iterator[Edit]:
    """Swap some children of an element that may not be left empty."""
    if old and len(old) == len(holder) and not new:
        yield fragment.remove(holder)
    elif len(holder):
        yield from map(fragment.remove, old)
        yield from (fragment.insert_after(holder[-1], markup) for markup in new)
    elif new:
        yield fragment.set_inside(holder, "".join(new), {})


def _matches(
    fragment: Fragment, part: Part, translation: Translation
) -> Iterator[tuple[str, str, str]]:
    """The origin, the percentage and the two sides of each."""

    def sides(source: str, target: str) -> str:
        pair = ("source", source), ("target", target)
        return "".join(fragment.like(fragment.element, name, text, {}) for name, text in pair)

    if translation.quality is not None:
        source = fragment.spell(part.source)[1]
        yield _TOOL, f"{translation.quality * 100:.0f}", sides(source, translation.text)
    if near := nearest(translation):
        texts = (fragment.escape(NEUTRAL_TAG.sub("", text)) for text in (near.src, near.tgt))
        yield _MEMORY, f"{near.similarity * 100:.0f}", sides(*texts)


def _notes(fragment: Fragment, parts: Sequence[Part], done: Done) -> Iterator[str]:
    """Trados, memoQ and Phrase have matches of their own kind, so there the note says it all."""
    for part, translation in done.items():
        notes = Notes.of(translation)
        if text := "; ".join(notes.phrases) if part.record else notes.check:
            yield fragment.escape(f"{MARK} {text}{_whose(part, parts)}")


def _whose(part: Part, parts: Sequence[Part]) -> str:
    """A note belongs to the whole unit, so it names its segment if there are several."""
    segments = [other for other in parts if not other.is_ignorable]
    if len(segments) == 1:
        return ""
    name = part.holder.get("id") if local(part.holder.tag) == "segment" else part.source.get("mid")
    return f" (segment {name or segments.index(part) + 1})"


def _is_outdated(note: Element, parts: Sequence[Part], done: Done) -> bool:
    text = note.text or ""
    is_ours = _TOOL in (note.get("from"), note.get("category")) and text.startswith(MARK)
    return is_ours and text.endswith(tuple(_whose(part, parts) for part in done))
