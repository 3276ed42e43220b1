"""TSV and CSV. The separator and the quoting are taken from the contents, not from the name."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import NamedTuple

from domainmt.corpus.decoding import read_lines
from domainmt.corpus.limits import check_segment
from domainmt.corpus.pair import Pair
from domainmt.corpus.readers.base import Request, Source
from domainmt.corpus.readers.columns import (
    HEAD_ROWS,
    Columns,
    assume_columns,
    find_header,
    no_columns,
    to_pairs,
)
from domainmt.errors import InputError

_SEPARATORS = "\t,;|"
_QUOTED = r' *"((?:[^"]++|"")*+)'  # from the opening quote up to the closing one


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


def sniff_layout(source: Source, request: Request, separators: str = _SEPARATORS) -> Layout:
    """The layout under which the table has the wanted columns, or an error that says why not."""
    lines = list(islice(read_lines(source), 10 * HEAD_ROWS))
    heads = {separator: _head(lines, separator) for separator in separators}
    for separator, head in heads.items():
        if found := find_header(head, request, source.name):
            columns, start = found
            width = len(head[start - 1])
            if width == 1 and source.name.lower().endswith(".csv") and separator == "\t":
                continue
            quoted = separator != "\t" or _tabs_are_quoted(source, width)
            if not quoted:  # a bare quote in a title may have hidden lines from `head`
                bare = [line.split(separator) for line in lines]
                columns, start = find_header(bare, request, source.name) or found
            return Layout(separator, quoted, columns, start, width)

    # With no header to confirm it, commas in prose must not be taken for separators.
    if sum("\t" in line for line in lines) * 2 > sum(map(bool, lines)):
        heads = {"\t": [line.split("\t") for line in lines]}
        heads["\t"] = _head(lines, "\t") if _tabs_are_quoted(source, 2) else heads["\t"]
    elif ".csv" not in source.name.lower():
        raise no_columns(_widest(heads.values()), request, source.name)
    for separator, head in sorted(heads.items(), key=lambda item: item[0] == ","):
        if assumed := assume_columns(head, request, source.name):
            return Layout(
                separator, separator != "\t" or _tabs_are_quoted(source, 2), assumed, 0, 2
            )
    raise no_columns(_widest(heads.values()), request, source.name)


def read_records(lines: Iterable[str], separator: str, quoted: bool, file: str) -> Iterator[Record]:
    """Records from lines, with or without their endings.

    Unlike the csv module, this keeps a lone CR, and a quote that does not enclose its cell.
    """
    numbered = enumerate(lines, 1)
    for number, text in numbered:
        if not quoted or '"' not in text:
            yield Record(number, text.rstrip("\r\n").split(separator), text)
            continue
        cells = _split(text.rstrip("\r\n"), separator)
        while cells is None:
            _, more = next(numbered, (0, None))
            if more is None:
                raise _unclosed(file, number)
            text += more if text.endswith(("\n", "\r")) and more else "\n" + more
            check_segment(text, file, number)
            if '"' in more:
                try:
                    cells = _split(text.rstrip("\r\n"), separator)
                except ValueError:
                    raise _unclosed(file, number) from None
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
    end = re.escape(separator)
    return re.compile(rf'{_QUOTED}(?:" *(?={end}|\Z)|(\Z))|[^{end}]*')


def _split(text: str, separator: str) -> list[str] | None:
    """The cells of a record, or None if the last is still open and goes on in the next line."""
    pattern, cells, at = _cell_pattern(separator), [], 0
    while at <= len(text) and (cell := pattern.match(text, at)):
        if cell[2] is not None:
            return None
        if cell[1] is None and "\n" in text and "\n" in text[at:] and cell[0].startswith('"'):
            raise ValueError("the quote that ends a cell of several lines is in mid-text")
        cells.append(cell[0] if cell[1] is None else cell[1].replace('""', '"'))
        at = cell.end() + 1
    return cells


def _head(lines: list[str], separator: str) -> list[list[str]]:
    """The first rows under a separator that may be the wrong one."""
    rows: list[list[str]] = []
    with suppress(InputError):
        for record in islice(read_records(lines, separator, True, ""), HEAD_ROWS):
            rows.append(record.cells)
        return rows
    return [line.split(separator) for line in lines[:HEAD_ROWS]]


def _widest(heads: Iterable[list[list[str]]]) -> list[list[str]]:
    return max(heads, key=lambda head: sum(len(row) > 1 for row in head))


def _tabs_are_quoted(source: Source, width: int) -> bool:
    """Whether a TSV file's quotes are a spreadsheet's, or part of the text.

    A spreadsheet leaves no quote outside a quoted cell, and has a reason for each cell it quotes:
    a quote, tab, line break or comma in it, or a setting to quote them all.
    """
    reasons = enclosed = with_comma = 0
    bare_comma = bare_words = False
    try:
        for _, cells, text in read_records(read_lines(source), "\t", True, source.name):
            if '"' not in text:
                bare_comma = bare_comma or "," in text
                bare_words = bare_words or any(map(str.isalpha, text))
                continue
            for match in _cell_pattern("\t").finditer(text):
                if match[1] is None:
                    if '"' in match[0]:
                        return False
                    bare_comma |= "," in match[0]
                    bare_words |= any(map(str.isalpha, match[0]))
                else:
                    enclosed += 1
                    with_comma += "," in match[1]
            ragged = any(line.count("\t") != width - 1 for line in text.split("\n"))
            broken = any("\t" in cell or "\n" in cell for cell in cells)
            reasons += any('"' in cell for cell in cells) or (broken and ragged)
            if reasons > 100:
                break
    except InputError:
        return False  # a quote never closes; any other fault comes up again in reading
    return reasons > 0 or not bare_words or (0 < enclosed == with_comma and not bare_comma)
