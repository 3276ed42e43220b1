"""Excel workbooks. Sheets are edited as XML, so styles, formulas, charts and images all stay."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import IO, NamedTuple
from xml.etree.ElementTree import Element
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

from openpyxl.utils.cell import column_index_from_string, get_column_letter
from openpyxl.worksheet.cell_range import CellRange

from domainmt.formats.cells import OPAQUE, Value
from domainmt.formats.columns import HEAD_ROWS, assume_columns, find_header, no_columns
from domainmt.formats.encoding import encoding_of
from domainmt.formats.job import Gap, Job
from domainmt.formats.row_filling import Spelled, Table, unchanged, with_notes_if_any
from domainmt.formats.saving import save
from domainmt.formats.xlsx.workbook import SHEET, Workbook, cells_of, open_archive, reporting_damage
from domainmt.formats.xml.edits import Edit, Fragment
from domainmt.formats.xml.fragments import read_fragments
from domainmt.formats.xml.stream import DECLARATION, child, local

_MOST_MERGED = 100  # columns; a wider area is a banner across the whole sheet


class _Sheet(NamedTuple):
    table: Table
    start: int  # the count of rows above the data, leaving out blank ones
    merged: list[CellRange]


def fill_xlsx(job: Job, out: IO[bytes]) -> None:
    with job.source.open() as stream, tempfile.TemporaryFile() as spool:
        with reporting_damage(job.source.name):
            archive = open_archive(stream, job.source.name)
            if damaged := archive.testzip():
                raise BadZipFile(f"{damaged} is damaged")
            book = Workbook(archive, job.source.name, spool)
            sheets = _sheets(book, job)
        with ZipFile(out, "w") as copy:
            for member in archive.infolist():
                entry = ZipInfo(member.filename, member.date_time)
                entry.compress_type = ZIP_DEFLATED
                with copy.open(entry, "w", force_zip64=member.file_size > 2**29) as target:
                    if member.filename in sheets:
                        _fill_sheet(book, member.filename, sheets[member.filename], job, target)
                    else:
                        with archive.open(member) as original:
                            shutil.copyfileobj(original, target)


def _sheets(book: Workbook, job: Job) -> dict[str, _Sheet]:
    """The sheets that have source text, by their paths."""
    file, requests = job.source.name, job.requests
    heads = {path: list(islice(filter(None, book.rows(path)), HEAD_ROWS)) for path in book.sheets}
    heads = {path: head for path, head in heads.items() if head}
    sheets = {}
    for path, head in heads.items():
        found = find_header(head, requests[0], file)
        if not found and len(heads) == 1 and (columns := assume_columns(head, requests[0], file)):
            sheets[path] = _Sheet(Table.plan([], columns, job), 0, book.merged(path))
        elif found := found or find_header(head, requests[1], file):
            (columns, start), merged = found, book.merged(path)
            # New columns go beyond every used one, also those that have no name or are merged.
            edges = (
                area.max_col
                for area in merged
                if start <= area.max_row and area.max_col < _MOST_MERGED
            )
            header = _padded(head[start - 1], max(chain(map(len, book.rows(path)), edges)))
            sheets[path] = _Sheet(Table.plan(header, columns, job), start, merged)
    if not sheets:
        raise no_columns(list(chain(*heads.values())), requests[1], file)
    return sheets


def _fill_sheet(book: Workbook, path: str, sheet: _Sheet, job: Job, out: IO[bytes]) -> None:
    source = book.part(path)
    encoding = encoding_of(source, DECLARATION)
    pieces = _pieces(read_fragments(source, encoding, SHEET), book, sheet, job)
    save(with_notes_if_any(job.fill(pieces)), out, source, encoding, "xmlcharrefreplace")


def _pieces(
    fragments: Iterator[str | Fragment], book: Workbook, sheet: _Sheet, job: Job
) -> Iterator[Spelled | Gap[Spelled]]:
    table, number, seen = sheet.table, 0, 0
    no_source = _covered(sheet.merged, table.columns.src)
    no_room = _covered(sheet.merged, table.tgt, table.mark, *table.notes)
    for piece in fragments:
        if isinstance(piece, str):
            yield unchanged(piece)
        elif local(piece.element.tag) == "dimension":
            yield table.header(partial(_widened, piece))
        elif local(piece.element.tag) == "row":
            number = int(piece.element.get("r", number + 1))
            texts = book.texts(piece.element)
            seen += bool(texts)
            write = partial(_row, piece, number, table)
            if texts and seen == sheet.start:
                yield table.header(write)
            elif not texts or seen < sheet.start or number in no_source:
                yield unchanged(piece.edited())
            else:
                row = table.piece(_cells(texts, piece.element, table), job, write)
                if isinstance(row, Gap) and number in no_room:
                    job.counts["left empty in merged cells"] += 1
                    row = table.row(write)
                yield row
        else:
            yield unchanged(piece.edited())


def _covered(merged: list[CellRange], *columns: int) -> set[int]:
    """The rows in which one of the columns cannot be seen: a merged area shows its first cell."""
    return {
        row
        for area in merged
        for at in columns
        if area.min_col <= at + 1 <= area.max_col
        for row in range(area.min_row + (area.min_col == at + 1), area.max_row + 1)
    }


def _widened(dimension: Fragment, names: dict[int, str]) -> str:
    """The sheet's stated area, beyond which some readers look no further."""
    if not names:
        return dimension.edited()
    area = dimension.element.get("ref", "A1")
    widths = map(column_index_from_string, re.findall("[A-Z]{1,3}", area))
    last = get_column_letter(max([max(names) + 1, *widths])) + re.sub(r".*\D", "", area)
    edit = dimension.set_attributes(dimension.element, {"ref": f"{area.split(':')[0]}:{last}"})
    return dimension.edited([edit])


