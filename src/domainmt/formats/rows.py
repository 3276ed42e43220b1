"""What filling means for a row of named columns, whatever the format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

from domainmt.formats.columns import Columns
from domainmt.formats.job import Gap, Job, Piece, status_of
from domainmt.text.segment import Segment, Translation

_PARTNERS = {"src": "tgt", "source": "target", "Source": "Target", "SOURCE": "TARGET"}


@dataclass(frozen=True)
class Table:
    columns: Columns
    tgt: int
    status: int | None  # the column that marks machine output; a table with no header has none
    added: dict[int, str]  # the names of the new columns

    @classmethod
    def plan(cls, header: Sequence[str], columns: Columns, job: Job) -> Self:
        if not header:
            return cls(columns, 1 if columns.tgt is None else columns.tgt, None, {})
        names, mark = list(header), f"domainmt_{job.tgt}"
        if columns.tgt is None:
            names.append(_PARTNERS.get(header[columns.src].strip(), job.tgt))
        tgt = len(header) if columns.tgt is None else columns.tgt
        if mark not in names:
            names.append(mark)
        return cls(columns, tgt, names.index(mark), dict(list(enumerate(names))[len(header) :]))

    def piece(
        self, cells: Sequence[str], job: Job, write: Callable[[dict[int, str]], Piece]
    ) -> Piece | Gap[Piece]:
        """A row that has every old column. `write` spells it, given the new texts by column."""
        columns = self.columns
        if not cells[columns.src].strip():
            return write({})
        if columns.languages and not job.suits(*(cells[at] for at in columns.languages)):
            job.pass_over(*(cells[at] for at in columns.languages))
            return write({})
        if columns.tgt is not None and cells[columns.tgt].strip():
            job.counts["kept"] += 1
            return write({})

        def filled(translations: Sequence[Translation]) -> Piece:
            job.count(translations[0])
            mark = {} if self.status is None else {self.status: status_of(translations[0])}
            return write({self.tgt: translations[0].text} | mark)

        doc = None if columns.doc is None else cells[columns.doc].strip() or None
        return Gap([Segment(cells[columns.src], doc)], filled)
