"""Plain text: one line out for each line in."""

from collections.abc import Iterable, Iterator
from itertools import tee
from typing import IO

from domainmt.formats.encoding import read_lines, sniff_encoding
from domainmt.formats.job import Job
from domainmt.formats.saving import save_or_widen, split_ending
from domainmt.text.segment import Segment


def segments_of(lines: Iterable[str]) -> Iterator[Segment]:
    """A segment for each line, without its ending. A blank line ends a document."""
    document = 1
    for line in lines:
        text, _ = split_ending(line)
        yield Segment(text, str(document))
        if not text.strip():
            document += 1


def fill_text(job: Job, out: IO[bytes]) -> None:
    save_or_widen(_lines(job), out, job.source, sniff_encoding(job.source))


def _lines(job: Job) -> Iterator[str]:
    ahead, behind = tee(read_lines(job.source, keepends=True))
    for line, translation in zip(behind, job.translate(segments_of(ahead)), strict=True):
        text, ending = split_ending(line)
        if text.strip():
            job.count(translation)
            yield translation.text.replace("\n", " ") + ending
        else:
            yield line
