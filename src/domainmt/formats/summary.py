"""What a run over a file or a folder did, and which translations to read first."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import tee
from pathlib import Path

from domainmt.errors import InputError
from domainmt.formats.job import is_poor
from domainmt.formats.notes import Notes, brief
from domainmt.text.segment import Segment, Translate, Translation

BEHIND = "changed since its translation was edited"

_FIRST = 5  # translations to read
_SHOWN = 60  # characters of each side
_NAMED = 2  # files for each reason to pass them over that asks nothing of the user
_OF_FILLED = ("from memory", "steered", "flagged")
_WORDING = {"withheld": "left untranslated for low quality", "stale": "stale (fuzzy)"}


@dataclass(frozen=True)
class Doubt:
    """A translation to read first."""

    file: Path | None
    source: str
    translation: Translation

    @property
    def rank(self) -> tuple[float, int]:
        return self.translation.quality or 0, -len(self.translation.flags)

    def __str__(self) -> str:
        notes, texts = Notes.of(self.translation), (self.source, self.translation.text)
        pair = " → ".join(brief(text, _SHOWN) for text in texts)
        return "  ".join(filter(None, [notes.quality, pair, notes.check and f"({notes.check})"]))


@dataclass
class Summary:
    counts: Counter[str] = field(default_factory=Counter)  # of segments, by what befell them
    first: list[Doubt] = field(default_factory=list)  # the worst first
    written: list[Path] = field(default_factory=list)
    unchanged: list[Path] = field(default_factory=list)  # outputs that were up to date
    passed_over: dict[Path, str] = field(default_factory=dict)  # inputs, each with the reason
    failed: dict[Path, InputError] = field(default_factory=dict)
    is_folder: bool = False

    def watching(
        self,
        translate: Translate,
        file: Path | None,
        min_quality: float,
        advance: Callable[[], object],
    ) -> Translate:
        """The same translator, which notes the worst of what goes into a file."""

        def watched(segments: Iterable[Segment]) -> Iterator[Translation]:
            ahead, behind = tee(segments)
            for translation in translate(ahead):
                if (source := next(behind).text).strip():
                    advance()
                is_new = not translation.from_memory and translation.text != source
                is_unsure = is_new and translation.quality is not None
                if (translation.flags or is_unsure) and not is_poor(translation, min_quality):
                    others = [each for each in self.first if each.source != source]
                    doubts = [*others, Doubt(file, source, translation)]
                    self.first = sorted(doubts, key=lambda each: each.rank)[:_FIRST]
                yield translation

        return watched

    def __str__(self) -> str:
        return "\n".join([*self._files(), *self._segments(), *self._first()]) or "Nothing to do."

    def _files(self) -> Iterator[str]:
        if not self.is_folder:
            return
        kinds = {
            "written": self.written,
            "up to date": self.unchanged,
            "passed over": self.passed_over,
            "failed": self.failed,
        }
        yield f"Files: {_listed({kind: len(files) for kind, files in kinds.items() if files})}."
        for reason in dict.fromkeys(self.passed_over.values()):
            files = [str(file) for file, why in self.passed_over.items() if why == reason]
            named = files if reason == BEHIND else files[:_NAMED]
            more = f" and {len(files) - len(named):,} more" if named != files else ""
            yield f"  {reason}: {', '.join(named)}{more}"
        yield from (f"  failed: {file}" for file in self.failed)

    def _segments(self) -> Iterator[str]:
        counts = self.counts
        rest = {_WORDING.get(kind, kind): count for kind, count in counts.items()}
        for kind in ("filled", "repaired", *_OF_FILLED):  # a repair is among the flags
            rest.pop(kind, None)
        parts = [_listed(rest)] if rest else []
        if counts["filled"]:
            of_which = _listed({kind: counts[kind] for kind in _OF_FILLED})
            parts.insert(0, f"{counts['filled']:,} filled ({of_which})")
        if parts:
            yield f"Segments: {', '.join(parts)}."
        if counts["stale"]:
            yield "--redo-fuzzy translates stale entries, and keeps their old text in a comment."

    def _first(self) -> Iterator[str]:
        if self.first:
            yield "Read first:"
        for doubt in self.first:
            yield f"  {doubt}" + (f"  in {doubt.file}" if self.is_folder else "")


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {kind}" for kind, count in counts.items())
