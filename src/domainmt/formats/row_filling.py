"""What filling means for a row of named columns, whatever the format."""

import pickle
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

from domainmt.formats.cells import OPAQUE, Value, is_missing
from domainmt.formats.columns import BESIDE_MARK, Columns, plain_name
from domainmt.formats.job import Gap, Job, Unit
from domainmt.formats.notes import MARK, Notes, status_of
from domainmt.formats.rows import name_in
from domainmt.text.segment import Segment, Translation

_PARTNERS = {"src": "tgt", "source": "target", "Source": "Target", "SOURCE": "TARGET"}
_OUR_NOTE = re.compile(rf"(?:; )?{MARK} check [\w, -]*$")


# A row as it is spelled if the table gains none of the columns of notes, one, and so on. It is None
# where the row has more to say than fits.
Spelled = tuple[str | None, ...]


def unchanged(text: str) -> Spelled:
    return (text,)


Write = Callable[[dict[int, str]], str]  # spells a row, given its new texts by column


@dataclass(frozen=True)
class Table:
    """The columns of a table that is being filled. With no header, a mark holds its notes."""

    columns: Columns
    tgt: int
    mark: int
    notes: Sequence[int] = ()  # as in BESIDE_MARK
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
        mark = place(f"domainmt_{job.tgt}")
        notes = [place(f"domainmt_{job.tgt}_{kind}") for kind in BESIDE_MARK]
        return cls(columns, tgt, mark, notes, names, len(header))

    def header(self, write: Write) -> Spelled:
        """The header with its new names, or anything else that depends on them."""
        return tuple(map(write, self._widths(dict(list(enumerate(self.names))[self.width :]))))

    def piece(self, cells: Sequence[str], job: Job, write: Write) -> Spelled | Gap[Spelled]:
        """A row that has every old column."""
        columns, own = self.columns, self._work(cells)
        text, (old, _, note, *_) = cells[columns.src], own
        is_translated = old != OPAQUE and not is_missing(old, text)
        notes = frozenset(filter(None, [note]))
        earlier = job.carry(Unit(text, own, is_translated, None, self._context(cells), notes)) or ()
        old, _, note, *_ = earlier or own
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
            mark, notes = status_of(new), Notes.of(new)
            if not self.names:
                return self.row(write, (new.text, _joined(f"{MARK} {mark}", *notes.phrases)))
            remarks = _joined(_OUR_NOTE.sub("", note), new.note)
            return self.row(write, (new.text, mark, remarks, notes.quality, notes.match))

        segment = Segment(text, name_in(cells, columns.doc))
        return Gap([segment], filled, partial(self.row, write, earlier))

    def row(self, write: Write, work: Sequence[str] = ()) -> Spelled:
        """A row, with the translation, mark and notes in `work` if it is given."""
        new = dict.fromkeys(range(self.width, len(self.names)), "")
        new |= dict(zip(self._own, work, strict=False))
        said = {at for at, text in new.items() if text}
        return tuple(write(cells) if said <= cells.keys() else None for cells in self._widths(new))

    def is_number(self, at: int, text: str) -> bool:
        """Whether it is a quality, which formats with typed values should be able to sort by."""
        return at in self.notes[1:2] and bool(re.fullmatch(r"[01](\.\d+)?", text))

    @property
    def _own(self) -> tuple[int, ...]:
        return self.tgt, self.mark, *self.notes

    def _work(self, cells: Sequence[str]) -> tuple[str, ...]:
        own = [cells[at] if at < self.width else "" for at in self._own]
        return (*own, *[""] * (len(BESIDE_MARK) - len(self.notes)))

    def _context(self, cells: Sequence[str]) -> dict[str, str]:
        """The other cells that are not blank. A column with no name goes by its number."""
        names = dict(enumerate(self.names))
        return {
            names.get(at) or str(at + 1): cell
            for at, cell in enumerate(cells)
            if cell.strip() and at != self.columns.src and at not in self._own
        }

    def _widths(self, new: dict[int, str]) -> Iterator[dict[int, str]]:
        for width in [at for at in self.notes if at >= self.width]:
            yield {at: text for at, text in new.items() if at < width}
        yield new


def _joined(*notes: str | None) -> str:
    return "; ".join(filter(None, notes))


def with_notes_if_any(pieces: Iterable[Spelled]) -> Iterator[str]:
    """A table's text. Which columns of notes its header names is known only at its end."""
    with tempfile.TemporaryFile() as spool:
        count = needed = 0
        for spelled in pieces:
            pickle.dump(spelled, spool)
            count, needed = count + 1, max(needed, spelled.count(None))
        spool.seek(0)
        for _ in range(count):
            yield pickle.load(spool)[: needed + 1][-1]
