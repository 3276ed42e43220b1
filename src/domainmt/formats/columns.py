"""Which column of a table holds what, for every format that has named columns."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

from domainmt.errors import InputError
from domainmt.formats.base import Request
from domainmt.formats.cells import has_letters
from domainmt.formats.notes import MARK
from domainmt.text.languages import best_match, language_of, missing_language

log = logging.getLogger(__name__)

HEAD_ROWS = 30  # how far below titles and notes a header is looked for
BESIDE_MARK = ("note", "quality", "match")  # the columns domainmt_de_note and so on

# What a column may be called, in lower case and with no separators. Earlier names win.
_SOURCE = ("src", "sourcetext", "srctext", "sourcesegment", "sourcesentence", "sourcestring",
           "source", "original", "originaltext", "msgid", "text", "sentence")  # fmt: skip
_TARGET = ("tgt", "trg", "targettext", "tgttext", "targetsegment", "targetsentence", "targetstring",
           "target", "translation", "translatedtext", "msgstr")  # fmt: skip
_DOC = ("doc", "docid", "document", "documentid", "docname", "documentname")
_LABEL = ("label", "domain")
_SOURCE_LANGUAGE = ("srclang", "sourcelang", "sourcelanguage", "sourcelocale")
_TARGET_LANGUAGE = ("tgtlang", "trglang", "targetlang", "targetlanguage", "targetlocale")
_ROW_NUMBER = ("id", "no", "nr", "key")  # all but `key` are also language codes
_OTHER = ("name", "email", "value", "description", "comment", "note", "notes", "title", "file")
_KNOWN = {*_SOURCE, *_TARGET, *_DOC, *_LABEL, *_ROW_NUMBER, *_OTHER}

_BESIDE_LANGUAGE = re.compile(
    r"(?<![a-z])(source|src|target|tgt|trg|text|sentence|segment|translation|original)s?(?![a-z])"
)


class NoColumns(InputError):
    """A file that is not a table of translations. In a folder, it is passed over."""


@dataclass(frozen=True)
class Columns:
    """Positions in a row. `languages` are the columns that state each row's two languages."""

    src: int
    tgt: int | None = None
    doc: int | None = None
    label: int | None = None
    languages: tuple[int, int] | None = None
    marks: tuple[int, ...] = ()  # of machine output in the source or the target


def match_columns(names: Sequence[str], request: Request, file: str) -> Columns | None:
    """The columns of a header, or None if it does not name those that the request needs."""
    plain = [plain_name(name) for name in names]
    tags = {at: tag for at, name in enumerate(names) if (tag := _language_in(name))}
    src = _by_language(request.src, tags, names, file)
    others = {at: tag for at, tag in tags.items() if at != src}
    tgt = _by_language(request.tgt, others, names, file) if request.tgt else None
    if src is None:
        src = _by_name(_SOURCE, plain)
        if src is not None and plain[src] == "source" and "target" not in plain:
            # Beside `text`, or after the languages, `source` says where a row came from.
            after_languages = _languages([name for at, name in enumerate(names[:src]) if at != tgt])
            src = _by_name(["text"], plain) if "text" in plain or after_languages else src
    if request.tgt and tgt is None:
        tgt = _by_name(_TARGET, plain)
    if src is None or (request.tgt and tgt is None):
        return None
    stated = _by_name(_SOURCE_LANGUAGE, plain), _by_name(_TARGET_LANGUAGE, plain)
    languages = None
    if stated[0] is not None and stated[1] is not None and src not in tags:
        languages, tgt = (stated[0], stated[1]), _by_name(_TARGET, plain)
    sides = [tags.get(src, request.src), request.tgt if tgt is None else tags.get(tgt, request.tgt)]
    marks = _marks(names, list(filter(None, sides)), list(tags.values()))
    return Columns(src, tgt, _by_name(_DOC, plain), _by_name(_LABEL, plain), languages, marks)


def find_header(
    head: Sequence[Sequence[str]], request: Request, file: str
) -> tuple[Columns, int] | None:
    """The columns, and the index of the first row of data, given a table's first rows."""
    fullest = 0
    for at, names in enumerate(head):
        # Titles are narrower than the header. Below a row as full, one name may be just a word.
        filled = sum(map(bool, names))
        likely, fullest = filled > fullest or is_header(names), max(filled, fullest)
        if likely and (columns := match_columns(names, request, file)):
            return columns, at + 1
    return None


