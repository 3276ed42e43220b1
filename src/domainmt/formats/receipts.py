"""Receipts, by which an output is known to be untouched since it was written.

A mark in the file cannot show that: a reviewer's draft keeps the mark, and text has none. Without
receipts, a better model or a new glossary could never replace an earlier run's translations.
"""

import json
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from domainmt.storage import atomic, cache_folder, digest, digest_of, write_json


class Stamp(NamedTuple):
    """How the last run over a folder left an output, in digests."""

    inputs: str
    settings: str
    output: str
    is_derived: bool  # it holds no work that its inputs lack


def keep_receipt(output: Path, origins: bytes = b"") -> None:
    """`origins` has a byte for each unit, which is 0 if the model translated it."""
    # Without the receipt, the output is only guarded more closely.
    with suppress(OSError):
        if output.is_file():
            with atomic(_place(output)) as scratch:
                scratch.write_bytes(zlib.compress(origins))


def receipt_for(output: Path) -> bytes | None:
    """Its origins, or None if a person may have worked on it. An absent or empty file has none."""
    if not (output.is_file() and output.stat().st_size):
        return b""
    try:
        return zlib.decompress(_place(output).read_bytes())
    except (OSError, zlib.error):
        return None


def is_untouched(output: Path) -> bool:
    """Whether all that it holds can be made again."""
    return (origins := receipt_for(output)) is not None and not any(origins)


def keep_stamp(output: Path, stamp: Stamp) -> None:
    with suppress(OSError):
        write_json(_stamp_place(output), stamp)


def stamp_of(output: Path) -> Stamp | None:
    try:
        return Stamp(*json.loads(_stamp_place(output).read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def _stamp_place(output: Path) -> Path:
    return cache_folder("stamps") / digest_of(str(output.resolve()))


def _place(output: Path) -> Path:
    return cache_folder("receipts") / digest(output)
