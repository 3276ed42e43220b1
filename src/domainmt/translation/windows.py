"""Cutting a stream of segments into pieces that are routed, and translated, together."""

from collections.abc import Iterable, Iterator

from domainmt.domains.units import Level
from domainmt.text.segment import Segment

WINDOW = 200  # segments of a document that share a routing decision
CHUNK = 2000  # segments held at once: enough to fill each expert's batches
_CHUNK_CHARACTERS = 1_000_000

Window = list[Segment]


def windows(segments: Iterable[Segment], level: Level, size: int = WINDOW) -> Iterator[Window]:
    window: Window = []
    for segment in segments:
        if window and segment.doc != window[0].doc:
            yield window
            window = []
        window.append(segment)
        if level == "sentence" or len(window) == min(size, WINDOW):
            yield window
            window = []
    if window:
        yield window


def loose_units(windows: Iterable[Window]) -> set[int]:
    """The numbers of those that are not known to be documents."""
    return {unit for unit, window in enumerate(windows) if window[0].doc is None}


def chunks(windows: Iterable[Window], size: int) -> Iterator[list[Window]]:
    """Whole windows, until they hold `size` segments."""
    chunk: list[Window] = []
    segments = characters = 0
    for window in windows:
        chunk.append(window)
        segments += len(window)
        characters += sum(len(segment.text) for segment in window)
        if segments >= size or characters >= _CHUNK_CHARACTERS:
            yield chunk
            chunk, segments, characters = [], 0, 0
    if chunk:
        yield chunk