def assume_columns(head: Sequence[Sequence[str]], request: Request, file: str) -> Columns | None:
    """The columns of a headerless table: source and target, or as in the name `x.de-en.tsv`."""
    rows = [unmarked(row) for row in head if any(row)]
    if not rows or any("".join(row[2:]).strip() for row in rows) or any(map(is_header, rows[:3])):
        return None
    marks = (2,) if request.tgt else ()
    worded = sum(len(row) > 1 and has_letters(row[0]) and has_letters(row[1]) for row in rows)
    identifiers = [all(re.fullmatch(r"[a-z\d_]*", cell) for cell in row) for row in rows]
    if worded * 2 <= len(rows) or (identifiers[0] and sum(identifiers) * 2 <= len(rows)):
        return None  # numbers, or text below a header of unknown names
    named = re.search(r"(?<![a-z])([a-z]{2})[-_]([a-z]{2})\.", PurePath(file).name)
    if not (named and named[1] != named[2] and all(map(language_of, named.groups()))):
        if not request.is_quiet:
            log.warning(
                "%s has no header, so its first column is taken as '%s'.", file, request.src
            )
        return Columns(0, 1 if request.tgt else None, marks=marks)
    columns = match_columns(named.groups(), request, file)
    if columns is None:
        raise no_columns([named.groups()], request, file)
    return replace(columns, marks=marks)


def unmarked(row: Sequence[str]) -> Sequence[str]:
    """A row of a table with no header, without its mark or the `ok` that a reviewer put there."""
    mark = row[2].strip().lower() if len(row) > 2 else ""
    return [*row[:2], *row[3:]] if mark.startswith(MARK) or mark == "ok" else row


def no_columns(head: Sequence[Sequence[str]], request: Request, file: str) -> InputError:
    """The error for a table in which the wanted columns were not found."""
    rows = [[cell.strip() for cell in row if cell.strip()] for row in head]
    header = next(filter(is_header, rows), None) or max(rows, key=len, default=[])
    if not header:
        return NoColumns("it is empty", file=file)
    if is_header(header) and (found := _languages(header)):
        has_source = match_columns(header, Request(request.src, None), file)
        lacking = request.tgt if has_source else request.src
        return missing_language(lacking or request.src, found, file)
    shown = ", ".join(repr(name[:30]) for name in header[:8])
    wanted = f"'{request.src}' and '{request.tgt}', or 'source' and 'target'"
    wanted = wanted if request.tgt else f"'{request.src}' or 'source'"
    cause = f"no header says which columns hold the text (found {shown})"
    return NoColumns(cause, f"Name them {wanted}.", file=file)


def _marks(names: Sequence[str], sides: list[str], languages: list[str]) -> tuple[int, ...]:
    """The columns of marks on the sides that are read, and not on the table's other languages."""
    plain = list(map(plain_name, names))
    if {"status", "checksum"} <= set(plain):  # a review file
        return (plain.index("status"),)
    found = (re.fullmatch(r"domainmt[\W_]+(.+)", name.strip().lower()) for name in names)
    marked = {
        at: re.sub(r"\s", "-", match[1])
        for at, match in enumerate(found)
        if match and not match[1].endswith(BESIDE_MARK)
    }
    return tuple(at for at, tag in marked.items() if best_match(tag, sides + languages) in sides)


def plain_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _language_in(name: str) -> str | None:
    """The language in a name such as `de`, `text_de`, `Target (de-DE)` or `German translation`."""
    if len(name) > 60:
        return None
    rest = _BESIDE_LANGUAGE.sub("", name.lower()).strip(" \t\xa0_-.:*#\"'")
    return next((tag for tag in (name.strip(), rest, rest.strip("()[]")) if language_of(tag)), None)


def _languages(names: Sequence[str]) -> list[str]:
    return [tag for tag in map(_language_in, names) if tag and tag.lower() not in _ROW_NUMBER]


def is_header(row: Sequence[str]) -> bool:
    """Whether two cells differ and are column names. One may be chance: `Source` and `Quelle`."""
    languages = set(map(language_of, _languages(row)))
    known = _KNOWN.intersection(map(plain_name, row))
    return len(languages) + len(known) > 1 or bool(row and row[0] in _ROW_NUMBER)


def _by_name(wanted: Sequence[str], plain: Sequence[str]) -> int | None:
    return next((plain.index(name) for name in wanted if name in plain), None)


def _by_language(wanted: str, tags: dict[int, str], names: Sequence[str], file: str) -> int | None:
    clear = {at: tag for at, tag in tags.items() if plain_name(tag) not in _ROW_NUMBER}
    tags = clear if best_match(wanted, clear.values()) else tags
    best = best_match(wanted, tags.values())
    found = [at for at, tag in tags.items() if best and tag.lower() == best.lower()]
    if len(found) > 1:
        which = " and ".join(f"{at + 1} ('{names[at]}')" for at in found)
        raise InputError(f"columns {which} both hold '{wanted}'", "Rename one.", file=file)
    return found[0] if found else None
