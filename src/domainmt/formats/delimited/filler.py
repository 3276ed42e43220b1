"""TSV and CSV. Cells that are not filled keep their spelling, quotes included."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import IO

from domainmt.formats.base import Request
from domainmt.formats.columns import NoColumns
from domainmt.formats.delimited.reader import Layout, Record, fit_cells, read_records, sniff_layout
from domainmt.formats.encoding import encoding_of, read_lines
from domainmt.formats.job import Gap, Job
from domainmt.formats.rows import Table
from domainmt.formats.saving import save_or_widen, split_ending
from domainmt.text.languages import MissingLanguage

# What a spreadsheet would take for a formula, also once it has removed quotes. -5 is a number.
_FORMULA = re.compile(r'[\s"]*(?:[=@]|[-+](?![\d.,]+\s*\Z))')


def fill_delimited(job: Job, out: IO[bytes]) -> None:
    save_or_widen(job.fill(_pieces(job)), out, job.source, encoding_of(job.source))


def _pieces(job: Job) -> Iterator[str | Gap[str]]:
    try:
        layout = sniff_layout(job.source, Request(job.src, job.tgt))
    except (MissingLanguage, NoColumns):
        layout = sniff_layout(job.source, Request(job.src, None))
    lines = read_lines(job.source, keepends=True)
    records = read_records(lines, layout.separator, layout.quoted, job.source.name)
    above = list(islice(records, layout.start))
    header = above[-1].cells if above else []
    table = Table.plan(header, layout.columns, job)
    yield from (title.text for title in above[:-1])
    if above:
        yield _row(above[-1], layout, table, table.added)
    for record in records:
        if record.cells == header:
            yield _row(record, layout, table, table.added)
        elif record.text.strip("\r\n \x1a"):
            cells = fit_cells(record, layout, job.source.name)
            yield table.piece(cells, job, partial(_row, record, layout, table))
        else:
            yield record.text


def _row(record: Record, layout: Layout, table: Table, new: dict[int, str]) -> str:
    text, ending = split_ending(record.text)
    cells = list(_spellings(text, record.cells, layout))
    cells += [""] * (max([*new, *table.added], default=0) + 1 - len(cells))
    quote_all = all(cell.endswith('"') for cell in cells if cell)
    for at, cell in new.items():
        cells[at] = _spell(cell, layout, quote_all)
    return layout.separator.join(cells) + ending


def _spellings(text: str, cells: list[str], layout: Layout) -> Iterator[str]:
    """Each cell as the file has it."""
    for cell in cells:
        is_quoted = layout.quoted and text.lstrip(" ").startswith(_quoted(cell))
        end = text.find(layout.separator, text.index('"') + len(_quoted(cell)) if is_quoted else 0)
        spelling, text = (text, "") if end < 0 else (text[:end], text[end + 1 :])
        yield spelling


def _spell(cell: str, layout: Layout, quote_all: bool) -> str:
    if _FORMULA.match(cell):
        cell = f"'{cell}"
    if not layout.quoted:
        return re.sub(r"[\t\n]", " ", cell)
    # Commas and semicolons are both quoted, for a spreadsheet may split at either one.
    return _quoted(cell) if quote_all or re.search(r'[",;|\t\r\n]', cell) else cell


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'
