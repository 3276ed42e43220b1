"""A request's parameters and key, from wherever its client puts them."""

import json
from collections.abc import Awaitable, Callable, Iterable
from typing import Annotated, Any, Self
from urllib.parse import parse_qsl

from fastapi import Depends, HTTPException, Request
from pydantic import BaseModel, ConfigDict, ValidationError

from domainmt.serving.admission import check_token, media_type
from domainmt.serving.refusals import in_words

_OPTIONS = 100  # fields that a form may have beside its texts


def reading(key: str, token: str | None, texts: int) -> Callable[[Request], Awaitable[None]]:
    """A router's dependency. The token may come as the parameter `key`, which goes no further."""

    async def read(request: Request) -> None:
        given = _grouped(_pairs(request.scope["query_string"])) | await _body(request, texts)
        own = given.pop(key, None)
        if token:
            header = request.headers.get("authorization", "")
            check_token(token, f"Bearer {own}" if own else header, "as the API key")
        request.state.given = given

    return read


async def _given(request: Request) -> dict[str, Any]:
    return dict(request.state.given)


Given = Annotated[dict[str, Any], Depends(_given)]


class Parameters(BaseModel):
    """One that is unknown might change the result, so it is refused, unless it is empty."""

    model_config = ConfigDict(extra="forbid")

    @classmethod
    def of(cls, given: dict[str, Any]) -> Self:
        required = {name for name, field in cls.model_fields.items() if field.is_required()}
        stated = {k: v for k, v in given.items() if k in required or v not in (None, "", [])}
        try:
            return cls.model_validate(stated)
        except ValidationError as invalid:
            fault = invalid.errors()[0]
            if fault["type"] == "extra_forbidden":
                raise HTTPException(422, f"{fault['loc'][0]!r} is not supported.") from None
            raise HTTPException(422, in_words(fault, fault["loc"])) from None


async def _body(request: Request, texts: int) -> dict[str, Any]:
    body, kind = await request.body(), media_type(request.headers)
    if not body or kind == "application/x-www-form-urlencoded":
        return _grouped(_pairs(body))
    if kind == "multipart/form-data":
        form = await request.form(max_files=0, max_fields=texts + _OPTIONS)
        return _grouped(form.multi_items())
    if kind != "application/json":
        raise HTTPException(415, "Send JSON or a form, and say which in `Content-Type`.")
    try:
        given = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise HTTPException(400, f"The body is not JSON: {error}.") from None
    if not isinstance(given, dict):
        raise HTTPException(400, "The body is not a JSON object.")
    return given


def _pairs(encoded: bytes) -> list[tuple[str, str]]:
    """Starlette would read what `curl -d` leaves unescaped as Latin-1."""
    try:
        return parse_qsl(encoded.decode(), keep_blank_values=True, errors="strict")
    except UnicodeDecodeError:
        raise HTTPException(400, "The parameters are not in UTF-8.") from None


def _grouped(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """A name that is repeated has a list."""
    lists: dict[str, list[Any]] = {}
    for name, value in pairs:
        lists.setdefault(name, []).append(value)
    return {name: values if values[1:] else values[0] for name, values in lists.items()}
