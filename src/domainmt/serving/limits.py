"""How much the server takes on, and from whom."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Limits:
    body_bytes: int = 256 * 1024
    segments: int = 1000  # in one request
    queue: int = 128  # requests that are waiting or in progress


@dataclass(frozen=True)
class Access:
    token: str | None = field(default=None, repr=False)
    show_matches: bool = False  # though there is a token
    learns: bool = False  # clients may correct the memory
