"""The entries of a glossary file. Unlike a corpus, it may lack targets, or their whole column."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from domainmt.corpus.reading import read_corpus
from domainmt.errors import InputError
from domainmt.formats.archives import reporting_faults
from domainmt.formats.base import Request, Source
from domainmt.formats.cells import is_missing, unguarded
from domainmt.formats.columns import (
    HEAD_ROWS,
    Columns,
    assume_columns,
    find_header,
    no_columns,
    unmarked,
)
from domainmt.formats.delimited import Record, read_records
from domainmt.formats.encoding import read_lines
from domainmt.formats.rows import why_unaccepted
from domainmt.text.languages import language_of

_TEXT_ENDINGS = ("", ".txt", ".tsv", ".tab", ".csv")
_TERM = re.compile(r"(?i)[ _]?(?<![a-z])terms?(?![a-z])")
_LIST_HEADERS = ("term", "terms", "source", "do not translate")


class Entry(NamedTuple):
    term: str
    target: str  # empty if the term stays as it is
    line: int | None = None


def read_entries(path: Path, src: str, tgt: str, encoding: str | None = None) -> Iterator[Entry]:
    request, ending = Request(src, tgt), path.suffix.lower()
    if path.is_file() and ending in _TEXT_ENDINGS:
        with reporting_faults(str(path)):
            records = _text_records(path, request, encoding)
        yield from _entries(records, request, str(path))
    elif path.is_file() and ending in (".xlsx", ".xlsm"):
        for records in _sheets(path):
            yield from _entries(records, request, str(path))
    else:
        # Single terms are too short, and too often foreign, to show their language.
        pairs = read_corpus([path], src, tgt, encoding=encoding, check_languages=False)
        yield from (Entry(pair.src, pair.tgt) for pair in pairs)


def _text_records(path: Path, request: Request, encoding: str | None) -> list[Record]:
    lines = list(read_lines(Source.from_path(path, encoding)))
    return list(read_records(lines, _separator(lines, path, request), True, str(path)))


def _separator(lines: list[str], path: Path, request: Request) -> str:
    for separator in "\t,;|":
        head = [[cell.strip(' "') for cell in line.split(separator)] for line in lines[:HEAD_ROWS]]
        if _find_header(head, request, str(path)):
            return separator
    if any("\t" in line for line in lines):
        return "\t"
    bare = [re.sub('"[^"]*"', "", line) for line in lines if line.strip()]
    # A comma and a space, as in `Acme, Inc.`, separate cells only in a file that says it is CSV.
    is_csv = path.suffix.lower() == ".csv"
    pattern = "{}" if is_csv else "{}(?! )"
    counts = {
        separator: sum(bool(re.search(pattern.format(re.escape(separator)), line)) for line in bare)
        for separator in ";,|"
    }
    commonest = max(counts, key=lambda separator: counts[separator])
    return commonest if is_csv or counts[commonest] * 2 > len(bare) else "\t"


def _sheets(path: Path) -> list[list[Record]]:
    from domainmt.formats.xlsx.reader import rows_of, visible_sheets  # openpyxl is slow to import

    with reporting_faults(str(path)), visible_sheets(Source.from_path(path)) as sheets:
        numbered = (enumerate(rows_of(sheet), 1) for sheet in sheets)
        return [[Record(number, cells, "") for number, cells in rows] for rows in numbered]


def _entries(records: list[Record], request: Request, file: str) -> Iterator[Entry]:
    rows = [(line, list(map(_tidy, cells))) for line, cells, _ in records]
    rows = [(line, cells) for line, cells in rows if any(cells)]
    columns, start, width = _layout([cells for _, cells in rows], request, file)
    for line, cells in rows[start:]:
        if any((cells if start else unmarked(cells))[width:]):
            cause = f"the row has {len(cells)} cells, and the table has {width} columns"
            raise InputError(cause, "Put quotes around a term with a comma.", file=file, line=line)
        padded = cells + [""] * (width + 1)
        term, target = padded[columns.src], "" if columns.tgt is None else padded[columns.tgt]
        # An empty target says that the term stays. One such as #N/A says nothing.
        is_broken = is_missing(term, "") or (target and is_missing(target, term))
        is_header = start and cells == rows[start - 1][1]
        if not (is_broken or is_header or why_unaccepted(padded, columns)):
            yield Entry(term, unguarded(target, term), line)


def _tidy(cell: str) -> str:
    return normalize("NFC", " ".join(cell.split()))


def _layout(rows: list[list[str]], request: Request, file: str) -> tuple[Columns, int, int]:
    """The columns, the index of the first entry, and the number of columns."""
    head = rows[:HEAD_ROWS]
    if found := _find_header(head, request, file):
        return found[0], found[1], len(head[found[1] - 1])
    if not any(any(row[1:]) for row in rows):
        first = head[0][0].lower() if head else ""
        return Columns(0), first in (*_LIST_HEADERS, request.src.lower()), 1
    first_full = next(unmarked(row) for row in rows if any(row[1:]))
    languages = {language_of(cell) for cell in first_full if cell}
    if any(first_full[2:]) or (len(languages) > 1 and None not in languages):
        raise no_columns(head, request, file)
    return assume_columns(head, request, file) or Columns(0, 1, marks=(2,)), 0, 2


def _find_header(head: list[list[str]], request: Request, file: str) -> tuple[Columns, int] | None:
    """As for a corpus, where `Term` also names the source, and `German term` the language."""
    names = [[cell and (_TERM.sub("", cell) or "source") for cell in row] for row in head]
    return find_header(names, request, file)
