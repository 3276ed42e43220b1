"""The pair in a row of named columns, whatever the format."""

import re
from collections.abc import Iterable, Iterator, Sequence

from domainmt.errors import InputError
from domainmt.formats.base import Request
from domainmt.formats.cells import cell_of, is_missing, unguarded
from domainmt.formats.columns import Columns
from domainmt.formats.notes import MARK
from domainmt.text.languages import best_match
from domainmt.text.pair import Pair

# A reviewer accepts a row by clearing its mark, or by writing anything but these.
_MACHINE = re.compile(r"(?i)(?:machine|memory|mt)\b")
_REJECTED = re.compile(
    r"(?i)(?:reject|draft|fuzzy|needs|unreviewed|(?:no|not|false|wrong|bad|todo|pending)\b)"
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
    if is_missing(src, tgt):
        reason: str | None = "empty"
    elif request.tgt and is_missing(tgt, src):
        reason = "untranslated"
    else:
        reason = why_unaccepted(row, columns) if columns.marks else None
    if reason:
        request.skipped[reason] += 1
        return None
    text, translation = src.strip(), tgt.strip()
    if text[0] == "'" or translation[:1] == "'":
        text, translation = unguarded(text, translation), unguarded(translation, text)
    if columns.doc is None and columns.label is None:
        return Pair(text, translation)
    return Pair(text, translation, name_in(row, columns.doc), name_in(row, columns.label))


def cells_of(
    values: Sequence[object], columns: Columns, file: str, line: int | None = None
) -> list[str]:
    """The cells of a row of typed values."""
    for at in (columns.src, columns.tgt):
        if at is not None and values[at] and isinstance(values[at], list | dict):
            cause = "a source or target is a list or an object"
            raise InputError(cause, "Give each pair a row, with plain text.", file=file, line=line)
    return [value if isinstance(value, str) else cell_of(value) for value in values]


def why_unaccepted(row: Sequence[str], columns: Columns) -> str | None:
    for at in columns.marks:
        if not (mark := row[at].strip().removeprefix(MARK).lstrip()):
            continue
        if _MACHINE.match(mark):
            return "machine translated"
        if _REJECTED.match(mark):
            return "rejected"
    return None


def name_in(row: Sequence[str], at: int | None) -> str | None:
    """A document's id or a label."""
    name = "" if at is None else row[at].strip()
    return None if not name or (name[0] == "#" and is_missing(name, "")) else name


def _is_direction(first: str, second: str, request: Request) -> bool:
    return bool(
        best_match(request.src, [first]) and (not request.tgt or best_match(request.tgt, [second]))
    )
