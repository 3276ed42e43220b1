"""TSV and CSV. The separator and the quoting are taken from the contents, not from the name."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import PurePath
from typing import NamedTuple

from domainmt.errors import InputError
from domainmt.formats.base import Request, Source
from domainmt.formats.columns import (
    HEAD_ROWS,
    Columns,
    assume_columns,
    find_header,
    no_columns,
    to_pairs,
)
from domainmt.formats.encoding import read_lines
from domainmt.formats.limits import check_segment
from domainmt.text.pair import Pair

_INSIDE_QUOTES = '(?:[^"]++|"")*+'


class Record(NamedTuple):
    """A row, and the text it was read from, which spans lines if a quoted cell does."""

    line: int
    cells: list[str]
    text: str


@dataclass(frozen=True)
class Layout:
    """How a table is written. `start` counts the records above the data: titles and the header."""

    separator: str
    quoted: bool
    columns: Columns
    start: int
    width: int


def read_delimited(source: Source, request: Request) -> Iterator[Pair]:
    layout = sniff_layout(source, request)
    records = read_records(read_lines(source), layout.separator, layout.quoted, source.name)
    above = [record.cells for record in islice(records, layout.start)]
    rows = (fit_cells(record, layout, source.name) for record in records)
    yield from to_pairs(rows, above[-1] if above else [], layout.columns, request)


def sniff_layout(source: Source, request: Request) -> Layout:
    """The layout under which the table has the wanted columns, or an error that says why not."""
    lines = list(islice(read_lines(source), 10 * HEAD_ROWS))
    is_csv = ".csv" in PurePath(source.name.lower()).suffixes
    separators = ",;\t|" if is_csv else "\t,;|"
    heads = {separator: _head(lines, separator, True) for separator in separators}
    headers = [
        (found, len(head[found[1] - 1]), separator)
        for separator, head in heads.items()
        if (found := find_header(head, request, source.name))
    ]
    if headers:  # the highest in the file, and then the widest
        found, width, separator = min(headers, key=lambda header: (header[0][1], -header[1]))
        quoted = separator != "\t" or _tabs_are_quoted(source, width)
        # A bare quote in a title can make several lines look like one record.
        found = find_header(_head(lines, separator, quoted), request, source.name) or found
        return Layout(separator, quoted, *found, width)

    # With no header to confirm it, the commas in prose must not be taken for separators.
    for separator in "\t;," if is_csv else "\t":
        quoted = separator != "\t" or _tabs_are_quoted(source, 2)
        if columns := assume_columns(_head(lines, separator, quoted), request, source.name):
            return Layout(separator, quoted, columns, 0, 2)
    widest = max(heads.values(), key=lambda head: sum(len(row) > 1 for row in head))
    raise no_columns(widest, request, source.name)


def read_records(lines: Iterable[str], separator: str, quoted: bool, file: str) -> Iterator[Record]:
    """Records from lines, with or without their endings.

    Unlike the csv module, this keeps a lone CR, and a quote that does not enclose its cell.
    """
    numbered = enumerate(lines, 1)
    for number, text in numbered:
        if not quoted or '"' not in text:
            yield Record(number, text.rstrip("\r\n").split(separator), text)
            continue
        joint = "" if text.endswith(("\n", "\r")) else "\n"
        cells = _split(text, separator)
        while cells is None:
            _, more = next(numbered, (0, None))
            if more is None:
                raise _unclosed(file, number)
            text += joint + more
            check_segment(text, file, number)
            if '"' in more.replace('""', ""):
                if not _closing_pattern(separator).match(more):
                    raise _unclosed(file, number)
                cells = _split(text, separator)
        yield Record(number, cells, text)


def fit_cells(record: Record, layout: Layout, file: str) -> list[str]:
    """A record's cells, as many as the table has columns."""
    cells, width = record.cells, layout.width
    if len(cells) == width:
        return cells
    if any(cell.strip() for cell in cells[width:]):
        cause = f"the row has {len(cells)} cells, and the table has {width} columns"
        remedy = (
            f"Put quotes around text that holds {layout.separator!r}, or remove the extra cell."
        )
        raise InputError(cause, remedy, file=file, line=record.line)
    return (cells + [""] * width)[:width]


def _unclosed(file: str, line: int) -> InputError:
    remedy = 'Put quotes around the whole cell, and write each quote inside it as "".'
    return InputError("a quote opens a cell and never closes it", remedy, file=file, line=line)


@cache
def _cell_pattern(separator: str) -> re.Pattern[str]:
    """Group 1 is what quotes enclose, if any do. Group 2 matches if they are still open."""
    end = re.escape(separator)
    return re.compile(rf' *"({_INSIDE_QUOTES})(?:" *(?={end}|\Z)|(\Z))|[^{end}]*')


@cache
def _closing_pattern(separator: str) -> re.Pattern[str]:
    return re.compile(rf'{_INSIDE_QUOTES}" *(?:{re.escape(separator)}|[\r\n]*\Z)')


def _split(text: str, separator: str) -> list[str] | None:
    """The cells of a record, or None if the last is still open and goes on in the next line."""
    text = text.rstrip("\r\n")
    pattern, cells, at = _cell_pattern(separator), [], 0
    while at <= len(text) and (cell := pattern.match(text, at)):
        if cell[2] is not None:
            return None
        cells.append(cell[0] if cell[1] is None else cell[1].replace('""', '"'))
        at = cell.end() + 1
    return cells


def _head(lines: list[str], separator: str, quoted: bool) -> list[list[str]]:
    """The first rows, as far as they can be read with a separator that may be the wrong one."""
    rows = []
    with suppress(InputError):
        for record in islice(read_records(lines, separator, quoted, ""), HEAD_ROWS):
            rows.append(record.cells)
    return rows or [line.split(separator) for line in lines[:HEAD_ROWS]]


def _tabs_are_quoted(source: Source, width: int) -> bool:
    """Whether a TSV file's quotes are a spreadsheet's, or part of the text.

    A spreadsheet leaves no quote outside a quoted cell, and has a reason for each cell it quotes:
    a quote, tab, line break or comma in it, or a setting to quote them all.
    """
    needed = 0
    quoted_commas: set[bool] = set()  # whether the quoted cells have commas
    bare_comma = bare_words = False
    try:
        for _, cells, text in read_records(read_lines(source), "\t", True, source.name):
            bare = text
            if '"' in text:
                matches = list(_cell_pattern("\t").finditer(text))
                bare = "".join(match[0] for match in matches if match[1] is None)
                if '"' in bare:
                    return False
                # A quotation that opens in one full row and closes in another is no cell.
                spanned = text.split("\n")
                ragged = any(line.count("\t") != width - 1 for line in (spanned[0], spanned[-1]))
                broken = any("\t" in cell or "\n" in cell for cell in cells)
                needed += ragged if broken else any('"' in cell for cell in cells)
                quoted_commas.update("," in m[1] and not broken for m in matches if m[1])
            if needed > 100:
                break
            bare_comma = bare_comma or "," in bare
            bare_words = bare_words or any(map(str.isalpha, bare))
    except InputError:
        return False  # a quote never closes; any other fault comes up again in reading
    return needed > 0 or not bare_words or (quoted_commas == {True} and not bare_comma)
