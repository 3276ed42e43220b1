"""What the properties and attributes of a TMX unit say about it."""

import re
from functools import lru_cache
from xml.etree.ElementTree import Element

from domainmt.formats.xml.origins import is_machine

TOOL = "domainmt"  # the creationtool of machine output

_MEANINGS = {
    "document": re.compile(r"(source-?)?(doc(ument)?(-?id|\. no\.)?|file(-?name)?)"),
    "label": re.compile("domain"),
    "origin": re.compile("origin"),  # this and the next are Trados's
    "confirmation": re.compile("confirmationlevel"),
    TOOL: re.compile(TOOL),
}
_PREFIX = re.compile("^(x-|txt::|att::)")


def properties_of(unit: Element, variant: Element) -> dict[str, str]:
    """The properties that have a meaning here. A variant's own outrank its unit's."""
    found: dict[str, str] = {}
    for item in variant[:] + unit[:]:
        if (meaning := _meaning(item.get("type"))) and (text := (item.text or "").strip()):
            found.setdefault(meaning, text)
    return found


@lru_cache(maxsize=1024)
def _meaning(kind: str | None) -> str | None:
    name = _PREFIX.sub("", (kind or "").lower().removesuffix(":singlestring").replace("_", "-"))
    return next((key for key, pattern in _MEANINGS.items() if pattern.fullmatch(name)), None)


def is_machine_made(element: Element) -> bool:
    """Whether a machine was the last to write this unit or variant."""
    if editor := element.get("changeid"):
        return is_machine(editor)
    tool = element.get("creationtool")
    return tool == TOOL or is_machine(tool) or is_machine(element.get("creationid"))


def objection(unit: Element, variant: Element) -> str | None:
    """Why a variant is not a person's accepted translation."""
    has_author = variant.get("changeid") or variant.get("creationid")
    if is_machine_made(variant) or (not has_author and is_machine_made(unit)):
        return "machine translated"
    properties = properties_of(unit, variant)
    level, origin = properties.get("confirmation", ""), properties.get("origin", "")
    if level.startswith("Rejected"):
        return "rejected"
    if level.startswith(("Translated", "Approved")):
        return None
    if (TOOL in properties or is_machine(origin)) and not variant.get("changeid"):
        return "machine translated"
    # Trados calls aligned units drafts, though people translated the documents.
    return "fuzzy" if level == "Draft" and origin != "Alignment" else None
