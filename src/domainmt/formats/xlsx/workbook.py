"""The parts of an xlsx workbook that filling needs: its sheets and the text of their cells.

openpyxl would hold all the strings in memory, and does not say which part a sheet is.
"""

import posixpath
import re
import zlib
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO
from xml.etree.ElementTree import Element
from zipfile import BadZipFile, ZipFile

from openpyxl.utils.cell import column_index_from_string
from openpyxl.utils.escape import unescape
from openpyxl.worksheet.cell_range import CellRange

from domainmt.errors import InputError
from domainmt.formats.base import Source
from domainmt.formats.limits import check_unpacked
from domainmt.formats.xml.stream import Layout, child, local, read_units

SHEET = Layout("worksheet", frozenset({"sheetData"}), frozenset({"dimension", "row"}))


@contextmanager
def reporting_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (
        BadZipFile,
        LookupError,
        RuntimeError,
        SyntaxError,
        TypeError,
        ValueError,
        zlib.error,
    ) as error:
        # openpyxl has no error of its own.
        cause = f"it is not a sound xlsx workbook, or not what its name says ({error})"
        remedy = "Save it again as an Excel workbook, without a password."
        raise InputError(cause, remedy, file=name) from None


def open_archive(stream: IO[bytes], name: str) -> ZipFile:
    archive = ZipFile(stream)
    packed = sum(member.compress_size for member in archive.infolist())
    check_unpacked(sum(member.file_size for member in archive.infolist()), packed, name)
    return archive


class Workbook:
    def __init__(self, archive: ZipFile, name: str, spool: IO[bytes]) -> None:
        self._archive, self._name = archive, name
        book = dict(self._links("", "Type"))["officeDocument"]
        paths = dict(self._links(book, "Id"))
        self.sheets = [
            paths[next(value for key, value in sheet.items() if key.endswith("}id"))]
            for sheet in self._elements(book, "workbook", "sheets", "sheet")
            if sheet.get("state", "visible") == "visible"
        ]
        worksheets = {path for kind, path in self._links(book, "Type") if kind == "worksheet"}
        self.sheets = [path for path in self.sheets if path in worksheets]  # and not charts
        # Cells refer to a table of all the workbook's strings, which is kept on disk.
        self._spool, self._ends = spool, array("Q", [0])
        if strings := dict(self._links(book, "Type")).get("sharedStrings"):
            for item in self._elements(strings, "sst", "", "si"):
                self._ends.append(self._ends[-1] + spool.write(_rich_text(item).encode()))

    def part(self, path: str) -> Source:
        return Source(f"{self._name}/{path}", lambda: self._archive.open(path))

    def rows(self, sheet: str) -> Iterator[list[str]]:
        return map(self.texts, self._elements(sheet, "worksheet", "sheetData", "row"))

    def merged(self, sheet: str) -> list[CellRange]:
        found = self._elements(sheet, "worksheet", "mergeCells", "mergeCell")
        return [CellRange(area.attrib["ref"]) for area in found]

    def texts(self, row: Element) -> list[str]:
        """A row's values, up to the last one that it has."""
        found = {at: text for at, cell in cells_of(row).items() if (text := self._text(cell))}
        return [found.get(at, "") for at in range(max(found, default=-1) + 1)]

    def _text(self, cell: Element) -> str:
        if (inline := child(cell, "is")) is not None:
            return _rich_text(inline)
        value = child(cell, "v")
        text = "" if value is None else value.text or ""
        if not text or cell.get("t") != "s":
            return text
        start, end = self._ends[int(text)], self._ends[int(text) + 1]
        self._spool.seek(start)
        return self._spool.read(end - start).decode()

    def _elements(self, path: str, root: str, container: str, name: str) -> Iterator[Element]:
        for run, _ in read_units(
            self.part(path), Layout(root, frozenset({container}), frozenset({name}))
        ):
            yield from run

    def _links(self, path: str, key: str) -> Iterator[tuple[str, str]]:
        """The paths that a part refers to, each with its `Id` or the last word of its `Type`."""
        folder, name = posixpath.split(path)
        links = posixpath.join(folder, "_rels", f"{name}.rels")
        for link in self._elements(links, "Relationships", "", "Relationship"):
            target = posixpath.normpath(posixpath.join(folder, link.attrib["Target"]))
            yield link.attrib[key].rpartition("/")[2], target.lstrip("/")


def cells_of(row: Element) -> dict[int, Element]:
    """A row's cells by column, from 0. One that states no place follows the one before it."""
    cells, at = {}, -1
    for cell in row:
        if local(cell.tag) == "c":
            letters = re.match("[A-Z]+", cell.get("r", ""))
            at = column_index_from_string(letters[0]) - 1 if letters else at + 1
            cells[at] = cell
    return cells


def _rich_text(item: Element) -> str:
    """The runs of a string, without the pronunciation that Japanese ones may carry."""
    runs = (run for run in item if local(run.tag) in ("t", "r"))
    return unescape(
        "".join(t.text or "" for run in runs for t in run.iter() if local(t.tag) == "t")
    )
