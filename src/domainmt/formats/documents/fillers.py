"""Translating a document's file, and listing its passages for a reviewer."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import IO, TypeVar

from domainmt.errors import InputError
from domainmt.formats.base import Source
from domainmt.formats.cells import unguarded
from domainmt.formats.documents.html import Dialect, Page
from domainmt.formats.documents.phrasebook import Phrasebook
from domainmt.formats.documents.templates import with_templates_hidden
from domainmt.formats.encoding import encoding_of, read_blocks
from domainmt.formats.job import Gap, Job, Withheld
from domainmt.formats.resources.places import review_path
from domainmt.formats.resources.review import Row, read_rows, write_rows
from domainmt.formats.saving import save, save_or_widen
from domainmt.storage import check_output
from domainmt.text.languages import language_tag
from domainmt.text.segment import Segment, Translation

Result = TypeVar("Result")

MAX_TEXT = 20_000_000  # characters in a document, which is held in memory

_CHARSET = re.compile(
    r"""(?i)<(?:meta|\?xml)[^<>]{0,200}?(?:charset|encoding)\s*=\s*["']?([\w.:-]+)"""
)


def fill_html(job: Job, out: IO[bytes]) -> None:
    encoding = encoding_of(job.source, _CHARSET)
    text = _read(job.source, encoding)

    def rewrite(book: Phrasebook) -> str:
        page = Page(book, Dialect(language=language_tag(job.tgt) if book.has_changes else None))
        result = with_templates_hidden(text, page.rewrite)
        if page.unread.strip():
            line = text.count("\n") - page.unread.count("\n") + 1
            cause = "a tag, a comment or a script is never closed"
            raise InputError(
                cause, "Close it, or get a whole copy.", file=job.source.name, line=line
            )
        return result

    is_page = re.search(r"(?i)<(?:html|body)\b", text)
    if is_page and encoding == "utf-8" and text.isascii() and not _CHARSET.search(text):
        encoding = "ascii"  # or a browser would have to guess
    encoding = "cp1252" if encoding == "iso8859-1" else encoding  # as browsers read it
    save([_translated(job, rewrite)], out, job.source, encoding, "xmlcharrefreplace")


def fill_markdown(job: Job, out: IO[bytes]) -> None:
    from domainmt.formats.documents.markdown import rewrite_markdown

    fill_document(job, out, rewrite_markdown)


def fill_docx(job: Job, out: IO[bytes]) -> None:
    from domainmt.formats.documents.docx import packed, rewrite_docx

    out.write(packed(job.source, _translated(job, partial(rewrite_docx, job))))


def fill_document(job: Job, out: IO[bytes], rewrite: Callable[[str, Phrasebook], str]) -> None:
    encoding = encoding_of(job.source)
    result = _translated(job, partial(rewrite, _read(job.source, encoding)))
    save_or_widen([result], out, job.source, encoding)


def _read(source: Source, encoding: str) -> str:
    text = ""
    for block in read_blocks(source, encoding):
        text += block
        if len(text) > MAX_TEXT:
            cause = f"it is longer than the limit of {MAX_TEXT:,} characters"
            raise InputError(cause, "Split it into chapters.", file=source.name)
    return text


def _translated(job: Job, rewrite: Callable[[Phrasebook], Result]) -> Result:
    """A passage whose row a reviewer has accepted is taken from there."""
    is_file = job.target and (job.target.is_file() or not job.target.exists())
    review = review_path(job.target) if job.target and is_file else None
    check_output(review)
    book = Phrasebook()
    result = rewrite(book)
    for source, row in _reviewed(review, job).items():
        if source in book.entries and not row.why_unaccepted and row.translation.strip():
            book.entries[source] = Translation(unguarded(row.translation, "="), from_memory=True)
    wanted = [source for source, entry in book.entries.items() if not entry.from_memory]
    gaps = [Gap([Segment(source, job.source.name)], itemgetter(0)) for source in wanted]
    book.entries.update(zip(wanted, job.fill(gaps) if gaps else (), strict=True))
    if book.has_changes:
        result = rewrite(book)
    for entry in book.entries.values():
        job.count(entry)
    if review and not job.is_trial:
        _list(book, review, job)
    return result


def _list(book: Phrasebook, review: Path, job: Job) -> None:
    """A row that a person has worked on stays, also once its passage is gone."""
    reviewed, rows = _reviewed(review, job), []
    for number, (source, entry) in enumerate(book.entries.items(), 1):
        shown = replace(entry, flags=("untranslated",)) if isinstance(entry, Withheld) else entry
        row = reviewed.pop(source, None) or Row.of((str(number),), source, entry.text, shown)
        rows.append(row._replace(key=str(number)))
    write_rows([*rows, *(row._replace(key="") for row in reviewed.values())], review)


def _reviewed(review: Path | None, job: Job) -> dict[str, Row]:
    """The rows that a person has corrected or accepted, by their source."""
    if not (review and review.exists()):
        return {}
    rows = read_rows(Source.from_path(review, job.source.encoding))
    return {
        unguarded(row.source, "="): row for row in rows if row.correction or not row.why_unaccepted
    }
