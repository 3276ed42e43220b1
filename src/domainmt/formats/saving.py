"""Writing text in the encoding of the file that it came from."""

import codecs
import re
import tempfile
from collections.abc import Callable, Iterable
from typing import IO

from domainmt.formats.base import Source


def save(
    pieces: Iterable[str], out: IO[bytes], source: Source, encoding: str, errors: str = "strict"
) -> None:
    """Write with the source's BOM, if it has one, and in its byte order."""
    if encoding in ("utf-16", "utf-32"):
        with source.open() as stream:
            encoding += "-le" if stream.read(2) == codecs.BOM_UTF16_LE else "-be"
        out.write("\ufeff".encode(encoding))
    encoder = codecs.getincrementalencoder(encoding)(errors)
    for piece in pieces:
        out.write(encoder.encode(piece))
    out.write(encoder.encode("", final=True))


def save_or_widen(
    pieces: Iterable[str],
    out: IO[bytes],
    source: Source,
    encoding: str,
    announce: Callable[[str], str] = lambda start: "\ufeff" + start,
) -> None:
    """As `save`, but in UTF-8 if the encoding lacks a character of the translations.

    `announce` changes the start of the text to say so.
    """
    if encoding.startswith("utf"):
        return save(pieces, out, source, encoding)
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as spool:
        fits = True
        for piece in pieces:
            spool.write(piece)
            fits = fits and _fits(piece, encoding)
        spool.seek(0)
        blocks = iter(lambda: spool.read(2**18), "")
        if not fits:
            out.write(announce(next(blocks)).encode())
        return save(blocks, out, source, encoding if fits else "utf-8")


def _fits(text: str, encoding: str) -> bool:
    try:
        text.encode(encoding)
    except UnicodeEncodeError:
        return False
    return True


def split_ending(line: str) -> tuple[str, str]:
    """A line's text and its ending, which may be the mark with which DOS ends a file."""
    text = line.rstrip("\r\n\x1a")
    return text, line[len(text) :]


def newline_in(text: str) -> str:
    match = re.search(r"\r\n|\r|\n", text)
    return match[0] if match else "\n"
