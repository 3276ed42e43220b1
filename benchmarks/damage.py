"""Ways to spoil a German reference translation, as a model might.

None consults the checks' word lists. Each gives None for a pair that it does not apply to.
"""

import random
import re
from collections.abc import Callable, Sequence

Damage = Callable[[str, str, Sequence[str], random.Random], str | None]

_CLAUSE_END = re.compile(r"(?<=[,;:]) |(?= (?:und|oder) )")
_UNITS = [
    ["Meter", "Metern", "Kilometer", "Kilometern", "Meilen", "Fuß", "Zentimeter", "Zoll"],
    ["mm", "cm", "km", "m"],
    ["mg", "g", "kg", "ml", "Mikrogramm"],
    ["Gramm", "Kilo", "Kilogramm", "Tonnen", "Liter", "Unzen"],
    ["Euro", "Dollar", "Pfund", "Franken", "US-Dollar", "Prozent"],
    ["€", "$", "£", "%"],
    ["KB", "MB", "GB"],
    ["Sekunden", "Minuten", "Stunden", "Tage", "Tagen", "Wochen", "Monate", "Monaten", "Jahre",
     "Jahren"],
]  # fmt: skip


def number(source: str, reference: str, _: Sequence[str], rng: random.Random) -> str | None:
    """A digit is changed, lost or added, or the whole number is lost."""
    found = list(re.finditer(r"(?<![\[\d])\d+(?:[.,]\d+)*(?![\]\d])", reference))
    if not found:
        return None
    match = rng.choice(found)
    old = match[0]
    place = rng.choice([index for index, each in enumerate(old) if each.isdigit()])
    digit = rng.choice([each for each in "123456789" if each != old[place]])
    changed = old[:place] + digit + old[place + 1 :]
    return _put(match, rng.choice([changed, old[1:].lstrip(".,"), digit + old, ""]))


def unit(source: str, reference: str, _: Sequence[str], rng: random.Random) -> str | None:
    """The unit after a number becomes another of its kind."""
    for match in re.finditer(r"(?<=\d)\s?([\w€$£%-]+)", reference):
        for kind in _UNITS:
            if match[1] in kind:
                others = [each for each in kind if each[-4:-1] not in match[1] or len(each) < 4]
                others = [each for each in others if each[:3] != match[1][:3]]
                return _put(match, " " + rng.choice(others))
    return None


def omission(
    source: str, reference: str, _: Sequence[str], rng: random.Random, least: float = 1 / 3
) -> str | None:
    """A clause is lost that is at least a third of the sentence, and at most two thirds."""
    clauses = _CLAUSE_END.split(reference)
    large = [
        index
        for index, clause in enumerate(clauses)
        if len(clause.split()) >= 3 and least <= len(clause) / len(reference) <= 2 / 3
    ]
    if not large:
        return None
    del clauses[rng.choice(large)]
    text = " ".join(" ".join(clauses).split()).rstrip(",;:.?!")
    return text + (reference[-1] if reference[-1] in ".?!" else "")


def any_omission(
    source: str, reference: str, others: Sequence[str], rng: random.Random
) -> str | None:
    """A clause of three words or more is lost, however small its share."""
    return omission(source, reference, others, rng, least=0)


def invention(source: str, reference: str, others: Sequence[str], rng: random.Random) -> str | None:
    """A clause of another sentence is added, which makes a third to two thirds of the result."""
    for other in rng.sample(others, min(50, len(others))):
        clause = rng.choice(_CLAUSE_END.split(other)).strip(" ,;:.?!")
        if len(clause.split()) >= 3 and 1 / 2 <= len(clause) / len(reference) <= 2:
            body = reference.rstrip(".?!")
            joint = rng.choice([", ", " "])
            return body + joint + re.sub(r"\[\d+\]", "", clause) + reference[len(body) :]
    return None


def negation(source: str, reference: str, _: Sequence[str], rng: random.Random) -> str | None:
    """A negating word goes, where the source has one too."""
    positive = {"nicht": "", "nichts": "etwas", "nie": "immer", "niemals": "immer"}
    positive |= {"niemand": "jemand", "ohne": "mit"}
    found = list(re.finditer(rf"(?i)\b(?:{'|'.join(positive)}|kein(?:e[mnrs]?)?)\b", reference))
    if not found or not re.search(r"(?i)\b(?:no|not|never|nothing|without|cannot)\b|n't", source):
        return None
    match = rng.choice(found)
    return _put(match, positive.get(match[0].lower(), match[0][1:]))


def reversal(source: str, reference: str, _: Sequence[str], rng: random.Random) -> str | None:
    """A word loses a negative prefix, where the source has a word with one too."""
    found = re.search(r"(?i)\b(?:un(?!te|ser|i|gef|gar|fall)(?=\w{4})|de(?=akt|inst))", reference)
    prefixed = re.search(r"(?i)\b(?:un(?!der|i|til|less)|dis|de(?=act|sel)|in(?=val|cor))", source)
    return _put(found, "") if found and prefixed else None


def untranslated(source: str, reference: str, _: Sequence[str], rng: random.Random) -> str | None:
    """All of the source is copied, or its second half."""
    theirs, ours = source.split(), reference.split()
    if source == reference:
        return None
    if len(theirs) < 6 or rng.random() < 0.5:
        return source
    return " ".join(ours[: len(ours) // 2] + theirs[len(theirs) // 2 :])


DAMAGES: list[Damage] = [number, unit, omission, invention, negation, reversal, untranslated]


def _put(match: re.Match[str], new: str) -> str:
    return " ".join((match.string[: match.start()] + new + match.string[match.end() :]).split())
