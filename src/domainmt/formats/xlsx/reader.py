"""Excel workbooks: every visible sheet that has the wanted columns."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from domainmt.formats.archives import open_seekable
from domainmt.formats.base import Request, Source
from domainmt.formats.cells import cell_of
from domainmt.formats.columns import HEAD_ROWS, Columns, assume_columns, find_header, no_columns
from domainmt.formats.rows import to_pairs
from domainmt.formats.xlsx.workbook import open_archive, reporting_damage
from domainmt.text.pair import Pair


def read_xlsx(source: Source, request: Request) -> Iterator[Pair]:
    with visible_sheets(source) as sheets:
        yield from _read(sheets, request, source.name)


@contextmanager
def visible_sheets(source: Source) -> Iterator[list[Any]]:
    with reporting_damage(source.name), open_seekable(source) as stream:
        open_archive(stream, source.name)
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        yield [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]


def rows_of(sheet: Any) -> Iterator[list[str]]:
    """Every row, from the first. Any error of a formula is #N/A."""
    sheet.reset_dimensions()  # some exporters state the wrong size
    for row in sheet.iter_rows():
        values = ("#N/A" if cell.data_type == "e" else cell.value for cell in row)
        yield [unescape(value) if isinstance(value, str) else cell_of(value) for value in values]


def _read(sheets: list[Any], request: Request, name: str) -> Iterator[Pair]:
    heads = {sheet: head for sheet in sheets if (head := list(islice(_rows(sheet), HEAD_ROWS)))}
    tables: dict[Any, tuple[Columns, int]] = {}
    for sheet, head in heads.items():
        if found := find_header(head, request, name):
            tables[sheet] = found
        elif len(heads) == 1 and (columns := assume_columns(head, request, name)):
            tables[sheet] = columns, 0
        else:
            request.skipped["sheet without the columns"] += sum(1 for _ in _rows(sheet))
    if not tables:
        raise no_columns(list(chain(*heads.values())), request, name)

    for sheet, (columns, start) in tables.items():
        header = heads[sheet][start - 1] if start else ["", "", ""]
        rows = (row + [""] * (len(header) - len(row)) for row in islice(_rows(sheet), start, None))
        for pair in to_pairs(rows, header, columns, request):
            yield pair._replace(doc=f"{sheet.title}/{pair.doc}") if pair.doc else pair


def _rows(sheet: Any) -> Iterator[list[str]]:
    return filter(any, rows_of(sheet))
