"""The review file, which lists the values of a resource file that a machine made."""

import csv
import hashlib
import io
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple, Self

from domainmt.errors import InputError
from domainmt.formats.archives import reporting_faults
from domainmt.formats.base import Source
from domainmt.formats.cells import guarded, unguarded
from domainmt.formats.columns import Columns
from domainmt.formats.delimited import read_records
from domainmt.formats.encoding import read_lines
from domainmt.formats.notes import Notes, status_of
from domainmt.formats.resources.tree import Key, Tree
from domainmt.formats.rows import why_unaccepted
from domainmt.storage import atomic
from domainmt.text.segment import Translation


class Row(NamedTuple):
    """Its cells as they stand in the file, with a guard before what looks like a formula."""

    key: str
    source: str
    translation: str
    status: str
    quality: str
    flags: str
    nearest: str
    checksum: str  # of the machine's text, so that a correction in either file shows

    @classmethod
    def of(cls, key: Key, source: str, text: str, translation: Translation) -> Self:
        notes, flags = Notes.of(translation), ", ".join(translation.flags)
        texts = guarded(_name(key)), guarded(source), guarded(text)
        return cls(
            *texts, status_of(translation), notes.quality, flags, notes.match, _checksum(text)
        )

    @property
    def why_unaccepted(self) -> str | None:
        return why_unaccepted([self.status], Columns(0, None, marks=(0,)))

    @property
    def correction(self) -> str | None:
        """What a reviewer wrote here in place of the machine's text."""
        texts = self.translation, unguarded(self.translation, "=")
        is_same = not self.translation.strip() or self.checksum in map(_checksum, texts)
        return None if is_same else texts[1].replace("\r\n", "\n")

    def has_source(self, source: str) -> bool:
        return _checksum(self.source) == _checksum(guarded(source))

    def has_key(self, key: Key) -> bool:
        return self.key == guarded(_name(key))


def read_rows(source: Source) -> list[Row]:
    """A spreadsheet may have saved it with another separator, and a person added columns."""
    with reporting_faults(source.name):
        lines = list(read_lines(source, keepends=True))
    for separator in ",;\t":
        header = [cell.strip(' "\r\n').lower() for cell in "".join(lines[:1]).split(separator)]
        if set(Row._fields) <= set(header):
            break
    else:
        cause = f"its first line must name the columns {', '.join(Row._fields)}"
        raise InputError(cause, "Restore it.", file=source.name, line=1)
    rows = []
    for number, cells, _ in list(read_records(lines, separator, True, source.name))[1:]:
        named = dict(zip(header, cells, strict=False))
        named |= {name: named.get(name, "").strip() for name in ("status", "checksum")}
        if not any(map(str.strip, cells)):
            continue
        if not named["checksum"].startswith("#"):
            raise InputError(
                "the row has lost its checksum", "Restore it.", file=source.name, line=number
            )
        rows.append(Row(*(named.get(name, "") for name in Row._fields)))
    return rows


def listed(rows: Iterable[Row], tree: Tree) -> dict[Key, Row]:
    """The rows whose value is still the machine's. One whose key has moved goes by its text."""
    by_checksum: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        by_checksum[row.checksum].append(row)
    if not by_checksum:
        return {}
    in_place = {guarded(_name(key)) for key in tree.values if not key[-1].isdigit()}
    found = {}
    for key, value in tree.values.items():
        same = by_checksum.get(_checksum(value.text), []) if value.is_draft is not False else []
        own = [row for row in same if row.has_key(key)]
        if candidates := own or [row for row in same if row.key not in in_place]:
            found[key] = candidates[0]
    return found


def write_rows(rows: Collection[Row], file: Path) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([Row._fields, *dict.fromkeys(rows)])
    data = text.getvalue().encode("utf-8-sig")  # without a BOM, Excel garbles it
    if not rows:
        file.unlink(missing_ok=True)
    elif not (file.exists() and file.read_bytes() == data):
        with atomic(file) as scratch:
            scratch.write_bytes(data)


def _name(key: Key) -> str:
    return "/".join(filter(None, key))


def _checksum(text: str) -> str:
    """A tool that only changes space has reviewed nothing."""
    words = " ".join(unicodedata.normalize("NFC", text).split())
    return "#" + hashlib.sha256(words.encode(errors="replace")).hexdigest()[:10]
