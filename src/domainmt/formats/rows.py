"""What reading and filling mean for a row of named columns, whatever the format."""

import pickle
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from domainmt.errors import InputError
from domainmt.formats.base import Request
from domainmt.formats.cells import LONGEST_STAND_IN, Value, cell_of, is_missing, unguarded
from domainmt.formats.columns import Columns, plain_name
from domainmt.formats.job import Gap, Job, status_of
from domainmt.text.languages import best_match
from domainmt.text.pair import Pair
from domainmt.text.segment import Segment, Translation

_PARTNERS = {"src": "tgt", "source": "target", "Source": "Target", "SOURCE": "TARGET"}
# A reviewer accepts a row by clearing its mark, or by writing anything but these.
_MACHINE = re.compile(r"(?i)\s*(?:machine|memory|mt)\b")
_REJECTED = re.compile(
    r"(?i)\s*(?:reject|draft|fuzzy|needs|unreviewed|(?:no|not|false|wrong|bad|todo|pending)\b)"
)


def to_pairs(
    rows: Iterable[Sequence[str]], header: Sequence[str], columns: Columns, request: Request
) -> Iterator[Pair]:
    """The pairs below a header. Files that were joined end to end repeat it."""
    for row in rows:
        if row == header:
            request.skipped["repeated header"] += 1
        elif pair := to_pair(row, columns, request):
            yield pair


def to_pair(row: Sequence[str], columns: Columns, request: Request) -> Pair | None:
    """The pair in a row that has every column, or None once the row is counted as skipped."""
    src, tgt = row[columns.src], "" if columns.tgt is None else row[columns.tgt]
    if columns.languages and (src.strip() or tgt.strip()):
        first, second = (row[at] for at in columns.languages)
        if _is_direction(second, first, request) and not _is_direction(first, second, request):
            src, tgt = tgt, src
        elif not _is_direction(first, second, request):
            request.skipped["other language"] += 1
            return None
        tgt = tgt if request.tgt else ""
    text, translation = src.strip(), tgt.strip()
    reason = why_unaccepted(row, columns) if columns.marks else None
    if len(text) < LONGEST_STAND_IN or len(translation) < LONGEST_STAND_IN:
        reason = _why_skipped(src, tgt, request) or reason
    if reason:
        request.skipped[reason] += 1
        return None
    if text[0] == "'" or translation[:1] == "'":
        text, translation = unguarded(text, translation), unguarded(translation, text)
    return Pair(text, translation, _name(row, columns.doc), _name(row, columns.label))


def cells_of(
    values: Sequence[object], columns: Columns, file: str, line: int | None = None
) -> list[str]:
    """The cells of a row of typed values."""
    for at in (columns.src, columns.tgt):
        if at is not None and values[at] and isinstance(values[at], list | dict):
            cause = "a source or target is a list or an object"
            raise InputError(cause, "Give each pair a row, with plain text.", file=file, line=line)
    return [value if isinstance(value, str) else cell_of(value) for value in values]


def _why_skipped(src: str, tgt: str, request: Request) -> str | None:
    if is_missing(src, tgt):
        return "empty"
    return "untranslated" if request.tgt and is_missing(tgt, src) else None


def why_unaccepted(row: Sequence[str], columns: Columns) -> str | None:
    for at in columns.marks:
        if _MACHINE.match(row[at]):
            return "machine translated"
        if _REJECTED.match(row[at]):
            return "rejected"
    return None


def _name(row: Sequence[str], at: int | None) -> str | None:
    """A document's id or a label."""
    name = "" if at is None else row[at].strip()
    return None if not name or (name[0] == "#" and is_missing(name, "")) else name


def _is_direction(first: str, second: str, request: Request) -> bool:
    return bool(
        best_match(request.src, [first]) and (not request.tgt or best_match(request.tgt, [second]))
    )


class Spelled(NamedTuple):
    """A row in a table that gets no column of notes, and in one that does."""

    plain: str | None  # None if the row has a note, and so needs that column
    noted: str


Write = Callable[[dict[int, str]], str]  # spells a row, given its new texts by column


