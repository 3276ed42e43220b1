"""How far a segment's translation has come, by XLIFF's own attributes."""

from typing import Literal
from xml.etree.ElementTree import Element

from domainmt.formats.xml.origins import is_machine
from domainmt.formats.xml.stream import child

# Nobody has touched a `new` target. A `translated` one has nothing said against it, and a
# `confirmed` one has a person's word for it, even if it is empty.
Status = Literal["new", "draft", "machine", "rejected", "translated", "confirmed"]

MATCHES = "{urn:oasis:names:tc:xliff:matches:2.0}"
_NOTHING = Element("nothing")


def legacy_status(unit: Element) -> Status:
    """Of a <trans-unit> in XLIFF 1.2."""
    target = child(unit, "target")
    target = _NOTHING if target is None else target
    state, qualifier = target.get("state", ""), target.get("state-qualifier", "")
    if "rejected" in state + qualifier:
        return "rejected"
    if unit.get("approved") == "yes" or state in ("final", "signed-off", "reviewed"):
        return "confirmed"
    if is_machine(qualifier) or is_machine(state):
        return "machine"
    if state in ("new", "needs-translation", "initial"):
        return "new"
    if _is_draft(state):
        return "draft"
    if not state:
        suggestions = unit.findall(unit.tag.removesuffix("trans-unit") + "alt-trans")
        if _repeats(target, [it for it in suggestions if is_machine(it.get("origin"))]):
            return "machine"
        if qualifier in ("id-match", "tm-suggestion") or _is_draft(qualifier):
            return "draft"
    doubted = unit.get("approved") == "no" or target.get("equiv-trans") == "no"
    return "draft" if doubted else "translated"


def status(segment: Element, unit: Element) -> Status:
    """Of a <segment> in XLIFF 2. Many tools state nothing, though that formally means `initial`."""
    state, substate = segment.get("state", ""), segment.get("subState", "")
    if "rejected" in substate.lower():
        return "rejected"
    if state in ("final", "reviewed"):
        return "confirmed"
    if state == "initial":
        return "new"
    if is_machine(substate):
        return "machine"
    if not state and (target := child(segment, "target")) is not None:
        matches = unit.findall(f"{MATCHES}matches/{MATCHES}match[@type='mt']")
        if _repeats(target, matches):
            return "machine"
    return "draft" if _is_draft(state + substate) else "translated"


def _is_draft(custom: str) -> bool:
    return any(word in custom.lower() for word in ("draft", "fuzzy", "needs-", "pretranslated"))


def _repeats(target: Element, suggestions: list[Element]) -> bool:
    """Whether the target is a suggestion, taken over as it was."""
    copies = (copy for suggestion in suggestions for copy in suggestion.findall(target.tag))
    return any("".join(copy.itertext()) == "".join(target.itertext()) for copy in copies)
