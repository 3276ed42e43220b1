"""Who may ask, and how much, decided before a request's body is read."""

import hmac
import re
import time
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from domainmt.serving.listening import is_loopback
from domainmt.serving.metrics import Metrics
from domainmt.serving.refusals import is_foreign, refusal

_COUNTED = ("/translate", "/route", "/memory", "/v2/translate", "/libretranslate/translate")
# These hold no text and nothing of the model. A browser must load them before it can send a token.
_OPEN = re.compile(r"/(health|docs|openapi\.json|(page|swagger)/.*)?")
_HOST = re.compile(r"(?:\[(.+)\]|([^:]+))(?::\d+)?")


@dataclass(frozen=True)
class Admission:
    app: ASGIApp
    token: str | None
    body_bytes: int
    metrics: Metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        started, status, received = time.perf_counter(), 500, 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            self._check_size(received)
            return message

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            self._check(scope)
            await self.app(scope, receive_within_limit, send_noting_status)
        except HTTPException as error:
            answer = refusal(scope["path"], error.status_code, error.detail, error.headers)
            await answer(scope, receive, send_noting_status)
        finally:
            if scope["path"] in _COUNTED:
                self.metrics.count_request(scope["path"], status, time.perf_counter() - started)

    def _check(self, scope: Scope) -> None:
        # Other services' clients send forms, and their key inside: those endpoints check it.
        headers, is_own = Headers(scope=scope), not is_foreign(scope["path"])
        if self.token is None:
            _check_local(headers)
        elif is_own and not _OPEN.fullmatch(scope["path"]):
            given = headers.get("authorization", "")
            check_token(self.token, given, "as `Authorization: Bearer TOKEN`")
        self._check_size(int(headers.get("content-length", 0)))
        # A page of another site can post any type but this without the browser asking leave.
        has_body = scope["method"] in ("POST", "DELETE")
        if is_own and has_body and media_type(headers) != "application/json":
            raise HTTPException(415, "Send JSON, with `Content-Type: application/json`.")

    def _check_size(self, size: int) -> None:
        """Starlette's own limit refuses in plain text, where clients are promised JSON."""
        if size > self.body_bytes:
            limit = f"{self.body_bytes:,} bytes"
            raise HTTPException(413, f"The body exceeds {limit}. Send it in several requests.")


def media_type(headers: Headers) -> str:
    return headers.get("content-type", "").partition(";")[0].strip().lower()


def _check_local(headers: Headers) -> None:
    """Any site that the user visits can reach loopback, also by pointing its own name there."""
    host = headers.get("host", "").lower()
    name = (found := _HOST.fullmatch(host)) and (found[1] or found[2])
    if not name or not (name == "localhost" or is_loopback(name)):
        raise HTTPException(403, "Without a token, only localhost and its addresses are served.")
    if headers.get("origin", f"http://{host}") != f"http://{host}":
        raise HTTPException(403, "Pages of other sites may not use this server.")


def check_token(token: str, authorization: str, how: str) -> None:
    scheme, _, given = authorization.partition(" ")
    is_right = hmac.compare_digest(given.strip().encode(errors="surrogatepass"), token.encode())
    if not is_right or scheme.lower() not in ("bearer", "deepl-auth-key"):
        raise HTTPException(401, f"Send the server's token, {how}.", {"WWW-Authenticate": "Bearer"})