def _cells(texts: list[str], row: Element, table: Table) -> list[str]:
    """A row's cells, with its numbers, dates and errors told from text."""
    src, tgt, cells = table.columns.src, table.tgt, cells_of(row)
    texts = _padded(texts, max(table.width, tgt + 1))
    for at in cells.keys() & {src, tgt}:
        if texts[at] and (kind := cells[at].get("t")) not in ("s", "str", "inlineStr"):
            texts[at] = "" if kind in ("b", "e") else Value(texts[at])
    # Excel makes a value of a translation such as `10 €`. A formula is no gap, even if it fails.
    is_amount = isinstance(texts[tgt], Value) and re.search(r"\d", texts[src])
    if is_amount or (tgt in cells and child(cells[tgt], "f") is not None):
        texts[tgt] = OPAQUE
    return texts


def _padded(texts: list[str], width: int) -> list[str]:
    return texts + [""] * (width - len(texts))


def _row(fragment: Fragment, number: int, table: Table, new: dict[int, str]) -> str:
    row, cells = fragment.element, cells_of(fragment.element)
    new, edits = {at: text for at, text in new.items() if text or at in cells}, []
    for at, text in sorted(new.items()):
        model = cells.get(at, cells[table.columns.src])
        attributes = {"r": f"{get_column_letter(at + 1)}{number}", "s": model.get("s", "0")}
        # An inline string is text whatever it starts with. _x0041_ would be read as an escape.
        markup = fragment.escape(re.sub(r"_(?=x[\dA-Fa-f]{4}_)", "_x005F_", text))
        string = fragment.like(row, "t", markup, {"xml:space": "preserve"})
        inside = fragment.like(row, "is", string, {})
        cell = fragment.like(row, "c", inside, attributes | {"t": "inlineStr"})
        if table.is_number(at, text):  # the source's style may be that of text
            cell = fragment.like(
                row, "c", fragment.like(row, "v", text, {}), {"r": attributes["r"]}
            )
        if at in cells:
            start, *_, end = fragment.spans[cells[at]]
        else:
            ends = (fragment.spans[other].end for place, other in cells.items() if place < at)
            start = end = max(ends, default=fragment.spans[row].inside)
        edits.append(Edit(start, end, cell))
    if new and "spans" in row.attrib:
        edits.append(fragment.set_attributes(row, {"spans": f"1:{max(*cells, *new) + 1}"}))
    return fragment.edited(edits)
