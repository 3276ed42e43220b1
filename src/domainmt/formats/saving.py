"""Writing an output whole, and in the encoding of the file that it came from."""

import codecs
import filecmp
import logging
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import IO

from domainmt.formats.archives import compressing, compression_of
from domainmt.formats.base import Source
from domainmt.storage import atomic

log = logging.getLogger(__name__)


@contextmanager
def writing(file: Path, back_up: bool = False) -> Iterator[IO[bytes]]:
    """A stream to a file that appears when it is complete, compressed as its name says.

    With `back_up`, a different file that was there is kept, numbered as by `cp --backup`.
    """
    with atomic(file) as scratch:
        with scratch.open("wb") as packed, compressing(packed, compression_of(file)) as stream:
            yield stream
        if back_up and file.is_file() and not filecmp.cmp(file, scratch, shallow=False):
            names = (file.with_name(f"{file.name}.~{number}~") for number in count(1))
            backup = next(name for name in names if not name.exists())
            with atomic(backup) as copy:
                shutil.copy2(file, copy)
            log.warning("The earlier %s may hold a person's work: it is kept as %s.", file, backup)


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
