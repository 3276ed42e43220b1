"""What a filled file tells its reviewer about a translation, in the same words in every format."""

from dataclasses import dataclass
from operator import attrgetter
from typing import Self

from domainmt.text.segment import Match, Translation

MARK = "domainmt:"  # starts all that domainmt writes among a person's remarks
_LONGEST = 200  # characters of each side of a stored pair


@dataclass(frozen=True)
class Notes:
    """Each is one line, and empty if there is nothing to say."""

    check: str  # check number, unit
    quality: str  # 0.62
    match: str  # 80% match: Open file → Datei öffnen

    @classmethod
    def of(cls, *translations: Translation) -> Self:
        """The forms of one message, such as its plurals, are as good as the worst of them."""
        flags = dict.fromkeys(flag for each in translations for flag in each.flags)
        qualities = [each.quality for each in translations if each.quality is not None]
        near = nearest(*translations)
        return cls(
            f"check {', '.join(flags)}" if flags else "",
            f"{min(qualities):.2f}" if qualities else "",
            f"{near.similarity:.0%} match: {brief(near.src)} → {brief(near.tgt)}" if near else "",
        )

    @property
    def phrases(self) -> list[str]:
        quality = self.quality and f"quality {self.quality}"
        return list(filter(None, [self.check, quality, self.match]))


def notes_of(*translations: Translation) -> list[str]:
    """The lines for a format that has comments."""
    return [f"{MARK} {phrase}" for phrase in Notes.of(*translations).phrases]


def nearest(*translations: Translation) -> Match | None:
    matches = (match for each in translations for match in each.matches)
    return max(matches, key=attrgetter("similarity"), default=None)


def status_of(translation: Translation) -> str:
    """The mark of machine output, for formats that have none of their own."""
    if translation.repaired:
        return "machine-repaired"
    return "memory" if translation.from_memory else "machine"


def brief(text: str, longest: int = _LONGEST) -> str:
    """One printable line, which can end neither a comment nor a row."""
    line = " ".join("".join(c if c.isprintable() else " " for c in text[: 4 * longest]).split())
    return line if len(line) <= longest else f"{line[: longest - 1]}…"
