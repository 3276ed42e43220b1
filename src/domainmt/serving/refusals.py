"""Errors, in the form that each API's clients expect."""

from collections.abc import Mapping, Sequence
from typing import Any

from starlette.responses import JSONResponse

# By the start of the path: the key of the cause, and the statuses that stand for our own.
_FORMS = {
    ("/v2/", "/v3/"): ("message", {401: 403, 415: 400, 422: 400}),
    ("/libretranslate/",): ("error", {401: 403, 413: 400, 415: 400, 422: 400}),
}


def is_foreign(path: str) -> bool:
    """Whether it belongs to another service's protocol."""
    return any(map(path.startswith, _FORMS))


def refusal(
    path: str, status: int, cause: str, headers: Mapping[str, str] | None = None
) -> JSONResponse:
    forms = (form for starts, form in _FORMS.items() if path.startswith(starts))
    key, statuses = next(forms, ("detail", {}))
    return JSONResponse({key: cause}, statuses.get(status, status), headers)


def in_words(fault: Mapping[str, Any], place: Sequence[object]) -> str:
    """One of pydantic's faults. Its own message repeats the input, whatever that holds."""
    name = ".".join(map(str, place)) or "The body"
    if fault["type"] == "json_invalid" and place:
        return f"The body is not JSON: {fault['ctx']['error']} (character {name})."
    return f"{name}: {fault['msg'].removeprefix('Value error, ')}."
