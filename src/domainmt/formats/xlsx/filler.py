"""Excel workbooks. Sheets are edited as XML, so styles, formulas, charts and images all stay."""

import re
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import IO
from xml.etree.ElementTree import Element
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

from openpyxl.utils.cell import column_index_from_string, get_column_letter

from domainmt.errors import InputError
from domainmt.formats.base import Request
from domainmt.formats.columns import HEAD_ROWS, assume_columns, find_header, no_columns
from domainmt.formats.encoding import encoding_of
from domainmt.formats.job import Gap, Job
from domainmt.formats.limits import check_unpacked
from domainmt.formats.rows import Table
from domainmt.formats.saving import save
from domainmt.formats.xlsx.workbook import SHEET, Workbook, cells_of
from domainmt.formats.xml.edits import Edit, Fragment
from domainmt.formats.xml.fragments import read_fragments
from domainmt.formats.xml.stream import DECLARATION, child, local


def fill_xlsx(job: Job, out: IO[bytes]) -> None:
    with job.source.open() as stream, tempfile.TemporaryFile() as spool:
        try:
            archive = ZipFile(stream)
            members = archive.infolist()
            packed = sum(member.compress_size for member in members)
            check_unpacked(sum(member.file_size for member in members), packed, job.source.name)
            if damaged := archive.testzip():
                raise BadZipFile(f"{damaged} is damaged")
            book = Workbook(archive, job.source.name, spool)
            tables = _tables(book, job)
        except (BadZipFile, LookupError, RuntimeError, ValueError, zlib.error) as error:
            cause = f"it is not a sound xlsx workbook ({error})"
            remedy = "Save it again as an Excel workbook, without a password."
            raise InputError(cause, remedy, file=job.source.name) from None
        with ZipFile(out, "w") as copy:
            for member in members:
                entry = ZipInfo(member.filename, member.date_time)
                entry.compress_type = ZIP_DEFLATED
                with copy.open(entry, "w", force_zip64=member.file_size > 2**29) as target:
                    if member.filename in tables:
                        _fill_sheet(book, member.filename, *tables[member.filename], job, target)
                    else:
                        with archive.open(member) as original:
                            shutil.copyfileobj(original, target)


def _tables(book: Workbook, job: Job) -> dict[str, tuple[Table, int]]:
    """For each sheet that has source text: its table, and the count of rows above the data."""
    file, requests = job.source.name, (Request(job.src, job.tgt), Request(job.src, None))
    heads = {
        sheet: list(islice(filter(None, book.rows(sheet)), HEAD_ROWS)) for sheet in book.sheets
    }
    heads = {sheet: head for sheet, head in heads.items() if head}
    tables = {}
    for sheet, head in heads.items():
        found = find_header(head, requests[0], file)
        if not found and len(heads) == 1 and (columns := assume_columns(head, requests[0], file)):
            tables[sheet] = Table.plan([], columns, job), 0
        elif found := found or find_header(head, requests[1], file):
            columns, start = found
            # New columns go beyond every used one, also those that have no name.
            header = _padded(head[start - 1], max(map(len, book.rows(sheet))))
            tables[sheet] = Table.plan(header, columns, job), start
    if not tables:
        raise no_columns(list(chain(*heads.values())), requests[1], file)
    return tables


def _fill_sheet(
    book: Workbook, sheet: str, table: Table, start: int, job: Job, out: IO[bytes]
) -> None:
    source = book.part(sheet)
    encoding = encoding_of(source, DECLARATION)
    pieces = _pieces(read_fragments(source, encoding, SHEET), book, table, start, job)
    save(job.fill(pieces), out, source, encoding, "xmlcharrefreplace")


def _pieces(
    fragments: Iterator[str | Fragment], book: Workbook, table: Table, start: int, job: Job
) -> Iterator[str | Gap[str]]:
    number, seen = 0, 0
    for piece in fragments:
        if isinstance(piece, str):
            yield piece
        elif local(piece.element.tag) == "dimension" and table.added:
            yield _widened(piece, max(table.added) + 1)
        elif local(piece.element.tag) == "row":
            number = int(piece.element.get("r", number + 1))
            texts = book.texts(piece.element)
            seen += bool(texts)
            write = partial(_row, piece, number, table)
            if not texts or seen <= start:
                yield write(table.added if texts and seen == start else {})
            else:
                yield table.piece(_translatable(texts, piece.element, table), job, write)
        else:
            yield piece.edited()


def _widened(dimension: Fragment, width: int) -> str:
    """The sheet's stated area, beyond which some readers look no further."""
    area = dimension.element.get("ref", "A1")
    widths = map(column_index_from_string, re.findall("[A-Z]{1,3}", area))
    last = get_column_letter(max([width, *widths])) + re.sub(r".*\D", "", area)
    edit = dimension.set_attributes(dimension.element, {"ref": f"{area.split(':')[0]}:{last}"})
    return dimension.edited([edit])


def _translatable(texts: list[str], row: Element, table: Table) -> list[str]:
    """A row's texts. A number or a date is no source, and a formula is no gap even if blank."""
    columns, cells = table.columns, cells_of(row)
    texts = _padded(
        texts, max(columns.src, table.tgt, columns.doc or 0, *columns.languages or ()) + 1
    )
    if columns.src in cells and cells[columns.src].get("t") not in ("s", "str", "inlineStr"):
        texts[columns.src] = ""
    if table.tgt in cells and child(cells[table.tgt], "f") is not None:
        texts[table.tgt] = "="
    return texts


def _padded(texts: list[str], width: int) -> list[str]:
    return texts + [""] * (width - len(texts))


def _row(fragment: Fragment, number: int, table: Table, new: dict[int, str]) -> str:
    row, cells = fragment.element, cells_of(fragment.element)
    edits = []
    for at, text in sorted(new.items()):
        model = cells.get(at, cells[table.columns.src])
        attributes = {"r": f"{get_column_letter(at + 1)}{number}", "s": model.get("s", "0")}
        # An inline string is text whatever it starts with. _x0041_ would be read as an escape.
        markup = fragment.escape(re.sub(r"_(?=x[\dA-Fa-f]{4}_)", "_x005F_", text))
        string = fragment.like(row, "t", markup, {"xml:space": "preserve"})
        inside = fragment.like(row, "is", string, {})
        cell = fragment.like(row, "c", inside, attributes | {"t": "inlineStr"})
        if at in cells:
            start, *_, end = fragment.spans[cells[at]]
        else:
            ends = (fragment.spans[other].end for place, other in cells.items() if place < at)
            start = end = max(ends, default=fragment.spans[row].inside)
        edits.append(Edit(start, end, cell))
    if new and "spans" in row.attrib:
        edits.append(fragment.set_attributes(row, {"spans": f"1:{max(*cells, *new) + 1}"}))
    return fragment.edited(edits)
