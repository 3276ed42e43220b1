"""JSON Lines: an object a line, with the texts at its top or one level down."""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from domainmt.errors import InputError
from domainmt.formats.base import Request, Source
from domainmt.formats.columns import Columns, match_columns, no_columns, to_pair
from domainmt.formats.encoding import read_lines
from domainmt.text.pair import Pair

_REMEDY = "Write one JSON object on each line."


def read_jsonl(source: Source, request: Request) -> Iterator[Pair]:
    @lru_cache(maxsize=256)
    def columns_of(keys: tuple[str, ...]) -> Columns | None:
        return match_columns(keys, request, source.name)

    found = False
    seen: dict[str, None] = {}  # the keys of the first rows that did not match, in order
    for number, line in enumerate(read_lines(source), 1):
        if not line.strip():
            continue
        fields = flatten(parse_object(line, source.name, number))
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


def parse_object(line: str, file: str, number: int) -> dict[str, Any]:
    try:
        value = json.loads(line, strict=False)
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


def flatten(fields: dict[str, Any]) -> dict[str, Any]:
    """Lift the fields of inner objects, such as Hugging Face's `{"translation": {"en": ...}}`."""
    flat: dict[str, Any] = {}
    for key, value in fields.items():
        if isinstance(value, dict):
            flat = value | flat
        else:
            flat[key] = value
    return flat


def cells_of(values: list[Any], columns: Columns, file: str, line: int | None = None) -> list[str]:
    """Typed values as text. NaN is how pandas writes a missing one."""
    for at in (columns.src, columns.tgt):
        if at is not None and isinstance(values[at], list | dict):
            cause = "a source or target is a list or an object"
            raise InputError(cause, "Give each pair a row, with plain text.", file=file, line=line)
    return ["" if value is None or value != value else str(value) for value in values]
