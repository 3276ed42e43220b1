"""Plain text, a segment a line: one language, or two files that are aligned line by line."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, dropwhile, islice, tee, zip_longest
from typing import IO

from domainmt.errors import InputError
from domainmt.formats.base import Request, Source
from domainmt.formats.columns import HEAD_ROWS, NoColumns, is_header, unmarked
from domainmt.formats.delimited import read_delimited
from domainmt.formats.encoding import encoding_of, read_lines
from domainmt.formats.job import Job, Withheld
from domainmt.formats.limits import check_segment
from domainmt.formats.saving import save_or_widen, split_ending
from domainmt.text.pair import Pair
from domainmt.text.segment import Segment


def read_text(source: Source, request: Request) -> Iterator[Pair]:
    """A .txt file: a table if it has tabs, as Excel's "Unicode Text" does, or else one language."""
    # Tabs look the same in any code page, so a note with no translation need not name its own.
    probe = replace(source, encoding=source.encoding or "cp437")
    head = [line.strip() for line in islice(read_lines(probe), HEAD_ROWS) if line.strip()]
    if sum("\t" in line for line in head) * 2 > len(head) or is_table_to_fill(probe):
        return read_delimited(source, request)
    if request.tgt:
        remedy = (
            f"Name it NAME.{request.src}, and put its translation beside it as NAME.{request.tgt}."
        )
        raise NoColumns("it is plain text with no translation", remedy, file=source.name)
    return read_monolingual(source, request)


def is_table_to_fill(source: Source) -> bool:
    """Whether a .txt file has a header, or is two columns of which the second has gaps or marks.

    Tabs alone do not show it: prose has them too, after a number or a speaker's name.
    """
    rows = (line.split("\t") for line in read_lines(source) if line.strip())
    head = list(islice(rows, HEAD_ROWS))
    tabbed = [row for row in head if len(row) > 1]
    if tabbed and is_header(tabbed[0]) and (head[0] is tabbed[0] or len(tabbed) * 2 > len(head)):
        return True
    if sum(len(row) > 1 and bool(row[0] and row[1]) for row in head) * 2 <= len(head):
        return False
    return any(row[1:] == [""] or unmarked(row) != row for row in chain(head, rows))


def read_monolingual(source: Source, request: Request) -> Iterator[Pair]:
    """Source text only. If blank lines divide it, each run of lines is a document."""
    filled = (bool(line.strip()) for line in read_lines(source))
    divided = any(dropwhile(bool, dropwhile(lambda has_text: not has_text, filled)))
    document, ended = 0, True
    for line in map(str.strip, read_lines(source)):
        if line:
            document += ended
            yield Pair(line, "", str(document) if divided else None)
        else:
            request.skipped["empty"] += 1
        ended = not line


def read_aligned(
    src: Source, tgt: Source | None, ids: Source | None, request: Request
) -> Iterator[Pair]:
    """Pairs from the lines of `src` and `tgt`, in the documents that the lines of `ids` name."""
    sources = [source for source in (src, tgt, ids) if source]
    _check_lengths(sources)
    for lines in zip_longest(*map(read_lines, sources), fillvalue=""):
        text, translation = lines[0].strip(), lines[1].strip() if tgt else ""
        if not text or (tgt and not translation):
            request.skipped["untranslated" if text else "empty"] += 1
        elif ids:
            yield Pair(text, translation, *_document(lines[-1]))
        else:
            yield Pair(text, translation)


def _document(line: str) -> tuple[str | None, str | None]:
    """The document and label in a line: an id, WMT's `domain⇥id`, or OPUS's four fields."""
    fields = [field.strip() or None for field in line.strip().split("\t")]
    return (fields[1], fields[0]) if len(fields) == 2 else (fields[0], None)


def _check_lengths(sources: list[Source]) -> None:
    """Refuse before the first pair is out. Only blank lines at the end may differ."""
    lengths = [_lengths(source) for source in sources]
    if max(filled for filled, _ in lengths) > min(total for _, total in lengths):
        others = zip(sources[1:], lengths[1:], strict=True)
        cause = f"it has {lengths[0][1]:,} lines, but " + " and ".join(
            f"{source.name} has {total:,}" for source, (_, total) in others
        )
        remedy = "Aligned files need one line each for every segment."
        raise InputError(cause, remedy, file=sources[0].name)


def _lengths(source: Source) -> tuple[int, int]:
    """The number of lines up to the last one with text, and in all."""
    filled = total = 0
    for total, line in enumerate(read_lines(source), 1):
        if line and not line.isspace():
            filled = total
    return filled, total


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
            job.count(translation := job.screened(Segment(text), translation))
            yield (
                "" if isinstance(translation, Withheld) else translation.text.replace("\n", " ")
            ) + ending
        else:
            yield line
