"""One file's translation, as a stream of finished pieces and gaps to fill."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from itertools import tee
from pathlib import Path
from typing import Any, Generic, TypeVar

from domainmt.errors import InputError
from domainmt.formats.base import Request, Source
from domainmt.formats.limits import check_segment
from domainmt.text.languages import MissingLanguage, best_match
from domainmt.text.segment import Segment, Translate, Translation

Piece = TypeVar("Piece")


@dataclass(frozen=True)
class Gap(Generic[Piece]):
    """A piece of the file that can be written once its segments are translated."""

    segments: Sequence[Segment]
    write: Callable[[Sequence[Translation]], Piece]
    leave: Callable[[], Piece] | None = None  # the piece untranslated, if a segment is withheld


class Withheld(Translation):
    """Stands for a translation of too low a quality, and has the source's text."""


class Origin(IntEnum):
    """Where a unit's translation comes from."""

    MODEL = 0
    INPUT = 1
    OUTPUT = 2


@dataclass(frozen=True)
class Unit:
    """A row or an XML unit, as far as updating an output needs to know it."""

    text: str
    work: Any  # its translation with all that belongs to it, in the filler's own form
    is_translated: bool
    key: Hashable = None  # two units are the same if their source `text` and this are
    context: Mapping[str, str] = field(default_factory=dict)  # a row's other cells, by column
    notes: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Job:
    source: Source
    translate: Translate
    src: str
    tgt: str
    target: Path | None = None
    min_quality: float = 0
    redo_fuzzy: bool = False
    counts: Counter[str] = field(default_factory=Counter)
    refusals: list[InputError] = field(default_factory=list)  # for the first unit passed over
    units: list[Unit] | None = None  # collected only where an existing output is to be updated
    carried: Mapping[int, Any] = field(default_factory=dict)  # that output's work, by unit number
    origins: bytearray = field(default_factory=bytearray)  # an Origin for each unit
    is_trial: bool = False  # a pass that only looks at the file

    @property
    def requests(self) -> tuple[Request, Request]:
        """For a table that has both columns, and for one that has only the source's."""
        both = Request(self.src, self.tgt, is_quiet=self.is_trial)
        return both, replace(both, tgt=None)

    def fill(self, pieces: Iterable[Piece | Gap[Piece]]) -> Iterator[Piece]:
        ahead, behind = tee(pieces)
        translations = self.translate(_segments(ahead, self.source.name))
        for piece in behind:
            if not isinstance(piece, Gap):
                next(translations)
                yield piece
                continue
            found = [self.screened(segment, next(translations)) for segment in piece.segments]
            if piece.leave and any(isinstance(each, Withheld) for each in found):
                self.counts["withheld"] += len(found)
                yield piece.leave()
            else:
                yield piece.write(found)
        next(translations, None)  # lets the translator finish

    def screened(self, segment: Segment, translation: Translation) -> Translation:
        return Withheld(segment.text) if is_poor(translation, self.min_quality) else translation

    def carry(self, unit: Unit) -> Any:
        """The work that an existing output has for this unit, to be written in place of its own.

        A filler calls it once for every unit, in order.
        """
        earlier = self.carried.get(len(self.origins))
        own = Origin.INPUT if unit.is_translated else Origin.MODEL
        self.origins.append(own if earlier is None else Origin.OUTPUT)
        if self.units is not None:
            self.units.append(unit)
        return earlier

    def count(self, translation: Translation) -> None:
        kinds = {
            "withheld" if isinstance(translation, Withheld) else "filled": True,
            "from memory": translation.from_memory,
            "steered": translation.matches and not translation.from_memory,
            "flagged": translation.flags,
            "repaired": translation.repaired,
        }
        self.counts.update(kind for kind, holds in kinds.items() if holds)

    def suits(self, source: str | None, target: str | None) -> bool:
        """Whether the model translates between these languages, as far as they are stated."""
        sides = (self.src, source), (self.tgt, target)
        return all(best_match(ours, [stated]) for ours, stated in sides if stated)

    def pass_over(self, source: str | None, target: str | None) -> None:
        """Note a unit in other languages. A file that has no other units is refused at its end."""
        self.counts["other languages"] += 1
        if not self.refusals:
            self.refusals.append(self.wrong_languages(source, target))

    def wrong_languages(self, source: str | None, target: str | None) -> InputError:
        stated = [f"{side} '{name}'" for side, name in (("from", source), ("to", target)) if name]
        cause = (
            f"it is for translation {' '.join(stated)}, "
            f"but the model translates from '{self.src}' to '{self.tgt}'"
        )
        remedy = "Choose a model for these languages, or correct those that the file states."
        return MissingLanguage(cause, remedy, file=self.source.name)


def is_poor(translation: Translation, min_quality: float) -> bool:
    return translation.quality is not None and translation.quality < min_quality


def _segments(pieces: Iterable[object], file: str) -> Iterator[Segment]:
    # A finished piece goes through as an empty segment. The translator's bound on reading ahead
    # then also bounds the pieces that wait, however far apart the gaps are.
    doc = None
    for piece in pieces:
        if isinstance(piece, Gap):
            for segment in piece.segments:
                check_segment(segment.text, file)
                yield segment
            doc = piece.segments[-1].doc
        else:
            yield Segment("", doc)
