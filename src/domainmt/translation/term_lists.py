"""The entries of a glossary file. Unlike a corpus, it may lack targets, or their whole column."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from domainmt.corpus.reading import read_corpus
from domainmt.errors import InputError
from domainmt.formats.archives import reporting_faults
from domainmt.formats.base import Request, Source
from domainmt.formats.columns import (
    HEAD_ROWS,
    Columns,
    assume_columns,
    find_header,
    no_columns,
)
from domainmt.formats.delimited import Record, read_records
from domainmt.formats.encoding import read_lines
from domainmt.formats.limits import check_unpacked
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
        yield from (
            Entry(pair.src, pair.tgt) for pair in read_corpus([path], src, tgt, encoding=encoding)
        )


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


def _sheets(path: Path) -> Iterator[list[Record]]:
    import openpyxl  # slow to import

    try:
        with reporting_faults(str(path)), zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        check_unpacked(unpacked, path.stat().st_size, str(path))
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            book = openpyxl.load_workbook(path, data_only=True)
    except (KeyError, SyntaxError, TypeError, ValueError) as error:
        remedy = "Save it again as an Excel workbook."
        raise InputError(f"it is not a sound xlsx workbook ({error})", remedy, file=path) from None
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible":
            yield [
                Record(number, ["" if cell is None else str(cell) for cell in row], "")
                for number, row in enumerate(sheet.values, 1)
            ]


def _entries(records: list[Record], request: Request, file: str) -> Iterator[Entry]:
    rows = [(line, [" ".join(cell.split()) for cell in cells]) for line, cells, _ in records]
    rows = [(line, cells) for line, cells in rows if any(cells)]
    columns, start, width = _layout([cells for _, cells in rows], request, file)
    for line, cells in rows[start:]:
        if any(cells[width:]):
            cause = f"the row has {len(cells)} cells, and the table has {width} columns"
            raise InputError(cause, "Put quotes around a term with a comma.", file=file, line=line)
        padded = cells + [""] * width
        if padded[columns.src] and (not start or cells != rows[start - 1][1]):
            target = "" if columns.tgt is None else padded[columns.tgt]
            yield Entry(padded[columns.src], target, line)


def _layout(rows: list[list[str]], request: Request, file: str) -> tuple[Columns, int, int]:
    """The columns, the index of the first entry, and the number of columns."""
    head = rows[:HEAD_ROWS]
    if found := _find_header(head, request, file):
        return found[0], found[1], len(head[found[1] - 1])
    if not any(any(row[1:]) for row in rows):
        first = head[0][0].lower() if head else ""
        return Columns(0), first in (*_LIST_HEADERS, request.src.lower()), 1
    first_full = next(row for row in rows if any(row[1:]))
    languages = {language_of(cell) for cell in first_full if cell}
    if any(first_full[2:]) or (len(languages) > 1 and None not in languages):
        raise no_columns(head, request, file)
    return assume_columns(head, request, file) or Columns(0, 1), 0, 2


def _find_header(head: list[list[str]], request: Request, file: str) -> tuple[Columns, int] | None:
    """As for a corpus, where `Term` also names the source, and `German term` the language."""
    names = [[cell and (_TERM.sub("", cell) or "source") for cell in row] for row in head]
    return find_header(names, request, file)
