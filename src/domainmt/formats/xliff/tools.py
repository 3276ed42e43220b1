"""Trados, memoQ and Phrase, which keep a segment's status and lock in attributes of their own."""

from collections.abc import Mapping
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from domainmt.formats.xliff.status import Status
from domainmt.formats.xml.origins import is_machine
from domainmt.formats.xml.stream import local

TRADOS = "{http://sdl.com/FileTypes/SdlXliff/1.0}"
MEMOQ = "{MQXliff}"
PHRASE = "{http://www.memsource.com/mxlf/2.0}"

# Any other value, such as PreTranslated or PartiallyEdited, is a draft.
_TRADOS: dict[str, Status] = {
    "Unspecified": "new",
    **dict.fromkeys(("Translated", "ApprovedTranslation", "ApprovedSignOff"), "confirmed"),
    **dict.fromkeys(("RejectedTranslation", "RejectedSignOff"), "rejected"),
}
_MEMOQ: dict[str, Status] = {
    "NotStarted": "new",
    "MachineTranslated": "machine",
    "Rejected": "rejected",
    **dict.fromkeys(
        ("ManuallyConfirmed", "Reviewer1Confirmed", "Reviewer2Confirmed", "Proofread"), "confirmed"
    ),
}


@dataclass(frozen=True)
class Record:
    """What a tool says about a segment. It outranks XLIFF's state, which the tool leaves stale."""

    element: Element
    status: Status
    machine_marks: Mapping[str, str]  # the attributes that make it a machine's draft


def records_of(unit: Element) -> dict[str | None, Record]:
    """By the `mid` of each segment's mark, or under None if the record is for the whole unit."""
    if (segments := unit.find(f"{TRADOS}seg-defs")) is not None:
        # The halves of a split segment have the id "7 a", which their marks must escape.
        return {it.get("id", "").replace(" ", "_x0020_"): _trados(it) for it in segments}
    if f"{MEMOQ}status" in unit.attrib:
        return {None: _memoq(unit)}
    if f"{PHRASE}confirmed" in unit.attrib or is_machine(unit.get(f"{PHRASE}trans-origin")):
        return {None: _phrase(unit)}
    return {}


def is_locked(element: Element) -> bool:
    """Each tool has an attribute `locked`, in its own namespace."""
    stated = (value for name, value in element.items() if local(name) == "locked")
    return next(stated, "").lower() in ("true", "locked", "yes", "1")


def _trados(segment: Element) -> Record:
    status = _TRADOS.get(segment.get("conf", "Unspecified"), "draft")
    if status in ("new", "draft") and is_machine(segment.get("origin")):
        status = "machine"
    marks = {"conf": "Draft", "origin": "mt", "origin-system": "domainmt"}
    return Record(segment, status, marks | _no_match(segment, "percent"))


def _memoq(unit: Element) -> Record:
    status = _MEMOQ.get(unit.attrib[f"{MEMOQ}status"], "draft")
    marks = {f"{MEMOQ}status": "MachineTranslated"}
    return Record(unit, status, marks | _no_match(unit, f"{MEMOQ}percent"))


def _phrase(unit: Element) -> Record:
    status: Status = "machine" if is_machine(unit.get(f"{PHRASE}trans-origin")) else "draft"
    if unit.get(f"{PHRASE}confirmed", "0") not in ("", "0", "false"):  # else the workflow's step
        status = "confirmed"
    marks = {f"{PHRASE}confirmed": "0", f"{PHRASE}trans-origin": "mt"}
    return Record(unit, status, marks | _no_match(unit, f"{PHRASE}score"))


def _no_match(element: Element, rate: str) -> dict[str, str]:
    """A match rate left from the tool's memory would pass the draft off as a match."""
    return {rate: "0"} if rate in element.attrib else {}
