"""Excel workbooks: every visible sheet that has the wanted columns."""

import warnings
import zipfile
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, Any

import openpyxl
from openpyxl.utils.escape import unescape

from domainmt.errors import InputError
from domainmt.formats.archives import open_seekable
from domainmt.formats.base import Request, Source
from domainmt.formats.columns import (
    HEAD_ROWS,
    Columns,
    assume_columns,
    find_header,
    no_columns,
    to_pairs,
)
from domainmt.formats.limits import check_unpacked
from domainmt.text.pair import Pair


def read_xlsx(source: Source, request: Request) -> Iterator[Pair]:
    try:
        with open_seekable(source) as stream:
            yield from _read(_visible_sheets(stream, source.name), request, source.name)
    except (
        zipfile.BadZipFile,
        KeyError,
        RuntimeError,
        SyntaxError,
        TypeError,
        ValueError,
    ) as error:
        cause = f"it is not a sound xlsx workbook ({error})"  # openpyxl has no error of its own
        remedy = "Save it again as an Excel workbook, without a password."
        raise InputError(cause, remedy, file=source.name) from None


def _visible_sheets(stream: IO[bytes], name: str) -> list[Any]:
    members = zipfile.ZipFile(stream).infolist()
    packed = sum(member.compress_size for member in members)
    check_unpacked(sum(member.file_size for member in members), packed, name)
    with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
        book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
    return [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]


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
        header = heads[sheet][start - 1] if start else ["", ""]
        rows = (row + [""] * (len(header) - len(row)) for row in islice(_rows(sheet), start, None))
        for pair in to_pairs(rows, header, columns, request):
            yield pair._replace(doc=f"{sheet.title}/{pair.doc}") if pair.doc else pair


def _rows(sheet: Any) -> Iterator[list[str]]:
    """The rows that are not blank. A formula's error, such as #N/A, is an empty cell."""
    sheet.reset_dimensions()  # some exporters state the wrong size
    for row in sheet.iter_rows():
        cells = [
            "" if cell.value is None or cell.data_type == "e" else unescape(str(cell.value))
            for cell in row
        ]
        if any(cells):
            yield cells
