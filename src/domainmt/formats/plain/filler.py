"""Plain text: one line out for each line in."""

from collections.abc import Iterable, Iterator
from itertools import tee
from typing import IO

from domainmt.formats.encoding import encoding_of, read_lines
from domainmt.formats.job import Job
from domainmt.formats.limits import check_segment
from domainmt.formats.saving import save_or_widen, split_ending
from domainmt.text.segment import Segment


def segments_of(lines: Iterable[str], file: str) -> Iterator[Segment]:
    """A segment for each line, without its ending. A blank line ends a document."""
    document = 1
    for number, line in enumerate(lines, 1):
        text, _ = split_ending(line)
        check_segment(text, file, number)
        yield Segment(text, str(document))
        if not text.strip():
            document += 1


def fill_text(job: Job, out: IO[bytes]) -> None:
    save_or_widen(_lines(job), out, job.source, encoding_of(job.source))


def _lines(job: Job) -> Iterator[str]:
    ahead, behind = tee(read_lines(job.source, keepends=True))
    translations = job.translate(segments_of(ahead, job.source.name))
    for line, translation in zip(behind, translations, strict=True):
        text, ending = split_ending(line)
        if text.strip():
            job.count(translation)
            yield translation.text.replace("\n", " ") + ending
        else:
            yield line
