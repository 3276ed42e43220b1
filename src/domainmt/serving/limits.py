"""How much the server takes on."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    body_bytes: int = 256 * 1024
    segments: int = 1000  # in one request
    queue: int = 128  # requests that are waiting or in progress
