"""TSV and CSV. The separator and the quoting are taken from the contents, not from the name.

In filling, the other cells keep their spelling, quotes included.
"""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import PurePath
from typing import IO, NamedTuple

from domainmt.errors import InputError
from domainmt.formats.base import Request, Source
from domainmt.formats.cells import guarded
from domainmt.formats.columns import (
    HEAD_ROWS,
    Columns,
    NoColumns,
    assume_columns,
    find_header,
    no_columns,
    unmarked,
)
from domainmt.formats.encoding import encoding_of, read_lines
from domainmt.formats.job import Gap, Job
from domainmt.formats.limits import MAX_LINE
from domainmt.formats.row_filling import Spelled, Table, unchanged, with_notes_if_any
from domainmt.formats.rows import to_pairs
from domainmt.formats.saving import save_or_widen, split_ending
from domainmt.text.languages import MissingLanguage
from domainmt.text.pair import Pair

csv.field_size_limit(max(MAX_LINE, csv.field_size_limit()))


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
    layout = _find_layout(source, request)
    records = read_records(read_lines(source), layout.separator, layout.quoted, source.name)
    above = [record.cells for record in islice(records, layout.start)]
    rows = (_fit_cells(record, layout, source.name) for record in records)
    yield from to_pairs(rows, above[-1] if above else [], layout.columns, request)


def fill_delimited(job: Job, out: IO[bytes]) -> None:
    pieces = with_notes_if_any(job.fill(_pieces(job)))
    save_or_widen(pieces, out, job.source, encoding_of(job.source))


def read_records(lines: Iterable[str], separator: str, quoted: bool, file: str) -> Iterator[Record]:
    """Records from lines, with or without their endings."""
    numbered = enumerate(lines, 1)
    first: list[str] = []
    taken: list[str] = []

    def next_line() -> str | None:
        """A record's first line and then as many more as `csv` asks for, each with an ending."""
        line = first.pop() if first else next((more for _, more in numbered), None)
        if line is None:
            return None
        taken.append(line)
        return line if line.endswith(("\n", "\r")) else line + "\n"

    reader = csv.reader(
        iter(next_line, None), delimiter=separator, skipinitialspace=True, strict=True
    )
    for number, line in numbered:
        if not quoted or '"' not in line:
            yield Record(number, line.rstrip("\r\n").split(separator), line)
            continue
        first.append(line)
        taken.clear()
        try:
            cells = next(reader)
        except csv.Error:
            cells = line.rstrip("\r\n").split(separator)
            # People type `"Save" button` as a cell. That is clear if no quote spans a separator.
            if len(taken) > 1 or any(cell.count('"') % 2 for cell in cells):
                cause = "a quote opens a cell, and none closes it just before a separator"
                remedy = 'Put quotes around the whole cell, and write each quote inside it as "".'
                raise InputError(cause, remedy, file=file, line=number) from None
            cells = list(map(_unquoted, cells))
        yield Record(number, cells, "".join(taken))


def _find_layout(source: Source, request: Request) -> Layout:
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
            return Layout(separator, quoted, columns, 0, 3)
    widest = max(heads.values(), key=lambda head: sum(len(row) > 1 for row in head))
    raise no_columns(widest, request, source.name)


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
        for _, cells, bare in read_records(read_lines(source, True), "\t", True, source.name):
            if '"' in bare:
                text = split_ending(bare)[0]
                spellings = _spellings(text, cells, "\t")
                inside = [cell for cell in spellings if _unquoted(cell) != cell]
                bare = "".join(cell for cell in spellings if _unquoted(cell) == cell)
                if '"' in bare:
                    return False
                # A quotation that opens in one full row and closes in another is no cell.
                spanned = text.split("\n")
                ragged = any(line.count("\t") != width - 1 for line in (spanned[0], spanned[-1]))
                broken = any("\t" in cell or "\n" in cell for cell in cells)
                needed += ragged if broken else any('"' in cell for cell in cells)
                quoted_commas.update("," in cell and not broken for cell in inside if cell != '""')
            if needed > 100:
                break
            bare_comma = bare_comma or "," in bare
            bare_words = bare_words or any(map(str.isalpha, bare))
    except InputError:
        return False  # a quote never closes; any other fault comes up again in reading
    return needed > 0 or not bare_words or (quoted_commas == {True} and not bare_comma)


def _fit_cells(record: Record, layout: Layout, file: str) -> list[str]:
    """A record's cells, as many as the table has columns."""
    cells: Sequence[str] = record.cells
    width = layout.width
    if not layout.start:  # with no header, there are two columns and then only a mark
        if len(cells) == 2:
            return [*cells, ""]
        cells, width = unmarked(cells), 2
    elif len(cells) == width:
        return record.cells
    if any(cell.strip() for cell in cells[width:]):
        cause = f"the row has {len(cells)} cells, and the table has {width} columns"
        remedy = (
            f"Put quotes around text that holds {layout.separator!r}, or remove the extra cell."
        )
        raise InputError(cause, remedy, file=file, line=record.line)
    return (record.cells + [""] * layout.width)[: layout.width]


def _pieces(job: Job) -> Iterator[Spelled | Gap[Spelled]]:
    both, source_only = job.requests
    try:
        layout = _find_layout(job.source, both)
    except (MissingLanguage, NoColumns):
        layout = _find_layout(job.source, source_only)
    lines = read_lines(job.source, keepends=True)
    records = read_records(lines, layout.separator, layout.quoted, job.source.name)
    above = list(islice(records, layout.start))
    header = above[-1].cells if above else []
    table = Table.plan(header, layout.columns, job)
    yield from (unchanged(title.text) for title in above[:-1])
    if above:
        yield table.header(partial(_row, above[-1], layout))
    for record in records:
        if record.cells == header:
            yield table.header(partial(_row, record, layout))
        elif record.text.strip("\r\n \x1a"):
            cells = _fit_cells(record, layout, job.source.name)
            yield table.piece(cells, job, partial(_row, record, layout))
        else:
            yield unchanged(record.text)


def _row(record: Record, layout: Layout, new: dict[int, str]) -> str:
    text, ending = split_ending(record.text)
    cells = _spellings(text, record.cells, layout.separator)
    cells += [""] * (max(new, default=0 if layout.start else 2) + 1 - len(cells))
    quote_all = all(cell.endswith('"') for cell in cells if cell)
    for at, cell in new.items():
        cells[at] = cell and _spell(guarded(cell), layout, quote_all)
    return layout.separator.join(cells) + ending


def _spellings(text: str, cells: list[str], separator: str) -> list[str]:
    """Each cell as the file has it."""
    parts = iter(text.split(separator))
    return [separator.join(islice(parts, cell.count(separator) + 1)) for cell in cells]


def _spell(cell: str, layout: Layout, quote_all: bool) -> str:
    if not layout.quoted:
        return re.sub(r"[\t\r\n]", " ", cell)
    # Commas and semicolons are both quoted, for a spreadsheet may split at either one.
    return _quoted(cell) if quote_all or re.search(r'[",;|\t\r\n]', cell) else cell


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'


def _unquoted(spelling: str) -> str:
    cell = spelling.strip(" ")[1:-1].replace('""', '"')
    return cell if _quoted(cell) == spelling.strip(" ") else spelling