@dataclass(frozen=True)
class Table:
    """The columns of a table that is being filled. One with no header has no marks or notes."""

    columns: Columns
    tgt: int
    mark: int | None = None
    note: int | None = None
    names: Sequence[str] = ()  # the header's, and then those of the new columns
    width: int = 2  # without the new columns

    @classmethod
    def plan(cls, header: Sequence[str], columns: Columns, job: Job) -> Self:
        if not header:
            return cls(columns, 1 if columns.tgt is None else columns.tgt)
        names = list(header)

        def place(name: str) -> int:
            known = list(map(plain_name, names))
            if plain_name(name) in known:
                return known.index(plain_name(name))
            names.append(name)
            return len(names) - 1

        if columns.tgt is None:
            names.append(_PARTNERS.get(header[columns.src].strip(), job.tgt))
        tgt = len(header) if columns.tgt is None else columns.tgt
        mark, note = place(f"domainmt_{job.tgt}"), place(f"domainmt_{job.tgt}_note")
        return cls(columns, tgt, mark, note, names, len(header))

    def header(self, write: Write) -> Spelled:
        """The header with its new names, or anything else that depends on them."""
        return self._spelled(write, dict(list(enumerate(self.names))[self.width :]))

    def piece(self, cells: Sequence[str], job: Job, write: Write) -> Spelled | Gap[Spelled]:
        """A row that has every old column."""
        columns = self.columns
        text, old = cells[columns.src], "" if columns.tgt is None else cells[columns.tgt]
        is_gap = is_missing(old, text)
        if earlier := job.carry(
            text, None if is_gap else self._work(cells), context=self._context(cells)
        ):
            job.counts["kept"] += 1
            return self.row(write, earlier)
        if isinstance(text, Value) or is_missing(text, ""):
            return self.row(write)
        if columns.languages and not job.suits(*(cells[at] for at in columns.languages)):
            job.pass_over(*(cells[at] for at in columns.languages))
            return self.row(write)
        if not is_gap:
            job.counts["kept"] += 1
            return self.row(write)

        def filled(translations: Sequence[Translation]) -> Spelled:
            [new] = translations
            job.count(new)
            return self.row(write, (new.text, status_of(new), new.note or ""))

        return Gap([Segment(text, _name(cells, columns.doc))], filled)

    def row(self, write: Write, work: Sequence[str] = ()) -> Spelled:
        """A row, with the translation, mark and note in `work` if it is given."""
        new = dict.fromkeys(range(self.width, len(self.names)), "")
        new |= {at: text for at, text in zip(self._own, work, strict=False) if at is not None}
        spelled = self._spelled(write, new)
        return (
            Spelled(None, spelled.noted)
            if self.note is not None and new.get(self.note)
            else spelled
        )

    @property
    def _own(self) -> tuple[int | None, ...]:
        return self.tgt, self.mark, self.note

    def _work(self, cells: Sequence[str]) -> tuple[str, ...]:
        return tuple(cells[at] if at is not None and at < self.width else "" for at in self._own)

    def _context(self, cells: Sequence[str]) -> dict[str, str]:
        """The other cells that are not blank. A column with no name goes by its number."""
        names = dict(enumerate(self.names))
        return {
            names.get(at) or str(at + 1): cell
            for at, cell in enumerate(cells)
            if cell.strip() and at != self.columns.src and at not in self._own
        }

    def _spelled(self, write: Write, new: dict[int, str]) -> Spelled:
        plain = {at: text for at, text in new.items() if at != self.note or at < self.width}
        return Spelled(write(plain), write(new))


def with_notes_if_any(pieces: Iterable[str | Spelled]) -> Iterator[str]:
    """A table's text. Whether its header names a column of notes is known only at its end."""
    with tempfile.TemporaryFile() as spool:
        count, is_noted = 0, False
        for piece in pieces:
            plain, noted = (piece, piece) if isinstance(piece, str) else piece
            pickle.dump((plain, noted), spool)
            count, is_noted = count + 1, is_noted or plain is None
        spool.seek(0)
        for _ in range(count):
            yield pickle.load(spool)[is_noted]
