"""The server's socket, and the token without which it stays on loopback."""

import errno
import os
import re
import socket
from ipaddress import ip_address
from pathlib import Path

from domainmt.errors import InputError

TOKEN_VARIABLE = "DOMAINMT_TOKEN"
_MAKE_TOKEN = "`openssl rand -hex 32` makes one."


def read_token(file: Path | None) -> str | None:
    token = file.read_text("utf-8-sig", "replace") if file else os.environ.get(TOKEN_VARIABLE)
    if token is None:
        return None
    if not re.fullmatch("[!-~]{16,}", token.strip()):
        cause = "a token must be at least 16 ASCII characters, with no space"
        raise InputError(cause, _MAKE_TOKEN, file=file or TOKEN_VARIABLE)
    return token.strip()


def is_loopback(address: str) -> bool:
    try:
        return ip_address(address).is_loopback
    except ValueError:
        return False


def listen(host: str, port: int, token: str | None) -> socket.socket:
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        remedy = "Give an address of this machine, such as 127.0.0.1."
        raise InputError(f"there is no host '{host}'", remedy) from None
    family, *_, address = min(found, key=lambda each: each[0] != socket.AF_INET)
    if not (token or is_loopback(str(address[0]))):
        raise InputError(
            f"other machines could reach {host}, so a token is needed",
            f"Set {TOKEN_VARIABLE}, or give --token-file. {_MAKE_TOKEN}",
        )
    try:
        listener = socket.create_server(address, family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            remedy = "Stop what is using it, or choose another with --port."
            raise InputError(f"port {port} on {host} is in use", remedy) from None
        cause = f"cannot listen on {host}, port {port} ({os.strerror(error.errno or 0)})"
        raise InputError(cause, "Check --host and --port.") from None
    # asyncio sets this only on sockets of its own making. Without it, each answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
