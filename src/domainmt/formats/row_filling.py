"""What filling means for a row of named columns, whatever the format."""

import pickle
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from domainmt.formats.cells import OPAQUE, Value, is_missing
from domainmt.formats.columns import MARK, Columns, plain_name
from domainmt.formats.job import Gap, Job, Unit, status_of
from domainmt.formats.rows import name_in
from domainmt.text.segment import Segment, Translation

_PARTNERS = {"src": "tgt", "source": "target", "Source": "Target", "SOURCE": "TARGET"}
_OUR_NOTE = re.compile(rf"(?:; )?{MARK} check [\w, -]*$")


class Spelled(NamedTuple):
    """A row in a table that gets no column of notes, and in one that does."""

    plain: str | None  # None if the row has a note, and so needs that column
    noted: str


def unchanged(text: str) -> Spelled:
    return Spelled(text, text)


Write = Callable[[dict[int, str]], str]  # spells a row, given its new texts by column


@dataclass(frozen=True)
class Table:
    """The columns of a table that is being filled. With no header, a mark holds its note."""

    columns: Columns
    tgt: int
    mark: int
    note: int | None = None
    names: Sequence[str] = ()  # the header's, and then those of the new columns
    width: int = 3  # without the new columns

    @classmethod
    def plan(cls, header: Sequence[str], columns: Columns, job: Job) -> Self:
        if not header:
            return cls(columns, 1 if columns.tgt is None else columns.tgt, mark=2)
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
        columns, own = self.columns, self._work(cells)
        text, (old, _, note) = cells[columns.src], own
        is_translated = old != OPAQUE and not is_missing(old, text)
        notes = frozenset(filter(None, [note]))
        earlier = job.carry(Unit(text, own, is_translated, None, self._context(cells), notes)) or ()
        old, _, note = earlier or own
        if isinstance(text, Value) or is_missing(text, ""):
            return self.row(write, earlier)
        if columns.languages and not job.suits(*(cells[at] for at in columns.languages)):
            job.pass_over(*(cells[at] for at in columns.languages))
            return self.row(write, earlier)
        if not is_missing(old, text):
            job.counts["kept"] += 1
            return self.row(write, earlier)

        def filled(translations: Sequence[Translation]) -> Spelled:
            [new] = translations
            job.count(new)
            mark, notes = status_of(new), _joined(_OUR_NOTE.sub("", note), new.note)
            if not self.names:
                mark = _joined(f"{MARK} {mark}", notes.removeprefix(f"{MARK} "))
            return self.row(write, (new.text, mark, notes))

        return Gap([Segment(text, name_in(cells, columns.doc))], filled)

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


def _joined(*notes: str | None) -> str:
    return "; ".join(filter(None, notes))


def with_notes_if_any(pieces: Iterable[Spelled]) -> Iterator[str]:
    """A table's text. Whether its header names a column of notes is known only at its end."""
    with tempfile.TemporaryFile() as spool:
        count, is_noted = 0, False
        for plain, noted in pieces:
            pickle.dump((plain, noted), spool)
            count, is_noted = count + 1, is_noted or plain is None
        spool.seek(0)
        for _ in range(count):
            yield pickle.load(spool)[is_noted]
