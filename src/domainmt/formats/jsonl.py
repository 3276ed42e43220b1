"""JSON Lines: an object a line, with the texts at its top or one level down.

In filling, values are spliced into a line, so its numbers and escapes keep their spelling.
"""

import json
import re
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import IO, Any, NamedTuple

from domainmt.errors import InputError
from domainmt.formats.base import Request, Source
from domainmt.formats.columns import Columns, match_columns, no_columns
from domainmt.formats.encoding import encoding_of, read_lines
from domainmt.formats.job import Gap, Job
from domainmt.formats.row_filling import Spelled, Table, unchanged
from domainmt.formats.rows import cells_of, to_pair
from domainmt.formats.saving import save_or_widen, split_ending
from domainmt.text.pair import Pair

_REMEDY = "Write one JSON object on each line."
_DECODER = json.JSONDecoder(strict=False)
_BETWEEN = re.compile(r"[\s,:]*")


class _Member(NamedTuple):
    start: int  # of its value
    end: int
    last: int  # the end of the last value in the same object


def read_jsonl(source: Source, request: Request) -> Iterator[Pair]:
    @lru_cache(maxsize=256)
    def columns_of(keys: tuple[str, ...]) -> Columns | None:
        return match_columns(keys, request, source.name)

    found = False
    seen: dict[str, None] = {}  # the keys of the first rows that did not match, in order
    for number, line in enumerate(read_lines(source), 1):
        if not line.strip():
            continue
        fields = _flatten(_parse(line, source.name, number))
        if columns := columns_of(tuple(fields)):
            found = True
            cells = cells_of(list(fields.values()), columns, source.name, number)
            if pair := to_pair(cells, columns, request):
                yield pair
        else:
            request.skipped["untranslated"] += 1
            if len(seen) < 100:
                seen |= dict.fromkeys(fields)
    if not found:
        raise no_columns([list(seen)], request, source.name)


def fill_jsonl(job: Job, out: IO[bytes]) -> None:
    # Only the lines that have a note get its key.
    pieces = (line[-1] or "" for line in job.fill(_pieces(job)))
    save_or_widen(pieces, out, job.source, encoding_of(job.source), announce=str)


def _parse(line: str, file: str, number: int) -> dict[str, Any]:
    try:
        value = _DECODER.decode(line)
        if "\\ud" in line or "\\uD" in line:
            json.dumps(value, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        cause, remedy = "an escape is half of a surrogate pair", "Complete it or remove it."
        raise InputError(cause, remedy, file=file, line=number) from None
    except RecursionError:
        raise InputError("the JSON is nested too deeply", _REMEDY, file=file, line=number) from None
    except ValueError as error:
        cause = f"it is not valid JSON ({getattr(error, 'msg', error)})"
        raise InputError(cause, _REMEDY, file=file, line=number) from None
    if not isinstance(value, dict):
        raise InputError("it is not a JSON object", _REMEDY, file=file, line=number)
    return value


def _flatten(fields: dict[str, Any]) -> dict[str, Any]:
    """Lift the fields of inner objects, such as Hugging Face's `{"translation": {"en": ...}}`."""
    flat: dict[str, Any] = {}
    for key, value in fields.items():
        if value and isinstance(value, dict):
            flat = value | flat
        else:
            flat[key] = value
    return flat


def _pieces(job: Job) -> Iterator[Spelled | Gap[Spelled]]:
    file, (both, source_only) = job.source.name, job.requests

    @lru_cache(maxsize=256)
    def table_of(keys: tuple[str, ...]) -> Table | None:
        columns = match_columns(keys, both, file) or match_columns(keys, source_only, file)
        return Table.plan(keys, columns, job) if columns else None

    found, unmatched = False, None
    for number, line in enumerate(read_lines(job.source, keepends=True), 1):
        text = split_ending(line)[0].lstrip("\ufeff")
        fields = _flatten(_parse(text, file, number)) if text.strip() else {}
        if table := table_of(keys := tuple(fields)):
            found = True
            cells = cells_of(list(fields.values()), table.columns, file, number)
            yield table.piece(cells, job, partial(_line, line, keys, table))
        else:
            if fields:
                job.counts["no source text"] += 1
                unmatched = unmatched or keys
            yield unchanged(line)
    if unmatched and not found:
        raise no_columns([unmatched], source_only, file)


def _line(line: str, keys: tuple[str, ...], table: Table, new: dict[int, str]) -> str:
    new = {at: text for at, text in new.items() if text or at < len(keys)}
    if not new:
        return line
    members = _members(line, line.index("{"))
    source = members[keys[table.columns.src]]
    space = " " if line[source.start - 1] == " " else ""
    spell = partial(json.dumps, ensure_ascii=line.isascii() and "\\u" in line)
    edits = []
    for at, text in new.items():
        value = text if table.is_number(at, text) else spell(text)
        if at < len(keys):
            edits.append((*members[keys[at]][:2], value))
        else:  # the mark stays out of an inner object, whose keys may all be taken for languages
            end = source.last if at == table.tgt else len(line[: line.rindex("}")].rstrip())
            edits.append((end, end, f",{space}{spell(table.names[at])}:{space}{value}"))
    for start, end, text in sorted(edits, key=lambda edit: edit[0])[::-1]:
        line = line[:start] + text + line[end:]
    return line


def _members(line: str, start: int, outer: bool = True) -> dict[str, _Member]:
    """Where the values of an object lie, and those of the objects directly inside it."""
    places, inner, end = {}, dict[str, _Member](), start + 1
    while line[at := _skip(line, end)] != "}":
        key, at = _DECODER.raw_decode(line, at)
        value, end = _DECODER.raw_decode(line, at := _skip(line, at))
        if outer and value and isinstance(value, dict):
            inner = _members(line, at, outer=False) | inner
        else:
            places[key] = at, end
    return inner | {key: _Member(*place, end) for key, place in places.items()}


def _skip(line: str, at: int) -> int:
    match = _BETWEEN.match(line, at)
    return match.end() if match else at
